"""The speech in a short recording, without its pauses, rustles and squawks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import power_by_frame, with_peak
from buddybird.audio.segment import Segment
from buddybird.encoders.encoder import HOP
from buddybird.encoders.heads import layer_features, load_heads, log_probabilities
from buddybird.encoders.voice_classes import TALKERS, VoiceClass
from judging.shipped import shipped_judge

FRAMES_A_SECOND = SAMPLE_RATE // HOP
MAX_WORD_SECONDS = 6
# In frames. A shorter gap is a consonant, and a longer one ends the phrase.
PAUSE, LONGEST_PAUSE = 13, 35
SHORTEST_BURST = 5
MARGIN = 3
# Below the loudest speech: of a frame that still counts, and of the peak of a burst that does.
FRAME_DB, BURST_DB = 32, 17
# Probabilities: at which a frame joins a burst, and that a quarter of a burst must reach.
POSSIBLE, CLEAR = 0.4, 0.8


@dataclass(frozen=True)
class SpeechFrames:
    """`frames` holds its bursts end to end, and `times` each one's frame in the recording.

    A stretch of it is a range of `frames`, and burst b is `range(edges[b], edges[b + 1])`.
    """

    frames: np.ndarray
    times: np.ndarray
    edges: np.ndarray
    seconds: float

    @classmethod
    def of(cls, samples: Samples, *, by_a_person: bool = True) -> Self:
        judge, samples = shipped_judge(), with_peak(samples - samples.mean())
        heads = load_heads(judge.encoder)
        features = np.concatenate([layer_features(states, judge.encoder) for states in judge.encoder.pieces(samples)])
        logits, power = heads.voice_logits(features), power_by_frame(samples, HOP, len(features))
        voices = np.exp(log_probabilities(logits))
        # Where a person speaks, a bird is only background. Where nobody does, a whistle or a ring may be the word.
        talk = _bursts(voices[:, TALKERS].sum(axis=1), power) or _bursts(voices[:, VoiceClass.CALL], power)
        bursts = [burst for burst in talk if by_a_person and voices[burst, VoiceClass.PERSON].mean() > POSSIBLE] or talk
        times = np.concatenate([np.zeros(0, int), *bursts])
        frames = judge.space.clip(heads.speech_sounds(features[times]))
        return cls(frames, times, np.cumsum([0, *map(len, bursts)]), len(samples) / SAMPLE_RATE)

    @property
    def bursts(self) -> list[range]:
        return [range(*edges) for edges in pairwise(self.edges)]

    def phrases(self) -> Iterator[range]:
        """Each run of bursts that could be one word or phrase."""
        for index, start in enumerate(self.edges[:-1]):
            for stop in self.edges[index + 1 :]:
                times = self.times[start:stop]
                if np.diff(times).max() > LONGEST_PAUSE or np.ptp(times) > MAX_WORD_SECONDS * FRAMES_A_SECOND:
                    break
                yield range(start, stop)

    def template(self, stretch: range) -> np.ndarray:
        return shipped_judge().space.as_reference(self.frames[stretch.start : stretch.stop])

    def pauses_in(self, stretch: range) -> int:
        return int(np.count_nonzero((self.edges > stretch.start) & (self.edges < stretch.stop)))

    def snapped(self, stretch: range) -> range:
        """To the nearest pauses, where those are near."""
        start, stop = (self.edges[np.abs(self.edges - edge).argmin()] for edge in (stretch.start, stretch.stop))
        near = min(PAUSE, len(stretch) // 2)
        return range(
            *(new if abs(new - old) < near else old for new, old in ((start, stretch.start), (stop, stretch.stop)))
        )

    def within(self, segment: Segment) -> range:
        return range(*np.searchsorted(self.times, [segment.start * FRAMES_A_SECOND, segment.end * FRAMES_A_SECOND]))

    def segment(self, stretch: range) -> Segment:
        first, last = self.times[stretch.start] - MARGIN, self.times[stretch.stop - 1] + 1 + MARGIN
        return Segment(max(0.0, int(first) / FRAMES_A_SECOND), round(min(self.seconds, int(last) / FRAMES_A_SECOND), 3))


def _bursts(likely: np.ndarray, power: np.ndarray) -> list[np.ndarray]:
    sounding = likely > POSSIBLE
    peak = power[sounding].max(initial=1e-12)
    frames = np.flatnonzero(sounding & (power > peak / 10 ** (FRAME_DB / 10)))
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE) + 1)
    loud = (run for run in runs if len(run) >= SHORTEST_BURST and power[run].max() > peak / 10 ** (BURST_DB / 10))
    return [np.arange(run[0], run[-1] + 1) for run in loud if np.quantile(likely[run], 0.75) > CLEAR]
