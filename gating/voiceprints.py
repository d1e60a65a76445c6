"""Embeddings whitened over many people in many rooms, so that what is unusual in a voice stands out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from buddybird.fitting.fitted import Arrays

DIMENSIONS = 320
# Directions weaker than the one of this rank are mostly noise, and are not blown up.
FLOOR_RANK = 100
MOST_STRANGERS = 1500


@dataclass(frozen=True)
class Voiceprints:
    mean: np.ndarray
    scale: np.ndarray
    basis: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[f"voiceprints/{name}"].astype(np.float32) for name in ("mean", "scale", "basis")))

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        whitened = (embeddings - self.mean) / self.scale @ self.basis
        return (whitened / np.linalg.norm(whitened, axis=-1, keepdims=True).clip(1e-9)).astype(np.float32)


@dataclass(frozen=True)
class Strangers:
    """Other people's voiceprints, and the gate's probability that each is a parrot."""

    voiceprints: np.ndarray
    parrot: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["strangers/voiceprints"], arrays["strangers/parrot"])


def voiceprint_arrays(people: np.ndarray, parrot: np.ndarray) -> Arrays:
    """What a gate stores, from people's embeddings and their scores."""
    from sklearn.utils.extmath import randomized_svd

    mean, scale = people.mean(axis=0), people.std(axis=0) + 1e-3
    _, sizes, directions = randomized_svd((people - mean) / scale, min(DIMENSIONS, *people.shape), random_state=0)
    floor = sizes[min(FLOOR_RANK, len(sizes) // 3)]
    basis = (directions.T * floor / np.hypot(sizes, floor)).astype(np.float16)
    kept = np.random.default_rng(0).permutation(len(people))[:MOST_STRANGERS]
    strangers = Voiceprints(mean, scale, basis.astype(np.float32))(people[kept])
    stored = {"voiceprints/mean": mean, "voiceprints/scale": scale, "voiceprints/basis": basis}
    return stored | {"strangers/voiceprints": strangers.astype(np.float16), "strangers/parrot": parrot[kept]}
