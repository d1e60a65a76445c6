import unicodedata

import numpy as np
import pytest

from buddybird.audio.decode import decode, to_wav
from buddybird.households.models import Reference
from buddybird.practice.demo import demo_references
from buddybird.teaching import words
from tests.sounds import as_file, tone


@pytest.mark.parametrize(
    ("first", "again"),
    [
        ("Hello", " hELLO "),
        ("안녕", unicodedata.normalize("NFD", "안녕")),
        ("pretty bird", "Pretty-bird!"),
        ("잘 자", "잘자"),
    ],
)
def test_another_spelling_is_the_same_word(api, first, again):
    assert api.post("/api/v1/words/", {"text": first}).status_code == 201

    response = api.post("/api/v1/words/", {"text": again})

    assert (response.status_code, response.json()["code"]) == (409, "word_exists")


def test_two_households_may_teach_one_word(client_for, outsider, word):
    assert client_for(outsider).post("/api/v1/words/", {"text": word.text}).status_code == 201


def test_words_are_limited(api, word, monkeypatch):
    monkeypatch.setattr(words, "MAX_WORDS", 1)

    assert api.post("/api/v1/words/", {"text": "more"}).json()["code"] == "too_many_words"


def add_reference(api, word, content):
    return api.post(f"/api/v1/words/{word.id}/references/", {"audio": as_file(content)})


def test_a_reference_is_listed_counted_and_played(api, word):
    reference = add_reference(api, word, tone()).json()

    path = f"/api/v1/words/{word.id}/"
    assert [listed["id"] for listed in api.get(path + "references/").json()["results"]] == [reference["id"]]
    assert api.get(path).json()["reference_count"] == 1
    assert api.get(f"{path}references/{reference['id']}/audio/").content == tone()


@pytest.mark.parametrize(
    ("content", "code"), [(tone(amplitude=0), "too_quiet"), (tone(20), "word_not_found")], ids=["silent", "long"]
)
def test_an_unusable_reference_is_refused_with_its_reason(api, word, content, code):
    response = add_reference(api, word, content)

    assert (response.status_code, response.json()["code"]) == (400, code)


def test_a_sixth_recording_is_refused_and_leaves_no_file(api, word, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    answers = [add_reference(api, word, tone()) for _ in range(6)]

    assert answers[-1].json()["code"] == "too_many_references"
    assert Reference.objects.count() == sum(path.is_file() for path in tmp_path.rglob("*")) == 5


def test_replacing_works_when_the_word_is_full_and_a_refusal_loses_nothing(
    files, api, word, django_capture_on_commit_callbacks
):
    old = [add_reference(api, word, tone()).json()["id"] for _ in range(5)]
    path = f"/api/v1/words/{word.id}/references/"

    with django_capture_on_commit_callbacks(execute=True):
        assert api.put(f"{path}{old[0]}/", {"audio": as_file(tone(amplitude=0))}).json()["code"] == "too_quiet"
        new = api.put(f"{path}{old[1]}/", {"audio": as_file(tone(hertz=880))}).json()

    ids = [listed["id"] for listed in api.get(path).json()["results"]]
    assert ids == [old[0], *old[2:], new["id"]]
    assert files() == {key.replace("-", "") for key in ids}
    assert api.get(new["audio_url"]).content == tone(hertz=880)


def test_a_doubtful_reference_is_kept_with_a_warning(api, word, live):
    same, *_, other = demo_references().values()
    overdriven = to_wav(np.clip(20 * decode(same[0]), -1, 1))

    def warnings(content):
        response = add_reference(api, word, content)
        assert response.status_code == 201
        return [warning["code"] for warning in response.json()["warnings"]]

    assert warnings(same[0].read_bytes()) == warnings(same[1].read_bytes()) == []
    assert warnings(other[0].read_bytes()) == ["unlike_others"]
    assert "clipped" in warnings(overdriven)


def test_a_words_language_can_change_but_not_its_text(api, word):
    refused = api.patch(f"/api/v1/words/{word.id}/", {"text": "other"}).json()
    changed = api.patch(f"/api/v1/words/{word.id}/", {"language": "ko-KR"}).json()

    assert refused["fields"]["text"][0]["code"] == "read_only"
    assert (changed["text"], changed["language"]) == ("안녕", "ko")
