"""What the judge is given."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np

from buddybird.common.spelling import contains, word_key
from buddybird.fitting.fitted import pack_arrays, unpack_arrays


@dataclass(frozen=True, eq=False)
class EncodedReference:
    """One recording of a word, as one judge version sees it: [frames, values]."""

    frames: np.ndarray

    def to_bytes(self) -> bytes:
        return pack_arrays({"frames": self.frames})

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(**unpack_arrays(packed))


Encodings = tuple[EncodedReference, ...]


@dataclass(frozen=True)
class EncodedClip:
    """[frames, values] of the part of a clip from `start` to `end` seconds."""

    frames: np.ndarray
    start: float
    end: float

    def moved(self, seconds: float) -> "EncodedClip":
        return EncodedClip(self.frames, self.start + seconds, self.end + seconds)

    def part(self, first: int, last: int, frame_seconds: float) -> "EncodedClip":
        start = self.start + first * frame_seconds
        return EncodedClip(self.frames[first:last], start, min(self.end, self.start + last * frame_seconds))


@dataclass(frozen=True)
class TaughtWord:
    """`confirmed` holds the bird's own renditions."""

    text: str
    references: Mapping[str, EncodedReference]
    confirmed: Mapping[str, EncodedReference] = field(default_factory=dict)


@lru_cache(maxsize=64)
def containment(words: tuple[str, ...]) -> np.ndarray:
    """[words, words]: whether the column contains the row."""
    return np.array([[contains(longer, word) for longer in words] for word in words])


def competition(words: tuple[str, ...]) -> np.ndarray:
    """[words, words]: whether they are two words, and neither contains the other."""
    within = containment(words)
    return ~(within | within.T | np.eye(len(words), dtype=bool))


def word_digest(text: str) -> str:
    """Stands for a word in a model version, which outlives the households that taught it."""
    return hashlib.sha256(word_key(text).encode()).hexdigest()[:16]
