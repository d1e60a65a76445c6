"""Finding a known recording in what a microphone heard, by phase-transform cross-correlation (GCC-PHAT).

A loudspeaker and a room colour a recording but keep its waveform. A bird that says the same word makes its own.
"""

import numpy as np
from scipy import fft, ndimage, signal

from buddybird.audio.decode import SAMPLE_RATE, Samples

BAND = (300, 6000)  # What a phone's loudspeaker gives.
SURROUNDINGS = SAMPLE_RATE // 8
# How far a peak must stand out from its surroundings. benchmarks/echoes.py measures both sides of it.
THRESHOLD = 8.0


def find_echoes(heard: Samples, played: Samples) -> list[float]:
    """The second at which each play of it begins. One that began before `heard` did is negative."""
    peaks, _ = signal.find_peaks(echo_strength(heard, played), height=THRESHOLD, distance=max(1, len(played) // 2))
    return [(int(peak) - len(played)) / SAMPLE_RATE for peak in peaks]


def echo_strength(heard: Samples, played: Samples) -> np.ndarray:
    """For each lag in samples, from -len(played) to len(heard)."""
    lags = len(heard) + len(played)
    size = fft.next_fast_len(lags, real=True)
    cross = fft.rfft(heard, size) * fft.rfft(played, size).conj()
    hertz = fft.rfftfreq(size, 1 / SAMPLE_RATE)
    cross *= ((hertz > BAND[0]) & (hertz < BAND[1])) / (np.abs(cross) + 1e-12)
    power = np.roll(fft.irfft(cross, size), len(played))[:lags] ** 2
    # The mean is a floor for where the two hardly overlap.
    around = np.maximum(ndimage.uniform_filter1d(power, SURROUNDINGS), power.mean() + 1e-20)
    return np.sqrt(power / around)
