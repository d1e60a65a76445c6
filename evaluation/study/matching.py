"""Which detections are right: one is, if its middle lies in a label of its word that no better one needs."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Sequence
from itertools import accumulate

from buddybird.audio.segment import Segment


class Spans:
    """Stretches of time, which may overlap, to be looked up by a moment in them."""

    def __init__(self, spans: Sequence[Segment]) -> None:
        self._spans = spans
        self._order = sorted(range(len(spans)), key=lambda index: spans[index].start)
        self._starts = [spans[index].start for index in self._order]
        self._reach = list(accumulate((spans[index].end for index in self._order), max))

    def at(self, moment: float) -> list[int]:
        """The indices of those that hold it, the earliest first."""
        begun = self._order[bisect_left(self._reach, moment) : bisect_right(self._starts, moment)]
        return [index for index in begun if self._spans[index].end >= moment]


def claim_labels(choices: Sequence[Sequence[int]]) -> list[int | None]:
    """The label that each detection claims among its `choices`, which come with the best detection's first.

    Where labels overlap, an earlier detection moves to another of its choices to make room. So as many are
    right as can be, and that holds for the best few alone too: one matching serves every threshold.
    """
    claimed: list[int | None] = [None] * len(choices)
    holders: dict[int, int] = {}
    for newcomer in range(len(choices)):
        wanted_by: dict[int, int] = {}
        waiting, free = deque([newcomer]), None
        while waiting and free is None:
            detection = waiting.popleft()
            for label in (label for label in choices[detection] if label not in wanted_by):
                wanted_by[label] = detection
                if label not in holders:
                    free = label
                    break
                waiting.append(holders[label])
        while free is not None:
            detection = holders[free] = wanted_by[free]
            claimed[detection], free = free, claimed[detection]
    return claimed
