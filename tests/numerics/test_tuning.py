"""Tuning the shipped encoder on labels, with a small part of the practice flock in every role."""

import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from buddybird.encoders.download import model_folder
from buddybird.encoders.features import ClipFeatures
from buddybird.encoders.heads import load_heads
from buddybird.engine.defaults import shipped_gate
from buddybird.fitting.fitted import load_fitted, save_fitted
from buddybird.manifests import read_examples
from buddybird.practice import COHORT, MANIFEST
from buddybird.training.tuning import tune
from judging.judge import Judge
from judging.shipped import shipped_judge
from judging.words import TaughtWord
from tests.numerics.homes import in_a_room, parrot, said

WORDS = ("pretty bird", "사랑해")


class Stopped(Exception):
    pass


@pytest.fixture(scope="module")
def flock():
    return read_examples(MANIFEST)


def few(flock, households):
    """Of each household, one recording of each of two words, their mimics, and one of each other sound."""
    chosen = {
        (each.household, each.kind, each.word * (each.kind in ("reference", "mimic"))): each
        for each in flock
        if each.household in households and (each.word in WORDS or each.kind not in ("reference", "mimic"))
    }
    return list(chosen.values())


def test_too_few_households_are_refused_before_any_training(flock, tmp_path):
    with pytest.raises(ValueError, match="half of the households"):
        tune(shipped_gate(), shipped_judge(), few(flock, ["f3", "m3"]), data="", checkpoint=tmp_path / "c", steps=1)


def test_tuning_resumes_and_gives_versions_that_bring_their_weights(flock, tmp_path, monkeypatch):
    cohort = list(islice((each for each in flock if each.household == COHORT), 8))
    john = {(each.kind, each.word): each for each in flock if each.household == "john"}
    practice = [*cohort, *john.values()]
    monkeypatch.setattr("judging.renditions.BIRDS", ())
    monkeypatch.setattr("judging.fitting.practice_examples", lambda: practice)
    monkeypatch.setattr("buddybird.training.tuning.read_examples", lambda _: practice)
    monkeypatch.setattr("gating.fitting.PRACTICE_STRIDE", 200)
    monkeypatch.setattr("buddybird.training.loop.SAVED_EVERY", 1)
    labelled, steps = few(flock, ["f3", "kristin", "ljspeech", "m3"]), []

    def run(stop_at):
        def progress(done, total):
            if total == 2:
                steps.append(done)
                if done == stop_at:
                    raise Stopped

        checkpoint = tmp_path / "checkpoint"
        return tune(
            shipped_gate(), shipped_judge(), labelled, data="", checkpoint=checkpoint, steps=2, progress=progress
        )

    with pytest.raises(Stopped):
        run(stop_at=1)
    gate, judge = run(stop_at=None)
    assert steps == [1, 2]
    before, after = shipped_judge().encoder, judge.encoder
    assert gate.embedder.encoder == after == replace(before, revision=after.revision) != before
    assert 0 < np.abs(load_heads(after).voices - load_heads(before).voices).max() < 0.1

    save_fitted(tmp_path / "judge.npz", judge.spec, judge.arrays)
    shutil.rmtree(model_folder(after.preset, after.revision))
    load_heads.cache_clear()
    stored = Judge(*load_fitted(tmp_path / "judge.npz"))
    words = [TaughtWord(word, {"": stored.encode_reference(said(word))}) for word in WORDS]
    clip = stored.encode_clip(ClipFeatures(in_a_room(parrot("사랑해"))))
    fits = stored.match(clip, words, stored.thresholds({}), named=False)
    assert max(fits, key=lambda each: each.checks["non_speech"].value).word == "사랑해"
