"""Simulated talkers, who say a stretch of speech again in a voice of their own.

People go through the same machinery as birds, so that its artefacts tell the encoder nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import rms, sped_up, with_peak
from buddybird.encoders.voice_classes import VoiceClass
from buddybird.practice.grains import HERTZ, STEP, spectra_of, spliced, synthesised, uneven_timing
from buddybird.practice.rooms import band_limited, through_loudspeaker, wander

# In samples: 400 to 70 Hz.
SHORTEST_PERIOD, LONGEST_PERIOD = 40, 230


@dataclass(frozen=True)
class Rendition:
    """`source` gives the sample of the original for each STEP of this one."""

    samples: Samples
    source: np.ndarray
    voice: VoiceClass


def person(speech: Samples, rng: np.random.Generator) -> Rendition:
    """As recorded, or as another adult, a child or someone in baby talk; now and then from a loudspeaker."""
    if rng.random() < 0.55:
        speed = _between(0.88, 1.16, rng)
        said = sped_up(speech, speed)
        source = np.arange(len(said) // STEP + 1) * STEP * speed
    else:
        formants = _between(0.88, 1.18, rng)
        said, source = _revoiced(
            speech,
            rng,
            stretch=_between(0.8, 1.45, rng),
            formants=(formants, formants),
            pitch=formants * _between(0.8, 1.8, rng),
            hertz=_between(90, 420, rng) if rng.random() < 0.25 else None,
        )
    return Rendition(
        through_loudspeaker(said, rng) if rng.random() < 0.22 else with_peak(said), source, VoiceClass.PERSON
    )


def small_bird(speech: Samples, rng: np.random.Generator) -> Rendition:
    """A budgie's or a cockatiel's kind of voice: shrill, thin and slurred."""
    formants = _between(1.15, 1.95, rng)
    said, source = _revoiced(
        speech,
        rng,
        stretch=_between(0.65, 1.3, rng),
        formants=(formants * _between(0.92, 1.2, rng), formants * _between(0.92, 1.03, rng)),
        pitch=_between(1.5, 3.6, rng),
        hertz=_between(250, 850, rng) if rng.random() < 0.75 else None,
        roughness=rng.random(),
        contrast=_between(0.65, 1.3, rng),
        slur=rng.uniform(0, 3),
        mumble=rng.uniform(0, 3),
    )
    said = _coloured(said, rng, bass=_between(300, 1200, rng), treble=rng.uniform(-3, 7), holes=int(rng.random() < 0.3))
    return Rendition(_roughened(said, rng), source, VoiceClass.SMALL_BIRD)


def clear_bird(speech: Samples, rng: np.random.Generator) -> Rendition:
    """A parakeet's or a conure's kind: a small voice that is easy to follow."""
    formants = _between(1.25, 1.7, rng)
    said, source = _revoiced(
        speech,
        rng,
        stretch=_between(0.75, 1.3, rng),
        formants=(formants, formants * _between(0.8, 1, rng)),
        pitch=formants * _between(1, 1.3, rng),
        hertz=_between(200, 750, rng) if rng.random() < 0.5 else None,
        roughness=0.7 * rng.random(),
    )
    return Rendition(
        _roughened(band_limited(said, _between(300, 1000, rng), _between(3500, 7500, rng)), rng),
        source,
        VoiceClass.SMALL_BIRD,
    )


def large_bird(speech: Samples, rng: np.random.Generator) -> Rendition:
    """A grey's, an amazon's or a macaw's kind: a person's pitch and nearly their formants, but hollow and quick."""
    formants = _between(0.92, 1.25, rng)
    said, source = _revoiced(
        speech,
        rng,
        stretch=_between(0.6, 1.15, rng),
        formants=(formants * _between(0.95, 1.25, rng), formants * _between(0.9, 1.05, rng)),
        pitch=_between(0.7, 1.4, rng),
        hertz=_between(85, 300, rng) if rng.random() < 0.5 else None,
        roughness=rng.random(),
        contrast=_between(0.9, 1.6, rng),
        slur=rng.uniform(0, 1.5),
        mumble=max(0, rng.uniform(-1, 2)),
    )
    said = _coloured(said, rng, bass=_between(300, 900, rng), treble=rng.uniform(-2, 6), holes=int(rng.integers(1, 4)))
    return Rendition(_roughened(said, rng) if rng.random() < 0.5 else with_peak(said), source, VoiceClass.LARGE_BIRD)


def _revoiced(
    speech: Samples,
    rng: np.random.Generator,
    *,
    stretch: float,
    formants: tuple[float, float],
    pitch: float,
    hertz: float | None,
    roughness: float = 0.0,
    contrast: float = 1.0,
    slur: float = 0.0,
    mumble: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The speech's outline, its low and high formants moved, over its own voice at `pitch` or a buzz at `hertz`."""
    power = np.square(np.abs(spectra_of(speech)))
    timing = uneven_timing(len(power), stretch, rng)
    power = power[timing.round().astype(int)]
    cepstra = np.fft.irfft(0.5 * np.log(power + 1e-7 * power.max() + 1e-20))
    melody = _melody(cepstra) * rng.uniform(0.7, 1.4) if rng.random() < 0.7 else None
    detail = rng.integers(36 - round(16 * roughness), 42)
    cepstra[:, detail : 1 - detail] = 0
    outline = np.fft.rfft(cepstra).real
    wanted = _shifted(outline, np.interp(HERTZ, [500, 2500], formants))
    wanted = gaussian_filter1d(wanted, slur + 0.1, axis=0)
    peaks = wanted.max(axis=1, keepdims=True)
    wanted = peaks + contrast * (wanted - peaks)
    low_share = power[:, HERTZ < 2000].sum(axis=1) / (power.sum(axis=1) + 1e-20)
    voiced = np.clip(2 * low_share - 0.6, 0, 1)[:, None]
    # Loudness alone must not give a word away: it wanders, and soft and unvoiced sounds fade.
    softness = (peaks.max() - peaks).clip(max=3.5) / 3.5
    wanted += 0.22 * wander(len(wanted), 6 * STEP, rng)[:, None] - mumble * np.maximum(1 - voiced, softness**2)
    if hertz is None:
        source = spectra_of(spliced(sped_up(speech, pitch), timing / pitch))
        source = source * np.exp((wanted - _shifted(outline, pitch)).clip(max=4))
        breath = spectra_of(rng.standard_normal((len(timing) - 1) * STEP)) * np.exp(wanted)
        return synthesised(
            source + 0.8 * roughness**2 * breath * rms(np.abs(source)) / rms(np.abs(breath))
        ), timing * STEP
    voicing = voiced * (1 - 0.7 * roughness * rng.uniform(0.3, 1))
    length = (len(timing) - 1) * STEP
    buzz, breath = spectra_of(_buzz(length, hertz, melody, roughness, rng)), spectra_of(rng.standard_normal(length))
    return synthesised((voicing * buzz + (1.02 - voicing) * breath) * np.exp(wanted)), timing * STEP


def _shifted(outline: np.ndarray, factors: np.ndarray | float) -> np.ndarray:
    return outline[:, (np.arange(len(HERTZ)) / factors).round().astype(int).clip(max=len(HERTZ) - 1)]


def _melody(cepstra: np.ndarray) -> np.ndarray:
    """The logarithm of the pitch at each step, less its median. Birds copy a word's tune above all."""
    strengths = gaussian_filter1d(cepstra[:, SHORTEST_PERIOD:LONGEST_PERIOD].clip(0), 1.5, axis=0)
    pitch, sure = -np.log(strengths.argmax(axis=1) + SHORTEST_PERIOD), strengths.max(axis=1)
    pitch -= np.median(pitch[sure >= np.median(sure)])
    weights = np.where(np.abs(pitch) < 0.45, sure**3, 0) + 1e-12
    return gaussian_filter1d(pitch.clip(-0.45, 0.45) * weights, 2.5) / gaussian_filter1d(weights, 2.5)


def _buzz(
    length: int, hertz: float, copied: np.ndarray | None, roughness: float, rng: np.random.Generator
) -> np.ndarray:
    """Equal harmonics, summed in closed form. A rough one jitters, and doubles its period."""
    melody = rng.uniform(0.03, 0.22) * wander(length, rng.uniform(1, 5), rng)
    if copied is not None:
        melody = 0.25 * melody + np.interp(np.arange(length) / STEP, np.arange(len(copied)), copied)
    melody += max(0, rng.uniform(-0.06, 0.06)) * np.sin(
        2 * np.pi * rng.uniform(5, 14) * np.arange(length) / SAMPLE_RATE
    )
    pitch = hertz * np.exp(melody + 0.09 * roughness * rng.uniform(0.3, 1) * wander(length, rng.uniform(20, 300), rng))
    phase = np.pi * np.cumsum(pitch) / SAMPLE_RATE
    pulses = np.sin((2 * int(7900 / np.median(pitch)) + 1) * phase) / np.sin(phase) - 1
    pulses *= 1 + roughness * max(0, rng.uniform(-1, 0.8)) * np.cos(phase)
    return pulses / rms(pulses)


def _coloured(said: np.ndarray, rng: np.random.Generator, *, bass: float, treble: float, holes: int) -> np.ndarray:
    """Through a bird's short tract: nothing below `bass`, `treble` decibels more an octave, a resonance, and holes."""
    octaves = np.log2(HERTZ + 20)

    def bell(centre: float, width: float) -> np.ndarray:
        return np.exp(-0.5 * ((octaves - np.log2(centre)) / width) ** 2)

    decibels = treble * (octaves - 10) - rng.uniform(10, 36) * (np.log2(bass) - octaves).clip(0)
    decibels -= max(0, rng.uniform(-25, 30)) * (octaves - np.log2(_between(2800, 8000, rng))).clip(0)
    decibels += rng.uniform(0, 24) * bell(_between(1400, 3900, rng), rng.uniform(0.2, 0.8))
    for _ in range(holes):
        decibels -= rng.uniform(10, 30) * bell(_between(800, 6500, rng), rng.uniform(0.08, 0.25))
    return synthesised(spectra_of(said) * 10 ** (decibels / 20))


def _roughened(said: np.ndarray, rng: np.random.Generator) -> Samples:
    flutter = np.sin(2 * np.pi * _between(20, 250, rng) * np.arange(len(said)) / SAMPLE_RATE)
    return with_peak(np.tanh(with_peak(said * (1 + max(0, rng.uniform(-0.3, 0.8)) * flutter)) * _between(0.3, 4, rng)))


def _between(low: float, high: float, rng: np.random.Generator) -> float:
    """Evenly on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())
