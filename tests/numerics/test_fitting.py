"""Fitting on the practice flock, through MFCC, which costs next to nothing."""

import json
from dataclasses import replace

import numpy as np
import pytest

from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.fitting.examples import quietly
from buddybird.fitting.fitted import load_fitted, save_fitted
from buddybird.manifests import read_examples
from buddybird.practice import MANIFEST
from buddybird.practice.demo import WORDS
from gating.embedders import Embedder
from gating.fitting import check_fittable, gate_from
from gating.training import augmented_training
from judging.fitting import fit_encoded
from judging.judge import Judge
from judging.material import encode_examples
from judging.words import TaughtWord

CAPS = {"non_speech": 0.05, "wrong_word": 0.05}


@pytest.fixture(scope="module")
def flock():
    return read_examples(MANIFEST)


@pytest.fixture(scope="module")
def material(flock):
    encoder = replace(Encoder.named("mfcc"), slowed=True)
    return encoder, encode_examples(flock, encoder, quietly)


@pytest.mark.parametrize("scorer", ["dtw", "hmm"])
def test_a_fitted_judge_survives_storage_and_tells_words_apart(flock, material, scorer, tmp_path):
    encoder, encoded = material
    labelled = [item for item in encoded if item.household in ("john", "bryce")]
    practice = [item for item in encoded if item.household in ("cohort", "ljspeech", "m3")]
    fitted = fit_encoded(encoder, practice, labelled, data="two households", scorer=scorer)
    json.dumps(fitted.spec, allow_nan=False)
    save_fitted(tmp_path / "judge.npz", fitted.spec, fitted.arrays)
    judge = Judge(*load_fitted(tmp_path / "judge.npz"))
    thresholds, strict = judge.thresholds(CAPS), judge.thresholds({"non_speech": 0.001, "wrong_word": 0.001})
    assert all(strict.values[key] >= value for key, value in thresholds.values.items())
    assert not strict.proven
    # Twenty squawks prove nothing, so they must not loosen what the practice flock set.
    unlabelled = Judge(judge.spec, {name: array for name, array in judge.arrays.items() if "labelled/" not in name})
    floor = unlabelled.thresholds({"non_speech": 0.001, "wrong_word": 0.001})
    assert all(strict.values[key] >= value for key, value in floor.values.items())

    home = [example for example in flock if example.household == "kristin" and example.word in WORDS[1:]]
    references = [example for example in home if example.kind == "reference"]
    words = [
        TaughtWord(word, {str(i): judge.encode_reference(e.load()) for i, e in enumerate(references) if e.word == word})
        for word in WORDS[1:]
    ]
    right = []
    for mimic in (example for example in home if example.kind == "mimic"):
        matches = judge.match(judge.encode_clip(ClipFeatures(mimic.load())), words, thresholds, named=True)
        right.append(max(matches, key=lambda match: match.score).word == mimic.word)
    assert np.mean(right) > 0.6


def test_a_fitted_gate_holds_its_cap_on_held_out_people(flock):
    examples = [example for example in flock if example.kind != "reference"][::2]
    embedder = replace(Embedder.named("mfcc"), extended=True)
    gate = gate_from(embedder, examples, augmented_training(embedder, examples), data="practice")
    thresholds = gate.thresholds({"human": 0.02})
    assert not thresholds.proven
    for people in ("held_out/human", "held_out_scenes/human"):
        assert gate.arrays[people].max() < thresholds.values["parrot"] <= 1
    assert np.median(gate.arrays["held_out/mimic"]) > np.median(gate.arrays["held_out/human"])


def test_a_gate_cannot_be_fitted_without_people(flock):
    with pytest.raises(ValueError, match="people"):
        check_fittable([example for example in flock if example.kind != "human"])


def test_the_shipped_gate_calls_most_held_out_parrots_parrots(engine):
    held_out, threshold = engine.gate.arrays, engine.gate_thresholds.values["parrot"]
    assert (held_out["held_out/mimic"] >= threshold).mean() > 0.8
    assert (held_out["held_out/non_speech"] >= threshold).mean() > 0.7
