"""A stretch of time in a recording."""

from dataclasses import dataclass

from buddybird.audio.decode import SAMPLE_RATE, Samples


@dataclass(frozen=True)
class Segment:
    """In seconds."""

    start: float
    end: float

    def cut(self, samples: Samples) -> Samples:
        return samples[max(0, round(self.start * SAMPLE_RATE)) : round(self.end * SAMPLE_RATE)]

    def widened(self, seconds: float) -> "Segment":
        return Segment(max(0.0, self.start - seconds), self.end + seconds)
