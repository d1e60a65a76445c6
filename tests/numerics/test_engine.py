"""The real gate and judge, on simulated scenes."""

from dataclasses import replace

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, decode
from buddybird.audio.level import sped_up, with_peak
from buddybird.engine.folders import enrol_recordings
from buddybird.engine.results import REASONS
from buddybird.practice.calls import call, tune, whistled
from buddybird.practice.demo import demo_clips, demo_references
from buddybird.practice.rooms import band_limited, through_loudspeaker
from judging.words import TaughtWord
from tests.numerics.homes import WORDS, enrolled, heard, in_a_room, parrot, pause, said

# A seed. This home's synthetic speaker is rather like a bird, so some birds' voices do not stand out from it.
CLEARLY_A_BIRD = 5


@pytest.fixture(scope="module")
def home(engine):
    return enrolled(engine)


def squawk(seed=0):
    return 0.5 * call(np.random.default_rng(seed))


def test_demo_clips_get_their_outcomes_and_scores_agree(engine):
    references = {word: {path.name: decode(path) for path in paths} for word, paths in demo_references().items()}
    demo = enrol_recordings(engine, references, {}, {}, pytest.fail)
    verdicts = [engine.assess(decode(clip.path), demo, clip.word) for clip in demo_clips()]
    assert [verdict.outcome for verdict in verdicts] == [clip.outcome for clip in demo_clips()]
    for verdict in verdicts:
        assert (verdict.reason in REASONS) == (verdict.outcome != "mimic")
        assert all(
            0 <= each.score <= 1 and (each.decision == "match") == (each.score >= 0.5) for each in verdict.utterances
        )


def test_one_word_with_one_reference_is_enough(engine):
    alone = engine.enrol([TaughtWord("사랑해", {"": engine.judge.encode_reference(said("사랑해", 1))})])
    assert heard(engine.assess(in_a_room(parrot("사랑해")), alone)) == ["사랑해"]
    assert heard(engine.assess(in_a_room(parrot("pretty bird")), alone)) == []


def test_each_utterance_is_a_match_in_its_own_place(engine, home):
    words = ["pretty bird", "사랑해", "pretty bird", "pretty bird"]
    parts = [part for word in words for part in (parrot(word, CLEARLY_A_BIRD), pause(0.25))]
    verdict = engine.assess(in_a_room(*parts), home)
    assert heard(verdict) == words
    edges = 0.3 + np.cumsum([0, *map(len, parts)])[:-1] / SAMPLE_RATE
    assert np.ravel([(match.start, match.end) for match in verdict.matches]) == pytest.approx(edges, abs=0.2)


@pytest.mark.parametrize("neighbour", [lambda: said("pretty bird"), lambda: said("buenos días"), squawk])
def test_what_lies_beside_a_word_leaves_its_verdict_alone(engine, home, neighbour):
    word = parrot("pretty bird")
    [alone] = engine.assess(in_a_room(word), home).matches
    [beside] = engine.assess(in_a_room(neighbour(), pause(0.3), word, pause(0.3), neighbour()), home).matches
    assert beside.score == pytest.approx(alone.score, abs=0.1)
    assert beside.start - alone.start == pytest.approx(len(neighbour()) / SAMPLE_RATE + 0.3, abs=0.1)


def test_a_word_on_the_seam_of_two_windows_is_found_once(engine, home):
    chatter = np.concatenate([squawk(seed) for seed in range(60)])[: 35 * SAMPLE_RATE]
    for lead in (0.0, 1.7):
        sound = in_a_room(
            chatter[int(lead * SAMPLE_RATE) :], pause(0.2), parrot("pretty bird"), pause(0.2), chatter[:64000]
        )
        verdict = engine.listen(np.array_split(sound, 9), home)
        assert (heard(verdict), verdict.maybes) == (["pretty bird"], ())
        assert verdict.best.start == pytest.approx(35.5 - lead, abs=0.2)


def test_a_longer_word_counts_for_the_shorter_but_not_the_reverse(engine, home):
    verdict = engine.assess(in_a_room(parrot("안녕하세요")), home)
    assert (verdict.best.word, sorted(heard(verdict))) == ("안녕하세요", ["안녕", "안녕하세요"])
    assert heard(engine.assess(in_a_room(parrot("안녕하세요")), home, "안녕")) == ["안녕"]
    assert heard(engine.assess(in_a_room(parrot("안녕")), home)) == ["안녕"]


def test_half_a_word_among_calls_does_not_count(engine, home):
    whole = parrot("안녕하세요")
    assert engine.assess(in_a_room(whole[: len(whole) // 2], squawk()), home, "안녕하세요").outcome == "no_mimic"


@pytest.mark.parametrize("seed", range(4))
def test_a_person_is_not_praised_beside_a_squawk_or_from_a_loudspeaker(engine, home, seed):
    speech = said("pretty bird")
    for voice in (speech, 0.5 * through_loudspeaker(speech, np.random.default_rng(seed))):
        for parts in ([voice], [squawk(seed), voice, squawk(seed + 9)]):
            assert heard(engine.assess(in_a_room(*parts), home, "pretty bird")) == []


def test_a_person_who_says_the_word_fails_on_the_voice_alone(engine, home):
    verdict = engine.assess(in_a_room(said("pretty bird")), home)
    assert (verdict.outcome, verdict.reason) == ("not_parrot", "person")
    assert [name for name, check in verdict.best.checks.items() if not check.passed] == ["parrot_voice"]


def test_a_word_in_a_doubtful_voice_is_a_maybe_whatever_the_gate_says(engine):
    unmoved = replace(engine, gate_thresholds=replace(engine.gate_thresholds, values={"parrot": 2, "voice": 2}))
    verdict = unmoved.assess(in_a_room(parrot("pretty bird")), enrolled(unmoved))
    assert (verdict.outcome, verdict.reason, verdict.matches) == ("maybe", "unsure_voice", ())


def this_bird(word):
    return in_a_room(with_peak(band_limited(sped_up(said(word), 1.5), 900, 5000), 0.5))


@pytest.fixture(scope="module")
def confirmed():
    return {word: {"": this_bird(word)} for word in ("안녕", "안녕하세요", "사랑해", "buenos días")}


def test_confirmed_clips_of_other_words_settle_a_doubtful_voice(engine, confirmed):
    unmoved = replace(engine, gate_thresholds=replace(engine.gate_thresholds, values={"parrot": 0, "voice": 2}))
    assert unmoved.assess(this_bird("pretty bird"), enrolled(unmoved)).reason == "unsure_voice"
    home = enrolled(unmoved, confirmed=confirmed)
    assert heard(unmoved.assess(this_bird("pretty bird"), home)) == ["pretty bird"]
    assert heard(unmoved.assess(in_a_room(said("pretty bird")), home)) == []


def test_a_confirmed_voice_is_a_parrots_even_where_the_gate_hears_none(engine, confirmed):
    unmoved = replace(engine, gate_thresholds=replace(engine.gate_thresholds, values={"parrot": 2, "voice": 2}))
    new, known = (enrolled(unmoved, ["사랑해"], confirmed=clips) for clips in ({}, confirmed))
    assert unmoved.assess(this_bird("pretty bird"), new).outcome == "not_parrot"
    assert unmoved.assess(this_bird("pretty bird"), known).outcome == "no_mimic"
    assert unmoved.assess(in_a_room(said("pretty bird")), known).outcome == "not_parrot"


@pytest.mark.parametrize("right_ones", [0, 1, 3])
@pytest.mark.parametrize("speaker", ["f3", "m3"])
def test_one_wrong_confirmation_gets_no_person_praised(engine, right_ones, speaker):
    person = in_a_room(said("pretty bird", 0, speaker))
    clips = {str(seed): in_a_room(parrot("pretty bird", seed)) for seed in range(right_ones)}
    assert heard(engine.assess(person, enrolled(engine, confirmed={"pretty bird": clips | {"wrong": person}}))) == []


@pytest.mark.parametrize("seed", range(3))
def test_a_whistled_tune_is_a_maybe_until_the_birds_whistle_is_known(engine, seed):
    notes = tune(np.random.default_rng(seed))

    def whistle(key, take):
        """The owner whistles low and purely, and the bird high."""
        return in_a_room(0.5 * whistled(notes + key + 0.01 * take, np.random.default_rng(3)))

    references = {"tune": {str(take): whistle(0, take) for take in range(3)}}
    new = enrol_recordings(engine, references, {}, {}, pytest.fail)
    known = enrol_recordings(
        engine, references, {"tune": {str(take): whistle(0.6, take) for take in range(3)}}, {}, print
    )
    owner, bird = whistle(0, 3), whistle(0.6, 3)
    for sound, enrolment in ((owner, new), (bird, new), (owner, known)):
        verdict = engine.assess(sound, enrolment)
        assert (verdict.outcome, verdict.reason) == ("maybe", "whistle")
    assert heard(engine.assess(bird, known)) == ["tune"]


@pytest.mark.parametrize("samples", [np.full(SAMPLE_RATE, 0.5), np.eye(1, 1600)[0], np.tile([1, -1], 800)])
def test_degenerate_sounds_give_finite_scores_and_no_praise(engine, home, samples):
    verdict = engine.assess(samples.astype(np.float32), home)
    assert 0 <= verdict.gate_score <= 1
    assert all(0 <= each.score < 0.5 for each in verdict.utterances)
    assert len(verdict.utterances) == len(home.words)


def test_trying_more_words_raises_the_bar(engine, home):
    clip = engine.judge.encode_clip(engine.features(parrot("안녕")))

    def bar(count):
        words = [TaughtWord(f"word {number}", home.words[0].references) for number in range(count)]
        return engine.judge.match(clip, words, engine.judge_thresholds, named=False)[0].checks["non_speech"].threshold

    assert bar(1) < bar(6) < bar(20) < bar(100)


def test_a_household_of_bird_like_voices_asks_more_of_a_voice(engine):
    def doubt(people, parrot):
        voice = engine.gate.encode_voice(said("안녕", 0, "m3"))
        others = [replace(engine.gate.encode_voice(said("사랑해")), parrot=people)]
        return engine.enrol([], others).voices.doubt_about(replace(voice, parrot=parrot))[0]

    nearly = engine.gate_thresholds.values["voice"] - 0.01
    assert (doubt(people=0.001, parrot=nearly), doubt(people=0.3, parrot=nearly)) == ("unsure_voice", "person")
    assert (doubt(people=0.001, parrot=0.98), doubt(people=0.5, parrot=0.98)) == ("", "person")


def test_one_wrong_answer_that_the_bird_was_a_person_does_not_silence_it(engine):
    def voice(word):
        return engine.gate.encode_voice(in_a_room(parrot(word, CLEARLY_A_BIRD)))

    people = [engine.gate.encode_voice(said(word)) for word in WORDS]
    home = engine.enrol([], [*people, voice("pretty bird")], [voice(word) for word in WORDS[:3]])
    assert home.voices.doubt_about(voice("pretty bird"))[0] == ""
