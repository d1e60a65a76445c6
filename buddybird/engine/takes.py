"""Finds the word in recordings as people make them: with a rustle, a preamble, a second take or the bird behind.

Each run of speech is tried as the word, and the one that explains the most other speech wins.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import power_by_frame, with_peak
from buddybird.audio.segment import Segment
from buddybird.encoders.encoder import HOP, Encoder
from buddybird.encoders.heads import layer_features, load_heads
from buddybird.encoders.presets import SHIPPED
from buddybird.encoders.voice_classes import TALKERS, VoiceClass

MAX_WORD_SECONDS = 6
MOST_TAKES = 4
MOST_STRETCHES = 10
FRAMES_A_SECOND = SAMPLE_RATE // HOP
# In frames. A shorter gap is a consonant, and a longer one ends the phrase.
PAUSE, LONGEST_PAUSE = 10, 35
SHORTEST_BURST = 6
MARGIN = 3
MOST_CANDIDATES = 40
BELOW_PEAK_DB = 32
# The fit at which two stretches are the same word.
SAME_WORD = 0.55


@dataclass(frozen=True)
class Takes:
    """No `segments` means that no word was found. `agrees` is false where the other recordings hold another."""

    segments: tuple[Segment, ...]
    agrees: bool = True


@dataclass(frozen=True)
class SpeechFrames:
    """`bursts` are the frames of speech between pauses."""

    frames: np.ndarray
    bursts: list[range]

    def phrases(self) -> Iterator[range]:
        """Each run of bursts that could be one word or phrase."""
        for index, first in enumerate(self.bursts):
            before = first
            for last in self.bursts[index:]:
                if (
                    last.start - before.stop > LONGEST_PAUSE
                    or last.stop - first.start > MAX_WORD_SECONDS * FRAMES_A_SECOND
                ):
                    break
                yield range(first.start, last.stop)
                before = last

    def occurrences(self, word: np.ndarray) -> list[tuple[float, range]]:
        """The best first, with a pause between any two: "bye bye" is one take."""
        from judging.pacing import paced_endings

        [fits], [starts] = paced_endings(word @ self.frames.T, np.array([0, len(word)]))
        found: list[tuple[float, range]] = []
        for end in np.argsort(-fits)[: np.count_nonzero(fits >= SAME_WORD)]:
            if len(found) < MOST_TAKES and all(_gap(range(starts[end], end + 1), other) >= 0 for _, other in found):
                stretch = self._snapped(range(starts[end], end + 1))
                if stretch and all(_gap(stretch, other) >= PAUSE for _, other in found):
                    found.append((float(fits[end]), stretch))
        return found

    def _snapped(self, stretch: range) -> range:
        """To the edges of the speech, where those are near. Empty where there is none."""
        inside = [burst for burst in self.bursts if _gap(burst, stretch) < -SHORTEST_BURST / 2]
        if not inside:
            return range(0)
        start, stop = inside[0].start, inside[-1].stop
        return range(
            start if stretch.start - start < PAUSE else stretch.start,
            stop if stop - stretch.stop < PAUSE else stretch.stop,
        )


def find_takes(recordings: Sequence[Samples], known: Mapping[int, Sequence[Segment]] = {}) -> list[Takes]:
    """For all recordings of one word. `known` holds, by index, the stretches that the owner has marked."""
    heard = list(map(_recording, recordings))
    marked = [(index, _frames(segment)) for index, segments in known.items() for segment in segments]
    found = _agreed(
        heard, [(index, stretch) for index, stretch in marked if len(heard[index].frames[stretch.start : stretch.stop])]
    )
    takes = []
    for index, (recording, stretches) in enumerate(zip(heard, found, strict=True)):
        agrees = len(heard) == 1 or (bool(stretches) and sum(map(bool, found)) > 1)
        stretches = stretches or _agreed([recording], [])[0] or _last_phrase(recording)
        seconds = len(recordings[index]) / SAMPLE_RATE
        takes.append(Takes(tuple(known.get(index) or (_segment(each, seconds) for each in stretches)), agrees))
    return takes


def talk_in(samples: Samples) -> list[Segment]:
    """The longest few stretches of speech, each of about a word's length."""
    bursts = _recording(samples).bursts
    pieces = [
        burst[first : first + FRAMES_A_SECOND] for burst in bursts for first in range(0, len(burst), FRAMES_A_SECOND)
    ]
    longest = sorted(pieces, key=len, reverse=True)[:MOST_STRETCHES]
    return [_segment(piece, len(samples) / SAMPLE_RATE) for piece in longest if len(piece) >= SHORTEST_BURST]


def sound_alike(one: Samples, other: Samples) -> bool:
    """Whether two takes hold the same word, and neither holds much more."""
    first, second = _recording(one), _recording(other)
    return all(
        bool(word.bursts and where.occurrences(word.frames[word.bursts[0].start : word.bursts[-1].stop]))
        for word, where in ((first, second), (second, first))
    )


def _agreed(heard: Sequence[SpeechFrames], marked: Sequence[tuple[int, range]]) -> list[list[range]]:
    """Each recording's takes of the phrase that recurs the most; none at all where nothing recurs."""
    plainest_first = sorted(enumerate(heard), key=lambda item: len(item[1].bursts))
    phrases = ((index, phrase) for index, recording in plainest_first for phrase in recording.phrases())
    best, takes = 0.0, [[] for _ in heard]  # type: tuple[float, list[list[range]]]
    for index, phrase in marked or islice(phrases, MOST_CANDIDATES):
        word = heard[index].frames[phrase.start : phrase.stop]
        found = [recording.occurrences(word) for recording in heard]
        others = [
            (fit, each) for at, own in enumerate(found) for fit, each in own if at != index or _gap(each, phrase) >= 0
        ]
        if (support := sum((fit - SAME_WORD / 2) * min(len(each), len(phrase)) for fit, each in others)) > best:
            best, takes = support, [sorted((each for _, each in own), key=lambda each: each.start) for own in found]
    return takes


def _last_phrase(recording: SpeechFrames) -> list[range]:
    """With nothing to compare it to, what is said last is the word: people announce a word before they say it."""
    longest = max(map(len, recording.bursts), default=0)
    spoken = [burst for burst in recording.bursts if len(burst) >= min(longest / 2, 2 * SHORTEST_BURST)]
    return [phrase for phrase in recording.phrases() if phrase.stop == spoken[-1].stop][:1]


def _recording(samples: Samples) -> SpeechFrames:
    from scipy.special import softmax

    encoder, samples = _encoder(), with_peak(samples - samples.mean())
    heads = load_heads(encoder)
    features = np.concatenate([layer_features(states, encoder) for states in encoder.pieces(samples)])
    voices = softmax(heads.voice_logits(features), axis=1)
    power = power_by_frame(samples, HOP, len(features))
    # A whistle or a ring may be taught too, but where someone speaks it is the bird behind them.
    bursts = _bursts(voices[:, TALKERS].sum(axis=1) > 0.5, power) or _bursts(voices[:, VoiceClass.NOBODY] < 0.5, power)
    return SpeechFrames(heads.speech_sounds(features), bursts)


def _bursts(sounding: np.ndarray, power: np.ndarray) -> list[range]:
    peak = power[sounding].max(initial=1e-12)
    frames = np.flatnonzero(sounding & (power > peak / 10 ** (BELOW_PEAK_DB / 10)))
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE) + 1)
    return [range(run[0], run[-1] + 1) for run in runs if len(run) >= SHORTEST_BURST and power[run].max() > peak / 50]


def _gap(one: range, other: range) -> int:
    """Negative where they overlap."""
    return max(one.start, other.start) - min(one.stop, other.stop)


def _frames(segment: Segment) -> range:
    return range(round(segment.start * FRAMES_A_SECOND), round(segment.end * FRAMES_A_SECOND))


def _segment(frames: range, seconds: float) -> Segment:
    start, end = (frames.start - MARGIN) / FRAMES_A_SECOND, (frames.stop + MARGIN) / FRAMES_A_SECOND
    return Segment(round(max(0.0, float(start)), 3), round(min(seconds, float(end)), 3))


@cache
def _encoder() -> Encoder:
    return Encoder.named(SHIPPED)
