"""Taking a sound apart into short grains, and putting it together at another pace."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.practice.rooms import wander

FRAME = 512
STEP = 128
HERTZ = np.fft.rfftfreq(FRAME, 1 / SAMPLE_RATE)
_HANN = np.hanning(FRAME + 1)[:-1]


def uneven_timing(steps: int, stretch: float, rng: np.random.Generator) -> np.ndarray:
    """The source step for each step of an unevenly paced rendition."""
    count = max(4, round(steps * stretch))
    progress = np.cumsum(np.exp(0.25 * wander(count, 5 * STEP, rng)))
    return (progress - progress[0]) / (progress[-1] - progress[0]) * (steps - 1)


def spliced(samples: np.ndarray, timing: np.ndarray) -> np.ndarray:
    """Changes the length and not the pitch: each grain is cut where it best continues the last."""
    slack = 80
    padded = np.pad(samples, (slack + FRAME // 2, 2 * FRAME + slack))
    starts = [slack]
    for step in timing[1:]:
        earliest = round(step * STEP)
        continuation = padded[starts[-1] + STEP :][:FRAME]
        starts.append(earliest + int(np.correlate(padded[earliest:][: FRAME + 2 * slack], continuation).argmax()))
    return _overlap_added(sliding_window_view(padded, FRAME)[starts])


def spectra_of(samples: np.ndarray) -> np.ndarray:
    """[steps, bins]"""
    return np.fft.rfft(sliding_window_view(np.pad(samples, FRAME // 2), FRAME)[::STEP] * _HANN)


def synthesised(spectra: np.ndarray) -> np.ndarray:
    return _overlap_added(np.fft.irfft(spectra))


def _overlap_added(grains: np.ndarray) -> np.ndarray:
    positions = np.arange(len(grains))[:, None] * STEP + np.arange(FRAME)
    return np.bincount(positions.ravel(), (grains * _HANN).ravel())[FRAME // 2 : -FRAME // 2]
