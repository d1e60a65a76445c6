"""A stretch of sound, as the voice check sees it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from buddybird.fitting.fitted import pack_arrays, unpack_arrays


@dataclass(frozen=True, eq=False)
class VoiceSample:
    """`parrot` is the gate's probability, with no household in mind.

    `voiceprint` has unit length, and is empty where the gate's version has none.
    """

    parrot: float
    voiceprint: np.ndarray
    whistled: bool

    def to_bytes(self) -> bytes:
        return pack_arrays({name: np.asarray(value) for name, value in vars(self).items()})

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        arrays = unpack_arrays(packed)
        return cls(float(arrays["parrot"]), arrays["voiceprint"], bool(arrays["whistled"]))
