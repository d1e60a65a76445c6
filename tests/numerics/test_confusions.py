"""What a household's other words tell about a word's fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from judging.confusions import confusions
from judging.decision import TRAINED_FUSION, USUAL_WORD
from judging.words import TaughtWord, competition
from tests.numerics.homes import in_a_room, parrot, said

WORD = "pretty bird"


@pytest.fixture(scope="module")
def fit_beside(engine):
    judge = engine.judge
    clip = judge.encode_clip(engine.features(in_a_room(parrot(WORD))))

    def fit_beside(others):
        words = [
            TaughtWord(text, {"": judge.encode_reference(each)})
            for text, each in {WORD: said(WORD, 1), **others}.items()
        ]
        return judge.match(clip, words, engine.judge_thresholds, named=True)[0].checks["non_speech"].value

    return fit_beside


def test_a_word_must_fit_better_beside_one_that_sounds_like_it(fit_beside):
    assert fit_beside({"pity bird": said(WORD, 2)}) < fit_beside({}) < fit_beside({"사랑해": said("사랑해")})


def test_a_phrase_that_holds_the_word_tells_nothing(fit_beside):
    assert fit_beside({f"{WORD} indeed": said(WORD, 2)}) == pytest.approx(fit_beside({}))


def test_references_that_disagree_are_told_from_those_that_agree(engine):
    def agreement(*takes):
        return confusions([[engine.judge.encode_reference(take).frames for take in takes]], engine.judge.space).item()

    beneath = said(WORD, 2) + np.resize(said("사랑해"), len(said(WORD, 2)))
    assert agreement(said(WORD, 1), beneath) < agreement(said(WORD, 1), said(WORD, 2)) < agreement(said(WORD, 1)) == 1


@given(st.integers(1, 30).flatmap(lambda words: arrays(float, (words, words), elements=st.floats(-2, 2))))
def test_no_vocabulary_moves_a_fit_far(fits):
    competes = competition(tuple(f"w{number:02}" for number in range(len(fits))))
    bonus = TRAINED_FUSION.bonus(np.full(len(fits), USUAL_WORD), fits, competes)
    assert np.abs(bonus).max() < 0.16
