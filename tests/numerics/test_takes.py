"""References as people record them."""

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.audio.segment import Segment
from buddybird.engine.takes import find_takes, sound_alike
from buddybird.practice.calls import call
from buddybird.practice.rooms import hiss
from tests.numerics.homes import pause, said


def recording(*parts):
    sound = np.concatenate([pause(0.5), *parts, pause(0.5)])
    return sound + 0.002 * hiss(len(sound), np.random.default_rng(0))


def holds(segment, start, word):
    return (segment.start, segment.end) == pytest.approx((start, start + len(word) / SAMPLE_RATE), abs=0.25)


@pytest.mark.parametrize("recordings", [1, 3])
def test_a_word_said_twice_is_two_takes(recordings):
    pairs = [(said("사랑해", take), said("사랑해", (take + 1) % 3)) for take in range(recordings)]
    for (one, other), takes in zip(pairs, find_takes([recording(a, pause(0.5), b) for a, b in pairs]), strict=True):
        first, second = takes.segments
        assert holds(first, 0.5, one)
        assert holds(second, 1 + len(one) / SAMPLE_RATE, other)


@pytest.mark.parametrize("gap", [0.05, 0.4])
def test_recordings_agree_on_the_word_past_their_preambles(gap):
    preambles = [pause(0), said("buenos días"), said("안녕하세요")]
    found = find_takes(
        [recording(before, pause(gap), said("pretty bird", take)) for take, before in enumerate(preambles)]
    )
    for take, (before, takes) in enumerate(zip(preambles, found, strict=True)):
        [segment] = takes.segments
        assert holds(segment, 0.5 + gap + len(before) / SAMPLE_RATE, said("pretty bird", take))
        assert takes.agrees


def test_a_rustle_and_a_bird_behind_are_left_out():
    rng = np.random.default_rng(1)
    sound = recording(0.2 * hiss(SAMPLE_RATE // 2, rng), pause(0.5), said("pretty bird"), pause(1))
    [takes] = find_takes([sound + 0.1 * np.resize(call(rng), len(sound))])
    [segment] = takes.segments
    assert holds(segment, 1.5, said("pretty bird"))


def test_noise_holds_no_word():
    assert find_takes([0.3 * hiss(2 * SAMPLE_RATE, np.random.default_rng(0))])[0].segments == ()


def test_the_odd_one_out_is_told():
    found = find_takes([recording(said("사랑해", 0)), recording(said("pretty bird")), recording(said("사랑해", 1))])
    assert [takes.agrees for takes in found] == [True, False, True]


def test_the_owners_mark_stands_and_guides_the_other_recordings():
    both = [recording(said("사랑해", take), pause(0.4), said("pretty bird", take)) for take in range(2)]
    mark = Segment(0.45, 0.55 + len(said("사랑해")) / SAMPLE_RATE)
    first, second = find_takes(both, {0: [mark]})
    assert first.segments == (mark,)
    assert holds(*second.segments, 0.5, said("사랑해", 1))


def test_a_strangers_take_sounds_alike_only_if_it_is_the_word_and_no_more():
    ours = said("pretty bird")
    assert sound_alike(said("pretty bird", 0, "m3"), ours)
    assert not any(sound_alike(said(word, 0, "m3"), ours) for word in ("안녕", "사랑해", "buenos días"))
    assert not sound_alike(np.concatenate([said("buenos días", 0, "m3"), said("pretty bird", 0, "m3")]), ours)
