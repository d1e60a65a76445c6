"""Finds the word in recordings as people make them: with a rustle, a preamble, a second take or the bird behind.

Each run of speech is tried as the word, and the one that explains the most other speech wins.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.segment import Segment
from buddybird.engine.speech import FRAMES_A_SECOND, SHORTEST_BURST, SpeechFrames
from judging.shipped import shipped_judge

MOST_TAKES = 4
MOST_CANDIDATES = 40
MOST_STRETCHES = 10
# In spreads above chance: the fit at which two stretches are the same word, in one home and from a stranger.
SAME_WORD, SAME_WORD_LENT = 3.9, 4.1
# A word said twice also recurs as a phrase with a pause in it, which must not win.
PAUSED_WEIGHT = 0.7


@dataclass(frozen=True)
class Takes:
    """No `segments` means that no word was found. `agrees` is false where the other recordings hold another."""

    segments: tuple[Segment, ...]
    agrees: bool = True


def find_takes(recordings: Sequence[Samples], known: Mapping[int, Sequence[Segment]] = {}) -> list[Takes]:
    """For all recordings of one word. `known` holds, by index, the stretches that the owner has marked."""
    spoken = list(map(SpeechFrames.of, recordings))
    marked = [(index, spoken[index].within(segment)) for index, segments in known.items() for segment in segments]
    found = _recurring(spoken, [(index, stretch) for index, stretch in marked if len(stretch) >= SHORTEST_BURST])
    takes = []
    for index, (speech, stretches) in enumerate(zip(spoken, found, strict=True)):
        agrees = len(spoken) == 1 or (bool(stretches) and sum(map(bool, found)) > 1)
        stretches = stretches or _recurring([speech], [])[0] or _last_phrase(speech)
        takes.append(Takes(tuple(known.get(index) or map(speech.segment, stretches)), agrees))
    return takes


def talk_in(samples: Samples, *, by_a_person: bool = True) -> list[Segment]:
    """The longest few stretches of speech, each of about a word's length."""
    speech, size = SpeechFrames.of(samples, by_a_person=by_a_person), FRAMES_A_SECOND
    pieces = [burst[first : first + size] for burst in speech.bursts for first in range(0, len(burst), size)]
    longest = sorted(pieces, key=len, reverse=True)[:MOST_STRETCHES]
    return [speech.segment(piece) for piece in longest if len(piece) >= SHORTEST_BURST]


def sound_alike(one: Samples, other: Samples) -> bool:
    return frames_alike(SpeechFrames.of(one), SpeechFrames.of(other))


def frames_alike(first: SpeechFrames, second: SpeechFrames) -> bool:
    """Whether two people's takes hold the same word, and neither holds much more."""
    if not (first.bursts and second.bursts):
        return False
    fits = (
        _occurrences(word.template(range(len(word.frames))), where)
        for word, where in ((first, second), (second, first))
    )
    return all(found and found[0][0] >= SAME_WORD_LENT for found in fits)


def _recurring(spoken: Sequence[SpeechFrames], marked: Sequence[tuple[int, range]]) -> list[list[range]]:
    """Each recording's takes of the phrase that recurs the most; none at all where nothing recurs."""
    plainest_first = sorted(enumerate(spoken), key=lambda item: len(item[1].edges))
    phrases = ((index, phrase) for index, speech in plainest_first for phrase in speech.phrases())
    best = 0.0
    takes: list[list[range]] = [[] for _ in spoken]
    for index, phrase in marked or islice(phrases, MOST_CANDIDATES):
        word = spoken[index].template(phrase)
        found = [_occurrences(word, speech) for speech in spoken]
        support = PAUSED_WEIGHT ** bool(spoken[index].pauses_in(phrase)) * sum(
            (fit - SAME_WORD + 1) * min(len(each), len(phrase))
            for where, own in enumerate(found)
            for fit, each in own
            if where != index or not _overlap(each, phrase)
        )
        if support > best:
            best, takes = support, [sorted((each for _, each in own), key=lambda each: each.start) for own in found]
    return takes


def _occurrences(word: np.ndarray, speech: SpeechFrames) -> list[tuple[float, range]]:
    """With their fits, the best first. A repeat must stand between pauses: "bye bye" is one take."""
    from judging.pacing import paced_endings

    [fits], [starts] = paced_endings(word @ speech.frames.T, np.array([0, len(word)]))
    fits = (fits - shipped_judge().spec["chance"]) / shipped_judge().spec["spread"]
    found: list[tuple[float, range]] = []
    for end in np.argsort(-fits)[: np.count_nonzero(fits >= SAME_WORD)]:
        stretch = speech.snapped(range(starts[end], end + 1))
        alone = stretch.start in speech.edges and stretch.stop in speech.edges
        if not found or (alone and len(found) < MOST_TAKES and not any(_overlap(stretch, each) for _, each in found)):
            found.append((float(fits[end]), stretch))
    return found


def _last_phrase(speech: SpeechFrames) -> list[range]:
    """With nothing to compare it to, what is said last is the word: people announce a word before they say it."""
    return [phrase for phrase in speech.phrases() if phrase.stop == len(speech.frames)][:1]


def _overlap(one: range, other: range) -> bool:
    return max(one.start, other.start) < min(one.stop, other.stop)
