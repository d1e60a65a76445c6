"""Bar charts, as the numbers that a template needs to draw one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class WeekBar:
    week: date
    count: int
    height: int  # In percent of the tallest. Anything but none is tall enough to see.


def week_bars(weeks: Sequence[date], counts: Sequence[int]) -> list[WeekBar]:
    most = max(*counts, 1)
    return [
        WeekBar(week, count, count and max(4, round(100 * count / most)))
        for week, count in zip(weeks, counts, strict=True)
    ]
