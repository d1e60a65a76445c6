"""Rooms in which each sound has a pitch of its own, so that a clip shows which it holds."""

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE


def room(seconds, level=-70, sounds=(), seed=0):
    """Hiss, and for each of `sounds` a tone from a start to an end at a level, in Hz if that is given."""
    time = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    samples = np.random.default_rng(seed).standard_normal(len(time)) * 10 ** (level / 20)
    for start, end, loudness, *hertz in sounds:
        wave = np.sqrt(2) * 10 ** (loudness / 20) * np.sin(2 * np.pi * (hertz or [2000])[0] * time)
        samples += wave * ((start <= time) & (time < end))
    return samples.astype(np.float32)


def beeps(*pitches, then=1.5):
    """One each 2 s, from 1.5 s."""
    sounds = [(1.5 + 2 * index, 2 + 2 * index, -25, hertz) for index, hertz in enumerate(pitches)]
    return room(2 * len(pitches) + then, sounds=sounds)


def pitch_of(samples):
    return int(round(np.abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE / len(samples), -2))
