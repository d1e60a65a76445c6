"""One channel of several. Averaging would halve a sound beside a dead channel, and cancel one in opposite phase."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

# 100 ms at 16 kHz holds whole cycles of both 50 Hz and 60 Hz hum.
WINDOW = 1600
CROSSFADE = 160
# Two microphones in one room hear nearly the same, and must not take turns.
LEAD_TO_SWITCH = 4


def liveliest_channel(blocks: Iterable[NDArray[np.float32]]) -> Iterator[NDArray[np.float32]]:
    """From each [channels, samples] block, the channel in which most happens. Hum, hiss and crackle are not events."""
    current = None
    for block in blocks:
        if len(block) == 1:
            current = None
            yield block[0]
            continue
        power = _window_power(block)
        events = np.maximum(power - 1.5 * np.median(power, axis=1, keepdims=True), 0).sum(axis=1)
        best = int(np.lexsort((-power.sum(axis=1), -events))[0])
        if current is None or current >= len(block) or not block[current].any():
            current = best
        elif events[best] > LEAD_TO_SWITCH * events[current]:
            old, new = block[current, :CROSSFADE], block[best, :CROSSFADE]
            block[best, :CROSSFADE] = old + (new - old) * np.linspace(0, 1, len(new))
            current = best
        yield block[current]


def _window_power(block: NDArray[np.float32]) -> NDArray[np.float64]:
    """[channels, windows]. The difference takes out rumble, and the quantile clicks."""
    slope = np.abs(np.diff(block.astype(np.float64), prepend=block[:, :1]))
    size = min(WINDOW, slope.shape[1])
    windows = slope[:, : slope.shape[1] // size * size].reshape(len(block), -1, size)
    return np.square(np.partition(windows, size * 4 // 5)[..., size * 4 // 5])
