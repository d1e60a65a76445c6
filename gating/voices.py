"""A stretch of sound, as the voice check sees it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.encoders.spectra import whisper_power
from buddybird.fitting.fitted import pack_arrays, unpack_arrays

# In bins of 40 Hz. People whistle between about 650 and 4,000 Hz.
WHISTLE_BINS = range(16, 110)
HUM_BINS = 3
PEAK_BINS = 3
PURE_SHARE = 0.93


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


def is_whistled(samples: Samples) -> bool:
    """Whether its loud moments are mostly one pure tone."""
    power = whisper_power(samples, tail=400)[:, HUM_BINS:]
    total = power.sum(axis=1)
    loud = power[total >= total.max() / 10]
    peaks = loud.argmax(axis=1)
    near = np.abs(np.arange(loud.shape[1]) - peaks[:, None]) <= PEAK_BINS
    pure = ((loud * near).sum(axis=1) >= PURE_SHARE * loud.sum(axis=1)) & np.isin(peaks + HUM_BINS, WHISTLE_BINS)
    return bool(pure.mean() > 0.6)
