"""The real gate and judge, on simulated clips."""

import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.audio.level import trim, with_peak
from buddybird.pipeline.reference_folder import teach
from buddybird.practice.calls import call
from buddybird.practice.demo import demo_clips, demo_references
from buddybird.practice.parrots import syrinx_parrot
from buddybird.practice.rooms import as_uploaded, hiss, through_loudspeaker
from judging.words import TaughtWord, contains


@pytest.fixture(scope="module")
def spoken():
    return {word: [decode(path) for path in paths] for word, paths in demo_references().items()}


@pytest.fixture(scope="module")
def words(engine, spoken):
    """The first take of each word is kept back for the bird to copy."""
    return teach(engine.judge, {word: {"b": takes[1], "c": takes[2]} for word, takes in spoken.items()})


def parrot(speech):
    return syrinx_parrot(speech[trim(speech)], np.random.default_rng(1))


def uploaded(*parts):
    return as_uploaded(np.concatenate(parts), np.random.default_rng(2))


def heard(verdict):
    return [match.word for match in verdict.matches]


@pytest.mark.parametrize("clip", demo_clips(), ids=lambda clip: clip.path.name)
def test_demo_clips_get_their_outcomes_and_scores_agree(engine, words, clip):
    verdict = engine.assess(decode(clip.path), words, clip.word)
    assert verdict.outcome == clip.outcome
    assert all(0 <= match.score <= 1 and match.accepted == (match.score >= 0.5) for match in verdict.candidates)


def test_one_word_with_one_reference_is_enough(engine, spoken):
    alone = teach(engine.judge, {"사랑해": {"b": spoken["사랑해"][1]}})
    assert heard(engine.assess(uploaded(parrot(spoken["사랑해"][0])), alone)) == ["사랑해"]
    assert heard(engine.assess(uploaded(parrot(spoken["pretty bird"][0])), alone)) == []


def test_two_words_in_one_clip_both_count(engine, spoken, words):
    verdict = engine.assess(
        uploaded(parrot(spoken["pretty bird"][0]), np.zeros(4000), parrot(spoken["사랑해"][0])), words
    )
    first, second = sorted(verdict.matches, key=lambda match: match.start)
    assert (first.word, second.word) == ("pretty bird", "사랑해")
    assert first.end < second.start + 0.1


def test_a_longer_word_counts_for_the_shorter_but_not_the_reverse(engine, spoken, words):
    assert heard(engine.assess(uploaded(parrot(spoken["안녕하세요"][0])), words)) == ["안녕하세요", "안녕"]
    assert heard(engine.assess(uploaded(parrot(spoken["안녕"][0])), words)) == ["안녕"]


def test_half_a_word_among_calls_does_not_count(engine, spoken, words):
    whole = parrot(spoken["안녕하세요"][0])
    clip = uploaded(whole[: len(whole) // 2], call(np.random.default_rng(0)))
    assert engine.assess(clip, words, "안녕하세요").outcome == "no_mimic"


@pytest.mark.parametrize("background", [0, 0.05])
def test_the_stretch_is_in_seconds_of_the_original_clip(engine, spoken, words, background):
    word = parrot(spoken["pretty bird"][0])
    clip = np.pad(word, (7 * SAMPLE_RATE, 2 * SAMPLE_RATE))
    verdict = engine.assess(with_peak(clip + background * hiss(len(clip), np.random.default_rng(0))), words)
    assert heard(verdict) == ["pretty bird"]
    assert (verdict.best.start, verdict.best.end) == pytest.approx((7, 7 + len(word) / SAMPLE_RATE), abs=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_a_person_is_not_praised_beside_a_squawk_or_from_a_loudspeaker(engine, spoken, words, seed):
    rng, speech = np.random.default_rng(seed), spoken["pretty bird"][0]
    for voice in (with_peak(speech), through_loudspeaker(speech, rng)):
        for parts in ([voice], [call(rng), voice, call(rng)]):
            assert heard(engine.assess(as_uploaded(np.concatenate(parts), rng), words, "pretty bird")) == []


@pytest.mark.parametrize("samples", [np.full(SAMPLE_RATE, 0.5), np.eye(1, 1600)[0], np.tile([1, -1], 800)])
def test_degenerate_sounds_give_finite_scores_and_no_praise(engine, words, samples):
    clip = engine.hear(samples.astype(np.float32))
    matches = engine.judge.match(engine.judge.encode_clip(clip), words, engine.judge_thresholds, named=True)
    assert 0 <= engine.gate.score(clip) <= 1
    assert all(0 <= match.score < 0.5 for match in matches)


def test_trying_more_words_raises_the_bar(engine, words):
    clip = engine.judge.encode_clip(engine.hear(decode(demo_clips()[0].path)))

    def bar(count):
        vocabulary = [TaughtWord(f"word {number}", words[0].references) for number in range(count)]
        return (
            engine.judge.match(clip, vocabulary, engine.judge_thresholds, named=False)[0].checks["non_speech"].threshold
        )

    assert bar(1) < bar(6) < bar(20) < bar(100)


def test_a_recording_of_another_word_is_unlike_the_rest(engine, spoken, words):
    others = list(next(word for word in words if word.text == "사랑해").references.values())
    assert engine.judge.likeness(engine.judge.encode_reference(spoken["사랑해"][0]), others)
    assert not engine.judge.likeness(engine.judge.encode_reference(spoken["pretty bird"][0]), others)


@pytest.mark.parametrize(
    ("longer", "shorter", "expected"),
    [("안녕하세요", "안녕", True), ("Hello there", " hello", True), ("this", "hi", False), ("a.b", "a.b", False)],
)
def test_containment(longer, shorter, expected):
    assert contains(longer, shorter) == expected


def test_the_judge_command_goes_on_past_bad_files(engine, tmp_path):
    (tmp_path / "Pretty Bird").mkdir()
    (tmp_path / "Pretty Bird/notes.txt").write_text("not a recording")
    for path in demo_references()["pretty bird"]:
        (tmp_path / "Pretty Bird" / path.name).write_bytes(path.read_bytes())
    out, err = io.StringIO(), io.StringIO()
    options = ["--references", str(tmp_path), "--word", "pretty bird", "--encoder", "whisper-base", "--json"]
    with pytest.raises(CommandError, match="1 of 2"):
        call_command(
            "judge", *options, str(tmp_path / "missing.wav"), str(demo_clips()[0].path), stdout=out, stderr=err
        )
    missing, mimic = map(json.loads, out.getvalue().splitlines())
    assert "No such file" in missing["error"]
    assert (mimic["outcome"], mimic["word"]) == ("mimic", "Pretty Bird")
    assert "notes.txt" in err.getvalue()
