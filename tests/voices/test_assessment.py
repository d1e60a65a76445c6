import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from buddybird.voices.assessment.error_rate import character_error_rate, edit_distance
from buddybird.voices.assessment.hearing import Hearing
from buddybird.voices.assessment.recordings import Recorded, pack_recordings, unpack_recordings
from buddybird.voices.speaking import plan_references
from tests.voices.cast import vowel

WORDS = st.text("abc", max_size=6)


def by_definition(said, heard):
    if not said or not heard:
        return len(said + heard)
    swapped = by_definition(said[1:], heard[1:]) + (said[0] != heard[0])
    return min(swapped, by_definition(said[1:], heard) + 1, by_definition(said, heard[1:]) + 1)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(WORDS, WORDS)
def test_edit_distance_is_the_fewest_edits(said, heard):
    assert edit_distance(said, heard) == by_definition(said, heard)


def test_the_error_rate_counts_letters_and_not_how_they_are_written():
    assert character_error_rate(["Press five.", "café"], ["press 5", "Cafe!"], "en") == 0
    assert character_error_rate(["kitty", "hello"], ["city", ""], "en") == 70
    assert character_error_rate(["안녕하세요"], ["안녕 하세오."], "ko") == 20


@pytest.mark.parametrize(
    ("phrases", "held_out", "vocoded", "passes"),
    [(15, None, None, True), (16, None, None, False), (18, 19, 4, True), (5, 20, 4, False), (40, 45, 44, False)],
)
def test_passing_is_within_fifteen_points_of_recordings_that_are_themselves_clear(phrases, held_out, vocoded, passes):
    assert Hearing("ann", "en", "en-US", True, phrases, held_out, vocoded).passed is passes


def test_references_use_every_speaker_in_a_native_accent_before_another_pace():
    offers = [
        Hearing("june", "en", "fr-CA", False, 1.0),
        Hearing("june", "en", "en-US", False, 9.0),
        Hearing("ann", "en", "en-US", True, 5.0),
    ]
    planned = [(each.speaker, each.accent, each.pace) for *_, each in plan_references(offers, lambda _: "a")]
    assert planned[:3] == [("ann", "en-US", 1), ("june", "en-US", 1), ("ann", "en-US", 0.85)]
    assert len(set(planned)) == 6


def test_recordings_survive_storage():
    (back,) = unpack_recordings(pack_recordings([Recorded("아", "a", "민수", "ko", True, vowel(120))]))
    assert (back.text, back.speaker, back.held_out) == ("아", "민수", True)
    assert np.allclose(back.samples, vowel(120), atol=1e-3)
