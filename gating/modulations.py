"""Spectro-temporal modulations: harmonics, trills, and rising or falling sweeps.

A speech encoder learns to ignore much of this, and it is what sets a bird's voice apart from a person's or a dog's.
"""

from functools import cache

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.encoders.spectra import WHISPER_HOP, mel_bands, whisper_power

BANDS = 64
LOWEST_HZ = 100
FLOOR = 1e-5
# In cycles a second, positive for a rising sweep, and in cycles a band.
RATES = np.array([0, 4, -4, 12, -12, 30, -30])
SCALES = np.array([0.02, 0.06, 0.15, 0.35])
REGIONS = 8
FILTERS_A_REGION = 2
POOLS = 4
MODULATION_VALUES = POOLS * len(RATES) * len(SCALES) * REGIONS
SHORTEST = 2048


def modulations(samples: Samples) -> np.ndarray:
    """The log strength of each rate and scale in each region of the spectrum, pooled over time in four ways."""
    from scipy import fft

    power = whisper_power(samples, tail=max(0, SHORTEST - len(samples))) @ _bands()
    levels = np.log(power + FLOOR * power.max() + 1e-20)
    # The padding keeps the clip's end from wrapping round to its start.
    hertz = fft.fftfreq(fft.next_fast_len(len(levels) + 16), WHISPER_HOP / SAMPLE_RATE)
    widths = np.maximum(2, 0.45 * np.abs(RATES))
    across_time = np.exp(-0.5 * ((hertz - RATES[:, None]) / widths[:, None]) ** 2).astype(np.float32)
    spectrum = fft.fft((levels - levels.mean()) @ _gabors(), len(hertz), axis=0)
    each = np.abs(fft.ifft(spectrum * across_time[:, :, None], axis=1)[:, : len(levels)])
    strength = sum(each[:, :, first::FILTERS_A_REGION] for first in range(FILTERS_A_REGION)) / FILTERS_A_REGION
    loudness = np.exp((levels.max(axis=1) - levels.max()) / 3)
    pooled = [np.mean(strength, 1), np.max(strength, 1), loudness @ strength / loudness.sum(), np.std(strength, 1)]
    return np.log(np.ravel(pooled) + 1e-3)


@cache
def _bands() -> np.ndarray:
    triangles, _ = mel_bands(BANDS, LOWEST_HZ)
    return (triangles / triangles.sum(axis=0)).astype(np.float32)


@cache
def _gabors() -> np.ndarray:
    """[bands, filters]: a complex wave under a bell, for each scale and place."""
    places = REGIONS * FILTERS_A_REGION
    distances = np.arange(BANDS)[:, None] - (np.arange(places) + 0.5) * BANDS / places
    gabors = [scale * np.exp(1j * (turn := 2 * np.pi * scale * distances) - 0.08 * turn**2) for scale in SCALES]
    return np.concatenate(gabors, axis=1).astype(np.complex64)
