"""Simulated clips made from spoken words."""

from collections.abc import Sequence

import numpy as np

from buddybird.audio.decode import Samples
from buddybird.audio.level import with_peak
from buddybird.practice.calls import amid, call, jumbled
from buddybird.practice.parrots import SIMULATORS
from buddybird.practice.rooms import as_uploaded, echoed, hiss, mixed


def as_parrot(speech: Samples, rng: np.random.Generator) -> Samples:
    return list(SIMULATORS.values())[rng.integers(len(SIMULATORS))](speech, rng)


def as_recorded(speech: Samples, rng: np.random.Generator) -> Samples:
    """As an owner records a word: close to the phone, in a quiet room."""
    padded = np.pad(speech, 800)
    voice = mixed(padded, echoed(padded, rng), rng.uniform(0, 15))
    return with_peak(mixed(voice, hiss(len(voice), rng), rng.uniform(30, 50)), 0.7)


def simulated_mimic(speech: Samples, rng: np.random.Generator) -> Samples:
    word = as_parrot(speech, rng)
    if rng.random() < 0.25:
        word = amid(word, [call(rng) for _ in range(rng.integers(1, 3))], rng)
    return as_uploaded(word, rng)


def simulated_non_speech(speech: Sequence[Samples], rng: np.random.Generator) -> Samples:
    """A call, or babble in the voice of `speech`. Babble is by far the harder to tell from a word."""
    return as_uploaded(call(rng) if rng.random() < 0.3 else as_parrot(jumbled(speech, rng), rng), rng)
