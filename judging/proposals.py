"""The stretches of a clip that are worth weighing as a word."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from judging.alignment import Bank
from judging.evidence import Scorer, all_endings, mean_by_word

# In frames: a word's references end about this far apart on one utterance.
ENDING_SLACK = 6
# Neighbours may share this much, as a word's soft edges are not exact.
SHARED = 0.25
ROOM = 12


def propose(
    clip: np.ndarray, words: Sequence[Sequence[np.ndarray]], scorer: Scorer, least: float
) -> list[list[tuple[float, slice]]]:
    """For each word's models, the stretches that fit at `least` with their fits; and its best one in any case."""
    scores, starts = all_endings(Bank.of([model for models in words for model in models]), clip, scorer)
    firsts = np.cumsum([0, *map(len, words)])
    near = mean_by_word(maximum_filter1d(scores, 2 * ENDING_SLACK + 1, axis=1).T, firsts).T
    proposals = []
    for fit, (first, last) in zip(near, pairwise(firsts), strict=True):
        sharp, model = scores[first:last].max(axis=0), first + scores[first:last].argmax(axis=0)
        order = np.argsort(-(fit + sharp))
        taken, stretches = np.zeros(len(clip), dtype=bool), []
        for end in [order[0], *order[fit[order] >= least]]:
            stretch = slice(starts[model[end], end], end + 1)
            if not taken[end] and taken[stretch].mean() <= SHARED:
                taken[stretch] = True
                stretches.append((float(fit[end]), stretch))
        proposals.append(stretches)
    return proposals


def surroundings(stretches: Sequence[slice], frames: int) -> list[tuple[int, int]]:
    """The parts of a clip to weigh: each stretch with room for a longer competitor. One serves near twins."""
    parts: list[tuple[int, int]] = []
    served: list[slice] = []
    for stretch in sorted(stretches, key=lambda each: each.start - each.stop):
        if not any(abs(stretch.start - other.start) + abs(stretch.stop - other.stop) <= ROOM for other in served):
            served.append(stretch)
            parts.append((max(0, int(stretch.start) - ROOM), min(frames, int(stretch.stop) + ROOM)))
    return parts
