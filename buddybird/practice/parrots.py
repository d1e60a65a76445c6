"""Two simulators that turn a spoken word into a parrot-like one, by unrelated means. Neither is a real bird."""

from collections.abc import Callable

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import rms, sped_up, with_peak
from buddybird.practice.grains import HERTZ, STEP, spectra_of, spliced, synthesised, uneven_timing
from buddybird.practice.rooms import band_limited, wander


def spliced_parrot(speech: Samples, rng: np.random.Generator, factors: tuple[float, float] = (1.12, 1.6)) -> Samples:
    """Keeps the person's waveform: plays it faster, splices it back to a bird's timing, and roughens it."""
    factor = rng.uniform(*factors)
    faster = sped_up(speech, factor)
    voice = spliced(faster, uneven_timing(len(faster) // STEP + 1, factor * rng.uniform(0.75, 1.25), rng))
    seconds = np.arange(len(voice)) / SAMPLE_RATE
    voice = voice * (1 + rng.uniform(0, 0.6) * np.sin(2 * np.pi * rng.uniform(25, 140) * seconds))
    voice = np.tanh(with_peak(band_limited(voice, rng.uniform(300, 1000), 7500)) * rng.uniform(0.5, 5))
    return with_peak(band_limited(voice, 250, rng.uniform(3500, 7500)))


def syrinx_parrot(speech: Samples, rng: np.random.Generator) -> Samples:
    """Keeps only the word's blurred spectral outline, and sounds it with a bird's own source."""
    spectra = np.abs(spectra_of(speech)) + 1e-5
    spectra = spectra[uneven_timing(len(spectra), rng.uniform(0.75, 1.3), rng).round().astype(int)]
    cepstra = np.fft.irfft(np.log(spectra))
    detail = rng.integers(18, 36)
    cepstra[:, detail : 1 - detail] = 0
    # A short vocal tract raises the first formant more than the later ones.
    source_hertz = HERTZ / np.interp(HERTZ, [500, 2500], [rng.uniform(1.1, 1.7), rng.uniform(1.0, 1.4)])
    outline = np.exp([np.interp(source_hertz, HERTZ, row) for row in np.fft.rfft(cepstra).real])
    low_share = np.square(spectra[:, HERTZ < 2000]).sum(axis=1) / np.square(spectra).sum(axis=1)
    voicing = np.clip(2 * low_share - 0.6, 0, 1)[:, None] * rng.uniform(0.65, 1)

    length = (len(outline) - 1) * STEP
    pitch = np.exp(rng.uniform(np.log(200), np.log(750)) + rng.uniform(0.05, 0.25) * wander(length, 4, rng))
    pitch *= 1 + rng.uniform(0, 0.04) * wander(length, 150, rng)
    tone = harmonics(pitch, np.ones(int(7800 / pitch.min())))
    source = voicing * spectra_of(tone / rms(tone)) + (1 - voicing) * spectra_of(rng.standard_normal(length))
    ringing = 1 + rng.uniform(0, 5) * np.exp(-0.5 * ((HERTZ - rng.uniform(1500, 3800)) / 700) ** 2)
    voice = synthesised(source * outline * ringing)
    return with_peak(np.tanh(with_peak(band_limited(voice, rng.uniform(250, 900), 7500)) * rng.uniform(0.5, 3)))


SIMULATORS: dict[str, Callable[[Samples, np.random.Generator], Samples]] = {
    "spliced": spliced_parrot,
    "syrinx": syrinx_parrot,
}


def harmonics(pitch: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """A tone that follows `pitch` (Hz at each sample), without the partials that would alias."""
    phase = np.cumsum(pitch) / SAMPLE_RATE % 1 * 2 * np.pi
    orders = np.arange(1, len(strengths) + 1, dtype=np.float32)[:, None]
    partials = np.sin(orders * phase.astype(np.float32)) * (orders * pitch.astype(np.float32) < 7800)
    return strengths.astype(np.float32) @ partials
