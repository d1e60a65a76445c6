"""What confirmed mimics do to a word's templates."""

import numpy as np
import pytest

from judging.words import TaughtWord
from tests.numerics.homes import in_a_room, parrot, said

WORD = "pretty bird"


@pytest.fixture(scope="module")
def fit(engine):
    judge = engine.judge
    references = {"": judge.encode_reference(said(WORD))}

    def fit(sound, *confirmed):
        word = TaughtWord(WORD, references, {str(n): judge.encode_mimic(each) for n, each in enumerate(confirmed)})
        clip = judge.encode_clip(engine.features(in_a_room(sound)))
        return judge.match(clip, [word], engine.judge_thresholds, named=True)[0].checks["non_speech"].value

    return fit


def test_a_confirmed_mimic_lifts_its_word_and_not_the_birds_others(fit):
    gains = [fit(parrot(word), parrot(WORD)) - fit(parrot(word)) for word in (WORD, "사랑해", "buenos días")]
    assert gains[0] > 0.03 > 0.01 > max(gains[1:])


@pytest.mark.parametrize("wrong", [lambda: parrot("사랑해"), lambda: np.full(1600, 0.1, np.float32)])
def test_a_confirmation_that_is_nothing_like_the_word_changes_nothing(fit, wrong):
    assert fit(parrot("사랑해"), wrong()) == fit(parrot("사랑해"))
