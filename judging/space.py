"""The space in which a bird's frames and a person's are compared.

A projection keeps the directions in which aligned frames of mimics and references agree. Then each
frame is marked down by how well it matches anything at all, which is this judge's filler model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from buddybird.encoders.heads import SOUND_VALUES
from buddybird.fitting.fitted import Arrays
from judging.alignment import Bank, unit_rows
from judging.hmm import train_word

WHITENED_RANK = 90
DIMENSIONS = 96
RIDGE = 0.2
MOST_LABELLED = 0.3
# The weight of a frame's mark, and the share of the filler that counts as its neighbours.
FROZEN_MARKING, TRAINED_MARKING = (0.5, 0.01), (0.7, 0.003)


@dataclass(frozen=True)
class Projection:
    """With a pair of encoders, the first `ours` values in and out are our own one's. Both weigh the same."""

    mean: np.ndarray
    basis: np.ndarray
    ours: int = 0

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        projected = (frames - self.mean) @ self.basis
        if self.ours:
            projected = np.hstack([unit_rows(part) for part in np.hsplit(projected, [self.ours])])
        return unit_rows(projected)


class PairMoments:
    """Running sums over aligned frames, so that fitting takes the same memory for any number of them."""

    def __init__(self, values: int) -> None:
        self.count = 0
        self.total = np.zeros(values)
        self.together = np.zeros((values, values))
        self.apart = np.zeros((values, values))

    def add(self, pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        """Each pair is a bird's frames and a person's, aligned."""
        birds, people = (np.concatenate(side, dtype=np.float32) for side in zip(*pairs, strict=True))
        middle, gap = (birds + people) / 2, (birds - people) / 2
        self.count += len(middle)
        self.total += middle.sum(axis=0)
        self.together += middle.T @ middle
        self.apart += gap.T @ gap

    def of(self, values: slice) -> "PairMoments":
        part = PairMoments(0)
        part.count, part.total = self.count, self.total[values]
        part.together, part.apart = self.together[values, values], self.apart[values, values]
        return part


def fit_projection(practice: PairMoments, labelled: Sequence[PairMoments] = ()) -> Projection:
    """A generalised eigenproblem: what the pairs share, against what sets them apart.

    Labelled pairs only tell what sets birds apart. They come from a few words, and a projection
    that learns what those share grows deaf to every other word.
    """
    from scipy.linalg import eigh

    mean, apart = practice.total / practice.count, _apart(practice, labelled)
    shared = (practice.together - practice.apart) / practice.count - np.outer(mean, mean)
    size = len(mean)
    apart = 2 * apart + RIDGE * 2 * np.trace(apart) / size * np.eye(size)
    ratios, directions = eigh(shared, apart, subset_by_index=[max(0, size - DIMENSIONS), size - 1])
    ratios = ratios.clip(1e-6)
    return Projection(mean.astype(np.float32), (directions * np.sqrt(ratios / (1 + ratios))).astype(np.float32))


def fit_whitening(practice: PairMoments, labelled: Sequence[PairMoments] = ()) -> Projection:
    """For a trained head, in which a few loud directions follow the rhythm of a word and the rest tell words apart."""
    mean = practice.total / practice.count
    scatter = practice.together / practice.count - np.outer(mean, mean) + _apart(practice, labelled)
    sizes, directions = np.linalg.eigh(scatter)
    return Projection(mean.astype(np.float32), (directions / np.sqrt(sizes + sizes[-WHITENED_RANK])).astype(np.float32))


def fit_pair(practice: PairMoments, labelled: Sequence[PairMoments] = ()) -> Projection:
    from scipy.linalg import block_diag

    ours, frozen = (
        fit(practice.of(values), [each.of(values) for each in labelled])
        for fit, values in ((fit_whitening, slice(SOUND_VALUES)), (fit_projection, slice(SOUND_VALUES, None)))
    )
    return Projection(np.concatenate([ours.mean, frozen.mean]), block_diag(ours.basis, frozen.basis), SOUND_VALUES)


def _apart(practice: PairMoments, labelled: Sequence[PairMoments]) -> np.ndarray:
    count = sum(part.count for part in labelled)
    share = min(count / (count + practice.count), MOST_LABELLED)
    return (1 - share) * practice.apart / practice.count + share * sum(part.apart for part in labelled) / max(count, 1)


@dataclass(frozen=True)
class Space:
    """`speech` and `birds` are samples of projected frames. `cohort` holds the built-in competing words."""

    projection: Projection
    speech: np.ndarray
    birds: np.ndarray
    cohort: Bank
    marking: tuple[float, float] = FROZEN_MARKING

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        speech, birds, cohort = (arrays[name].astype(np.float32, copy=False) for name in ("speech", "birds", "cohort"))
        projection = Projection(arrays["mean"], arrays["basis"], int(arrays.get("ours", 0)))
        marking = tuple(arrays["marking"].tolist()) if "marking" in arrays else FROZEN_MARKING
        return cls(projection, speech, birds, Bank(cohort, arrays["cohort_offsets"]), marking)

    def arrays(self) -> Arrays:
        frames = {"speech": self.speech, "birds": self.birds, "cohort": self.cohort.frames}
        others = vars(self.projection) | {"marking": self.marking, "cohort_offsets": self.cohort.offsets}
        halved = {name: each.astype(np.float16) for name, each in frames.items()}
        return halved | {name: np.asarray(each) for name, each in others.items()}

    @cached_property
    def first_look(self) -> "Space":
        """Of a pair's space, our own encoder's part, with a thinner filler."""
        ours = self.projection.ours
        projection = Projection(self.projection.mean[:ours], self.projection.basis[:ours, :ours])
        speech, birds = (unit_rows(filler[::3, :ours]) for filler in (self.speech, self.birds))
        return Space(projection, speech, birds, self.cohort, self.marking)

    def for_first_look(self, reference: np.ndarray) -> np.ndarray:
        return self.first_look.as_reference(unit_rows(reference[:, : self.projection.ours]))

    def cohort_for(self, scorer: str) -> Bank:
        return self._cohort_hmms if scorer == "hmm" else self.cohort

    @cached_property
    def _cohort_hmms(self) -> Bank:
        return Bank.of([train_word([word]) for word in np.split(self.cohort.frames, self.cohort.offsets[1:-1])])

    def clip(self, heard: np.ndarray) -> np.ndarray:
        return self.as_clip(self.projection(heard))

    def as_clip(self, projected: np.ndarray) -> np.ndarray:
        """With two more columns, so that the product with a reference takes off both frames' marks."""
        frames = projected[:, : self.speech.shape[1]]
        return np.column_stack(
            [frames, -_mark(frames, self.speech, *self.marking), np.ones(len(frames), dtype=np.float32)]
        )

    def reference(self, renditions: Sequence[np.ndarray]) -> np.ndarray:
        return self.as_reference(averaged([self.projection(rendition) for rendition in renditions]))

    def as_reference(self, projected: np.ndarray) -> np.ndarray:
        frames = projected[:, : self.speech.shape[1]]
        return np.column_stack(
            [frames, np.ones(len(frames), dtype=np.float32), -_mark(frames, self.birds, *self.marking)]
        )


def _mark(frames: np.ndarray, filler: np.ndarray, weight: float, neighbours: float) -> np.ndarray:
    nearest = max(1, round(neighbours * len(filler)))
    similarity = frames @ filler.T
    similarity.partition(-nearest, axis=1)
    return weight * similarity[:, -nearest:].mean(axis=1)


def averaged(renditions: Sequence[np.ndarray]) -> np.ndarray:
    """One template from the same recording played at several speeds, at the length of the first."""
    length = len(renditions[0])
    return unit_rows(np.sum([interpolated(each, np.linspace(0, len(each) - 1, length)) for each in renditions], axis=0))


def interpolated(frames: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Between its frames. A position past either end gets that end's."""
    positions = positions.clip(0, len(frames) - 1)
    before, share = positions.astype(int), (positions % 1).astype(np.float32)[:, None]
    return frames[before] * (1 - share) + frames[np.minimum(before + 1, len(frames) - 1)] * share
