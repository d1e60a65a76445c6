"""Which of the utterances found in a recording's windows are reported."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace

from buddybird.common.spelling import contains
from buddybird.engine.results import Utterance

# Two that share more than this of the shorter are the same sound.
SAME_SOUND = 0.35
_ORDER = {"match": 0, "maybe": 1, "miss": 2}


class Selection:
    """One sound is one utterance, of the word that fits it best, and of the words that this contains."""

    def __init__(self) -> None:
        self._found: list[Utterance] = []
        self._closest_misses: dict[str, Utterance] = {}

    def add(self, utterances: Iterable[Utterance], offset: float = 0.0) -> None:
        """A window's, which starts at `offset` seconds and no earlier than those before it."""
        # Earlier windows may reach into this one.
        settled = bisect_left(self._found, offset, key=lambda utterance: utterance.end)
        rivals = self._found[settled:]
        for each in utterances:
            moved = replace(each, start=round(each.start + offset, 3), end=round(each.end + offset, 3))
            if moved.decision != "miss" or moved.reason == "person":
                rivals.append(moved)
            if moved.decision == "miss":
                closest = self._closest_misses.get(moved.word, moved)
                self._closest_misses[moved.word] = max(
                    closest, moved, key=lambda miss: (miss.reason == "person", _fit(miss))
                )
        kept: list[Utterance] = []
        for each in sorted(rivals, key=lambda utterance: -_fit(utterance)):
            if not any(_exclude(each, other) for other in kept):
                kept.append(each)
        self._found[settled:] = sorted((each for each in kept if each.decision != "miss"), key=lambda each: each.end)

    def ranked(self) -> tuple[Utterance, ...]:
        """Matches, maybes, then the closest miss of each other word; by score, but a word before those it contains."""
        words = {utterance.word for utterance in self._found}
        matched = {utterance.word for utterance in self._found if utterance.decision == "match"}
        inside = {word: sum(contains(longer, word) for longer in matched) for word in matched}
        misses = (miss for word, miss in self._closest_misses.items() if word not in words)

        def rank(each: Utterance) -> tuple[int, int, float]:
            return _ORDER[each.decision], inside[each.word] if each.decision == "match" else 0, -each.score

        return tuple(sorted([*self._found, *misses], key=rank))


def _fit(utterance: Utterance) -> float:
    """Its score before the voice was asked about: a part of a person's word must not outrank the whole."""
    return utterance.checks["word"].value if "word" in utterance.checks else utterance.score


def _exclude(one: Utterance, other: Utterance) -> bool:
    return one.overlap(other) > SAME_SOUND and not (contains(one.word, other.word) or contains(other.word, one.word))
