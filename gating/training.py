"""Labelled clips as the embeddings that the gate's probes are fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.features import ClipFeatures
from buddybird.fitting.examples import PARROT_KINDS, Example, Progress, quietly
from buddybird.fitting.parallel import in_parallel
from buddybird.practice.scenes import OTHER_BIRD, as_labelled, variations
from gating.embedders import Embedder

Row = tuple[np.ndarray, str, int, bool]


@dataclass(frozen=True)
class Rows:
    """`example` is the index of the example behind each row; `original` is false where the row is simulated from it."""

    embeddings: np.ndarray
    labels: np.ndarray
    example: np.ndarray
    original: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[Row]) -> Self:
        return cls(*map(np.array, zip(*rows, strict=True)))

    def where(self, mask: np.ndarray) -> Self:
        return type(self)(*(column[mask] for column in vars(self).values()))


@dataclass(frozen=True)
class Training:
    """`sounds` are whole clips. `voices` are the stretches where someone talks; the study's recipe has none."""

    sounds: Rows
    voices: Rows | None = None


def group_of(example: Example) -> str:
    """What cross-validation keeps together: a field recording (a source like `site:id`), or else a household."""
    return example.source if ":" in example.source else example.household


def published_training(examples: Sequence[Example], embeddings: Sequence[np.ndarray]) -> Training:
    """The study's recipe: parrot against the rest, from one embedding an example."""
    labels = ["parrot" if example.kind in PARROT_KINDS else "other" for example in examples]
    return Training(Rows.of([(row, labels[index], index, True) for index, row in enumerate(embeddings)]))


def augmented_training(embedder: Embedder, examples: Sequence[Example], progress: Progress = quietly) -> Training:
    """Each example as it is, and in two to four simulated scenes. About five encoder passes an example."""
    calls = [e for e in examples if e.kind == "non_speech" and e.species not in ("simulated", OTHER_BIRD)]

    def rows_of(numbered: tuple[int, Example]) -> tuple[list[Row], list[Row]]:
        index, example = numbered
        sounds, voices = [], []
        # Our own encoder has trained on such scenes, so only people, who set the thresholds, need them.
        plain = embedder.reads_heads and example.kind not in ("human", "reference")
        simulated = () if plain else variations(example, calls, np.random.default_rng(index))
        for number, scene in enumerate([as_labelled(example), *simulated]):
            heard = ClipFeatures(scene.samples)
            if scene.sound:
                sounds.append((embedder.embed(heard), scene.sound, index, not number))
            if scene.speaker and scene.stretch:
                stretch = (scene.stretch.start / SAMPLE_RATE, scene.stretch.stop / SAMPLE_RATE)
                voices.append((embedder.embed(heard, stretch), scene.speaker, index, not number))
        return sounds, voices

    made = in_parallel(rows_of, list(enumerate(examples)), progress)
    sounds, voices = (list(chain.from_iterable(side)) for side in zip(*made, strict=True))
    return Training(Rows.of(sounds), Rows.of(voices) if voices else None)
