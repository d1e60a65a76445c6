"""Comparing what was heard at two places in one clip."""

from collections.abc import Iterable
from typing import Protocol


class Placed(Protocol):
    """Seconds into a clip. Without them, it is somewhere in it."""

    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...


def overlap(one: Placed, other: Placed) -> bool:
    """By at least half of the shorter: neighbours' edges touch."""
    if one.start is None or one.end is None or other.start is None or other.end is None:
        return True
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared >= min(one.end - one.start, other.end - other.start) / 2


def count_utterances(matches: Iterable[Placed]) -> int:
    """안녕하세요 is a match for 안녕 too, but one utterance."""
    distinct: list[Placed] = []
    for match in matches:
        if not any(overlap(match, other) for other in distinct):
            distinct.append(match)
    return len(distinct)
