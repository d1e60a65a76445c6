"""A stretch of time in a recording."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples

FADE_SECONDS = 0.02


@dataclass(frozen=True)
class Segment:
    """In seconds."""

    start: float
    end: float

    def cut(self, samples: Samples) -> Samples:
        return samples[max(0, round(self.start * SAMPLE_RATE)) : round(self.end * SAMPLE_RATE)]

    def widened(self, seconds: float) -> "Segment":
        return Segment(max(0.0, self.start - seconds), self.end + seconds)

    def windows(self, length: float, hop: float) -> list["Segment"]:
        """Evenly spread, at most `hop` apart. One that is hardly longer than a window stays whole."""
        spare = self.end - self.start - length
        if spare <= hop:
            return [self]
        steps = math.ceil(spare / hop)
        starts = (self.start + spare * step / steps for step in range(steps + 1))
        return [Segment(start, start + length) for start in starts]


def silenced(samples: Samples, segments: Iterable[Segment]) -> Samples:
    """A copy without those stretches. It fades out before each and in after it, or the edges would click."""
    samples = samples.copy()
    for segment in segments:
        times = np.arange(len(samples)) / SAMPLE_RATE
        samples *= (np.maximum(segment.start - times, times - segment.end) / FADE_SECONDS).clip(0, 1)
    return samples
