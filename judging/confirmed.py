"""A bird's confirmed mimics move a word's templates towards the way that this bird says it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from judging.alignment import unit_rows
from judging.pacing import paced_path
from judging.space import Space
from judging.words import Encodings

# A reference weighs as much as this many mimics, and always keeps a part.
REFERENCE_WEIGHT, MOST_SHARE = 1.6, 0.7
# In spreads. A mimic that fits the word hardly above chance is more likely a wrong answer than a poor mimic.
LEAST_FIT = 0.5
# In spreads, for a share of 1: the bird's other words gain this much from such a template, so it is taken off.
SAME_VOICE_GAIN = 0.9
EDGE_FRAMES = 3


def adapted(references: Encodings, confirmed: Encodings, *, space: Space, spec: Mapping[str, Any]) -> list[np.ndarray]:
    """Each mimic is aligned with each reference and averaged in, frame by frame."""
    templates = [reference.frames for reference in references]
    aligned = []
    for mimic in confirmed:
        clip = np.pad(space.as_clip(mimic.frames), ((EDGE_FRAMES, EDGE_FRAMES), (0, 0)), "edge")
        paths = [paced_path(template @ clip.T) for template in templates]
        fits = [np.vdot(each, clip[path]) / len(path) for each, path in zip(templates, paths, strict=True) if len(path)]
        if fits and np.mean(fits) >= spec["chance"] + LEAST_FIT * spec["spread"]:
            aligned.append([clip[path, :-2] for path in paths])
    return [
        _blended(template, [each[index] for each in aligned if len(each[index])], space, spec["spread"])
        for index, template in enumerate(templates)
    ]


def _blended(template: np.ndarray, mimics: list[np.ndarray], space: Space, spread: float) -> np.ndarray:
    if not mimics:
        return template
    share, said = min(len(mimics) / (len(mimics) + REFERENCE_WEIGHT), MOST_SHARE), np.mean(mimics, axis=0)
    # What all of its frames share is the bird's voice and its room, which say nothing about the word.
    blend = space.as_reference(unit_rows((1 - share) * template[:, :-2] + share * (said - said.mean(axis=0))))
    blend[:, -1] -= SAME_VOICE_GAIN * share * spread
    return blend
