"""References as people record them."""

import numpy as np
import pytest

from buddybird.audio.decode import SAMPLE_RATE, decode, to_wav
from buddybird.households.models import Reference
from buddybird.practice.demo import demo_references
from tests.sounds import as_file


@pytest.fixture
def word(household, demo_mimic):
    return household.words.create(text=demo_mimic.word)


@pytest.fixture
def path(word):
    return f"/api/v1/words/{word.id}/references/"


def joined(*sounds):
    """One recording of the files, a second apart, and the middle of each in it."""
    pause, parts, middles = np.zeros(SAMPLE_RATE, np.float32), [], []
    for samples in map(decode, sounds):
        middles.append((sum(map(len, parts)) + len(samples) / 2) / SAMPLE_RATE)
        parts += [samples, pause]
    return to_wav(np.concatenate(parts)), middles


def held(reference, middles):
    return [
        [at for at, middle in enumerate(middles) if take["start"] < middle < take["end"]] for take in reference["takes"]
    ]


def test_a_word_said_twice_is_two_takes_and_is_heard(api, path, word, make_clip, demo_mimic, work):
    audio, middles = joined(*demo_references()[word.text][:2])

    reference = api.post(path, {"audio": as_file(audio)}).json()
    clip = make_clip(demo_mimic.path)
    work()

    assert (held(reference, middles), reference["warnings"]) == ([[0], [1]], [])
    assert api.get(f"/api/v1/clips/{clip.id}/").json()["outcome"] == "mimic"


def test_another_recording_shows_which_stretch_is_the_word(api, path, word):
    first, second, *_ = demo_references()[word.text]
    audio, middles = joined(demo_references()["안녕하세요"][0], first)
    with_preamble = api.post(path, {"audio": as_file(audio)}).json()["id"]

    api.post(path, {"audio": as_file(second.read_bytes())})

    assert held(api.get(f"{path}{with_preamble}/").json(), middles) == [[1]]


def test_the_owners_correction_stays_and_serves_until_it_is_withdrawn(api, path, word, make_clip, demo_mimic, work):
    audio, middles = joined(demo_references()["안녕하세요"][0], demo_references()[word.text][0])
    one = f"{path}{api.post(path, {'audio': as_file(audio)}).json()['id']}/"

    def is_heard_with(middle):
        takes = [{"start": max(0, round(middle - 0.7, 2)), "end": round(middle + 0.7, 2)}]
        corrected = api.patch(one, {"takes": takes}, format="json").json()
        assert (corrected["takes"], corrected["corrected"]) == (takes, True)
        clip = make_clip(demo_mimic.path)
        work()
        return api.get(f"/api/v1/clips/{clip.id}/").json()["outcome"] == "mimic"

    assert [is_heard_with(middle) for middle in middles[::-1]] == [True, False]
    api.post(path, {"audio": as_file(demo_references()[word.text][1].read_bytes())})
    assert held(api.get(one).json(), middles) == [[0]]

    found = api.patch(one, {"takes": None}, format="json").json()
    assert (held(found, middles), found["corrected"]) == ([[1]], False)


def test_a_correction_that_cannot_serve_is_refused_and_changes_nothing(api, path, word, make_reference):
    audio, [middle] = joined(demo_references()[word.text][0])
    synthetic = make_reference(word, origin="synthetic")

    def code(reference_id, *stretches):
        takes = [{"start": start, "end": end} for start, end in stretches]
        return api.patch(f"{path}{reference_id}/", {"takes": takes}, format="json").json()["code"]

    assert code(synthetic.id, (0, 0.5)) == "not_recorded"
    stored = api.post(path, {"audio": as_file(audio)}).json()
    silent = (2 * middle + 0.2, 2 * middle + 0.9)
    wrong = [[(0.5, 0.2)], [(0, 60)], [(0, 0.6), (0.4, 0.9)], [silent]]
    assert [code(stored["id"], *stretches) for stretches in wrong] == ["bad_stretch"] * 4
    assert code(stored["id"]) == code(stored["id"], (-1, 1)) == "invalid"
    assert api.get(f"{path}{stored['id']}/").json()["takes"] == stored["takes"]


def test_takes_of_a_recording_that_was_stored_without_are_found_when_asked_for(api, path, word, make_reference):
    audio, middles = joined(*demo_references()[word.text][:2])
    make_reference(word, audio)
    assert Reference.objects.get().takes is None

    assert held(api.get(path).json()["results"][0], middles) == [[0], [1]]


def test_deleting_the_odd_one_out_clears_the_others_warning(api, path, word):
    sounds = demo_references()[word.text][0], demo_references()["사랑해"][0]
    _right, odd = (api.post(path, {"audio": as_file(sound.read_bytes())}).json() for sound in sounds)
    assert [warning["code"] for warning in odd["warnings"]] == ["unlike_others"]

    api.delete(f"{path}{odd['id']}/")

    assert [reference["warnings"] for reference in api.get(path).json()["results"]] == [[]]
