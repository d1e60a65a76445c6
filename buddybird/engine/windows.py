"""Cuts sound of any length into the windows that are worth encoding."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import LOUDNESS_WINDOW, MIN_DBFS, loudness_by_window

# In loudness windows, which are tenths of a second.
LONGEST = 360
MARGIN = 4
QUIET_GAP = 2 * MARGIN + 1


@dataclass(frozen=True)
class Window:
    """`start` is in seconds."""

    start: float
    samples: Samples


def loud_windows(blocks: Iterable[Samples], overlap_seconds: float) -> Iterator[Window]:
    """Each stretch of sound with a little of the quiet around it. Silence between them is passed over.

    A long one is given in pieces that overlap, so that every word lies whole in one of them.
    """
    overlap = min(round(overlap_seconds * SAMPLE_RATE / LOUDNESS_WINDOW), LONGEST // 2)
    held, offset = np.zeros(0, np.float32), 0

    def drain(*, ended: bool) -> Iterator[Window]:
        nonlocal held, offset
        settled = held if ended else held[: len(held) // LOUDNESS_WINDOW * LOUDNESS_WINDOW]
        levels = loudness_by_window(settled)
        loud, kept = np.flatnonzero(levels >= MIN_DBFS), max(0, len(levels) - MARGIN)
        for run in np.split(loud, np.flatnonzero(np.diff(loud) > QUIET_GAP) + 1) if len(loud) else []:
            first, last = max(0, int(run[0]) - MARGIN), int(run[-1]) + 1 + MARGIN
            while min(last, len(levels)) - first > LONGEST:
                yield window(first, first + LONGEST)
                first += LONGEST - overlap
            if ended or run[-1] + QUIET_GAP < len(levels):
                yield window(first, last)
            else:
                kept = first
        held, offset = held[kept * LOUDNESS_WINDOW :], offset + kept

    def window(first: int, last: int) -> Window:
        seconds = (offset + first) * LOUDNESS_WINDOW / SAMPLE_RATE
        return Window(seconds, held[first * LOUDNESS_WINDOW : last * LOUDNESS_WINDOW])

    for block in blocks:
        held = np.concatenate([held, block])
        yield from drain(ended=False)
    yield from drain(ended=True)
