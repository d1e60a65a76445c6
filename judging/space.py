"""The space in which a bird's frames and a person's are compared.

A projection keeps the directions in which aligned frames of mimics and references agree. Then each
frame is marked down by how well it matches anything at all, which is this judge's filler model.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.level import sped_up, spoken_part
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import has_heads, layer_features, load_heads
from buddybird.fitting.fitted import Arrays
from judging.alignment import Bank, unit_rows
from judging.hmm import train_word

# A faster reference is higher in pitch and formants, as a bird is. It costs nothing for each clip.
REFERENCE_SPEEDS = (1.0, 1.35, 1.8)
WHITENED_RANK = 90
DIMENSIONS = 96
RIDGE = 0.2
MOST_LABELLED = 0.3
# The weight of a frame's mark, and the share of the filler that counts as its neighbours.
FROZEN_MARKING, TRAINED_MARKING = (0.5, 0.01), (0.7, 0.003)


def features(clip: ClipFeatures, encoder: Encoder) -> np.ndarray:
    return np.concatenate(list(feature_pieces(clip, encoder)))


def feature_pieces(clip: ClipFeatures, encoder: Encoder) -> Iterator[np.ndarray]:
    """[frames, values]. Our own encoder ends in a head that was trained for this."""
    pieces = (layer_features(states, encoder) for states in clip.pieces(encoder))
    return map(load_heads(encoder).speech_sounds, pieces) if has_heads(encoder) else pieces


def reference_features(samples: Samples, encoder: Encoder) -> list[np.ndarray]:
    word = samples[spoken_part(samples)]
    if has_heads(encoder):
        from judging.renditions import bird_renditions  # The simulators take a second to import.

        return bird_renditions(ClipFeatures(word).samples, encoder)
    return [features(ClipFeatures(sped_up(word, speed)), encoder) for speed in REFERENCE_SPEEDS]


@dataclass(frozen=True)
class Projection:
    mean: np.ndarray
    basis: np.ndarray

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        return unit_rows((frames - self.mean) @ self.basis)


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
        cohort = Bank(arrays["cohort"], arrays["cohort_offsets"])
        marking = tuple(arrays["marking"].tolist()) if "marking" in arrays else FROZEN_MARKING
        return cls(Projection(arrays["mean"], arrays["basis"]), arrays["speech"], arrays["birds"], cohort, marking)

    def arrays(self) -> Arrays:
        cohort = {"cohort": self.cohort.frames, "cohort_offsets": self.cohort.offsets}
        return {
            **vars(self.projection),
            "speech": self.speech,
            "birds": self.birds,
            "marking": np.array(self.marking),
            **cohort,
        }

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
    total = np.zeros_like(renditions[0])
    for frames in renditions:
        position = np.linspace(0, len(frames) - 1, len(total), dtype=np.float32)
        before = position.astype(int)
        share = (position - before.astype(np.float32))[:, None]
        total += frames[before] * (1 - share) + frames[np.minimum(before + 1, len(frames) - 1)] * share
    return unit_rows(total)
