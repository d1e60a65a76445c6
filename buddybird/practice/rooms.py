"""What a simulated home does to a sound: echo, background, loudspeakers."""

import numpy as np
from scipy import fft, signal

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import rms, with_peak


def wander(length: int, hertz: float, rng: np.random.Generator) -> np.ndarray:
    """A random curve of about unit size that turns `hertz` times a second."""
    turns = rng.standard_normal(int(length * hertz / SAMPLE_RATE) + 2)
    return np.interp(np.linspace(0, len(turns) - 1, length), np.arange(len(turns)), turns)


def band_limited(samples: np.ndarray, low: float, high: float, order: int = 2) -> np.ndarray:
    return signal.sosfilt(signal.butter(order, [low, high], "bandpass", fs=SAMPLE_RATE, output="sos"), samples)


def hiss(length: int, rng: np.random.Generator) -> Samples:
    """Steady noise, somewhere between white and a rumble."""
    padded = fft.next_fast_len(length, real=True)  # A transform of most other lengths is ten times slower.
    spectrum = np.fft.rfft(rng.standard_normal(padded))
    hertz = np.fft.rfftfreq(padded, 1 / SAMPLE_RATE)
    colour = (hertz + 60) ** -rng.uniform(0.1, 1.1) * np.exp(
        0.5 * np.interp(hertz, np.geomspace(50, 8000, 9), rng.standard_normal(9))
    )
    return with_peak(np.fft.irfft(spectrum * colour, padded)[:length])


def echoed(samples: np.ndarray, rng: np.random.Generator) -> Samples:
    """In a room that rings for 0.15 to 0.6 s, near the microphone or across from it."""
    decay = np.linspace(0, -6.9, int(rng.uniform(0.15, 0.6) * SAMPLE_RATE))
    response = band_limited(rng.standard_normal(len(decay)), 100, rng.uniform(3000, 7500), 1) * np.exp(decay)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return with_peak(signal.fftconvolve(samples, response)[: len(samples)])


def through_loudspeaker(samples: np.ndarray, rng: np.random.Generator) -> Samples:
    """A phone's or a radio's: no bass, a resonance, some distortion."""
    played = band_limited(samples, rng.uniform(200, 800), rng.uniform(3200, 7500), int(rng.integers(2, 5)))
    centre = rng.uniform(900, 3200)
    played = played + rng.uniform(0, 2.5) * band_limited(played, centre * 0.8, centre * 1.25, 1)
    return with_peak(np.tanh(with_peak(played) * rng.uniform(0.5, 4)))


def mixed(samples: np.ndarray, other: np.ndarray, decibels_below: float) -> Samples:
    return with_peak(
        samples / rms(samples) + np.resize(other, len(samples)) / rms(other) * 10 ** (-decibels_below / 20)
    )


def as_uploaded(samples: np.ndarray, rng: np.random.Generator, background: np.ndarray | None = None) -> Samples:
    """As a phone by the cage cuts it: a little room before and after, over a background."""
    margins = (int(rng.uniform(0.05, 0.3) * SAMPLE_RATE), int(rng.uniform(0.1, 0.5) * SAMPLE_RATE))
    heard = echoed(np.pad(samples, margins), rng)
    clip = mixed(heard, hiss(len(heard), rng) if background is None else background, rng.uniform(8, 32))
    return with_peak(clip, rng.uniform(0.2, 0.9))
