"""Finding a known recording in what a microphone heard, by phase-transform cross-correlation (GCC-PHAT).

A loudspeaker and a room colour a recording but keep its waveform. A bird that says the same word makes its own.
"""

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples

BAND = (300, 6000)  # What a phone's loudspeaker gives.
SURROUNDINGS = SAMPLE_RATE // 8
# How far a peak must stand out from its surroundings. benchmarks/echoes.py measures both sides of it.
THRESHOLD = 8.0


def find_echoes(heard: Samples, played: Samples) -> list[float]:
    """The second at which each play of it begins. One that began before `heard` did is negative."""
    strength, starts = echo_strength(heard, played), []
    while strength[peak := int(strength.argmax())] >= THRESHOLD:
        starts.append((peak - len(played)) / SAMPLE_RATE)
        strength[max(0, peak - len(played) // 2) : peak + len(played) // 2 + 1] = 0  # Its reflections.
    return sorted(starts)


def echo_strength(heard: Samples, played: Samples) -> np.ndarray:
    """For each lag in samples, from -len(played) to len(heard). With no SciPy, which is slow to import."""
    lags = len(heard) + len(played)
    size = min(size for factor in (4, 5, 6, 8) if (size := factor << max(0, lags.bit_length() - 3)) >= lags)
    cross = np.fft.rfft(heard, size) * np.fft.rfft(played, size).conj()
    hertz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE)
    cross *= ((hertz > BAND[0]) & (hertz < BAND[1])) / (np.abs(cross) + 1e-12)
    power = np.roll(np.fft.irfft(cross, size), len(played))[:lags] ** 2
    energy = np.cumsum(np.pad(power, SURROUNDINGS // 2, "reflect"), dtype=np.float64)
    around = (energy[SURROUNDINGS:] - energy[:-SURROUNDINGS]) / SURROUNDINGS
    # The mean is a floor for where the two hardly overlap.
    return np.sqrt(power / np.maximum(around, power.mean() + 1e-20))
