"""Simulated sounds that are no word: a parrot's calls and babble, and a home's noises."""

from collections.abc import Sequence

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE, Samples
from buddybird.audio.level import with_peak
from buddybird.practice.parrots import harmonics
from buddybird.practice.rooms import band_limited, hiss, wander


def call(rng: np.random.Generator) -> Samples:
    """One to four screeches, squawks or whistles."""
    whistle = rng.random() < 0.3
    base = rng.uniform(1100, 3500) if whistle else np.exp(rng.uniform(np.log(350), np.log(2200)))
    orders = np.arange(1, int(7800 / base) + 2)
    formant = np.exp(-0.5 * ((orders * base - rng.uniform(1500, 4000)) / rng.uniform(600, 2000)) ** 2)
    strengths = 0.15 ** (orders - 1.0) if whistle else (formant + 0.03) * rng.uniform(0.3, 1, len(orders))
    notes = []
    for _ in range(rng.integers(1, 5)):
        length = int(rng.uniform(0.1, 0.45) * SAMPLE_RATE)
        arch = np.sin(np.linspace(0, np.pi, length)).clip(0)
        bend = rng.uniform(-0.1, 0.35) * arch + 0.08 * wander(length, rng.uniform(5, 40), rng)
        rasp = (0.003 if whistle else rng.uniform(0.005, 0.12)) * wander(length, rng.uniform(100, 900), rng)
        note = harmonics(base * np.exp(bend + rasp), strengths) * arch ** rng.uniform(0.2, 1)
        notes += [note * rng.uniform(0.5, 1), np.zeros(int(rng.uniform(0.02, 0.2) * SAMPLE_RATE))]
    return with_peak(np.concatenate(notes))


def tune(rng: np.random.Generator) -> np.ndarray:
    """Two to four notes, level or gliding: the octaves from the key at each sample, and NaN in the rests."""
    notes = []
    for _ in range(rng.integers(2, 5)):
        turns = rng.uniform(-0.45, 0.45) + rng.choice([0.02, 0.3]) * rng.standard_normal(3)
        notes += [np.interp(np.linspace(0, 2, int(rng.uniform(0.1, 0.28) * SAMPLE_RATE)), range(3), turns)]
        notes += [np.full(int(rng.uniform(0.02, 0.08) * SAMPLE_RATE), np.nan)]
    return np.concatenate(notes)


def whistled(octaves: np.ndarray, rng: np.random.Generator) -> Samples:
    """A `tune` in any key, by anyone: a person's whistle and a bird's sound the same."""
    pitch = rng.uniform(1100, 2600) * 2 ** (np.nan_to_num(octaves) + 0.015 * wander(len(octaves), 8, rng))
    sounding = np.convolve(np.isfinite(octaves), np.hanning(200) / 100, "same")
    return with_peak(harmonics(pitch, rng.uniform(0.01, 0.15) ** np.arange(3.0)) * sounding)


def amid(sound: Samples, calls: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """The sound with the first call before it and the second, if given, after; or the other way round."""
    gap = np.zeros(int(rng.uniform(0.03, 0.25) * SAMPLE_RATE), dtype=np.float32)
    first, *second = (with_peak(other, rng.uniform(0.4, 1.4)) for other in calls)
    parts = [first, gap, with_peak(sound), gap, *second]
    return with_peak(np.concatenate(parts if rng.random() < 0.5 else parts[::-1]))


def jumbled(words: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """Syllable-sized scraps of speech, some backwards: it sounds like talk and says nothing."""
    scraps = []
    for _ in range(rng.integers(3, 9)):
        word = words[int(rng.integers(len(words)))]
        length = min(len(word), int(rng.uniform(0.1, 0.3) * SAMPLE_RATE))
        scrap = word[rng.integers(len(word) - length + 1) :][:length]
        scraps.append(scrap[:: int(rng.choice([1, -1]))] * np.hanning(length) ** 0.25)
    return with_peak(np.concatenate(scraps))


def household_noise(rng: np.random.Generator) -> Samples:
    """A fan, a motor, knocks or a clatter."""
    length = int(rng.uniform(0.8, 2) * SAMPLE_RATE)
    kind = rng.integers(3)
    if kind == 0:
        return with_peak(hiss(length, rng) * np.exp(0.4 * wander(length, 3, rng)))
    if kind == 1:
        pitch = rng.uniform(50, 200) * np.exp(0.01 * wander(length, 2, rng))
        return with_peak(with_peak(harmonics(pitch, rng.random(30) / np.arange(1, 31))) + 0.4 * hiss(length, rng))
    strikes = np.zeros(length)
    for start in rng.integers(0, length * 3 // 4, rng.integers(2, 9)):
        strikes[start:] += rng.random() * np.exp(-np.arange(length - start) / rng.uniform(100, 900))
    centre = np.exp(rng.uniform(np.log(150), np.log(3500)))
    return with_peak(band_limited(strikes * rng.standard_normal(length), centre / 2, centre * 2))
