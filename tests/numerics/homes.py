"""A simulated home, in a voice that the encoder was not trained on: one of espeak-ng's, from the practice flock."""

from functools import cache

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.audio.level import trim, with_peak
from buddybird.engine.folders import enrol_recordings
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.practice.rooms import echoed, hiss
from buddybird.practice.talkers import clear_bird

WORDS = ("안녕", "안녕하세요", "사랑해", "pretty bird")


@cache
def _flock():
    return read_examples(MANIFEST)


@cache
def said(word, take=0, speaker="f3"):
    """The first take is kept back for the bird to copy."""
    takes = [e for e in _flock() if (e.household, e.kind, e.word) == (speaker, "reference", word)]
    samples = takes[take].load()
    return with_peak(samples[trim(samples)], 0.5)


def parrot(word, seed=1):
    """One seed is one bird."""
    return 0.5 * clear_bird(said(word), np.random.default_rng(seed)).samples


def pause(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def in_a_room(*parts):
    rng = np.random.default_rng(2)
    sound = echoed(np.concatenate([pause(0.3), *parts, pause(0.4)]), rng)
    return 0.5 * sound + 0.003 * hiss(len(sound), rng)


def enrolled(engine, words=WORDS, confirmed=None, people=None):
    references = {word: {f"{word}/{take}": said(word, take) for take in (1, 2)} for word in words}
    return enrol_recordings(engine, references, confirmed or {}, people or {}, print)


def heard(verdict):
    return [match.word for match in verdict.matches]
