"""The unit of training speech."""

from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.encoders.encoder import HOP
from buddybird.encoders.voice_classes import VoiceClass


@dataclass(frozen=True)
class Parallel:
    """The same text said twice. `path` gives the sample of `second` for each frame of `first`.

    One that is not `compared` teaches only whose voice it is, as its words are those that thresholds are tuned on.
    `targets` holds the teacher's [frames, values] for both. With a `bird`, `second` is that bird's own mimic.
    """

    first: Samples
    second: Samples
    path: np.ndarray
    compared: bool = True
    targets: tuple[np.ndarray, ...] = ()
    bird: VoiceClass | None = None

    @classmethod
    def alone(cls, speech: Samples, *, compared: bool = True) -> "Parallel":
        return cls(speech, speech, np.arange(len(speech) // HOP + 1) * HOP, compared)
