"""A second request arrives, whole, just after the first has written its file. Every transaction really commits."""

import pytest
from django.core.files.storage import default_storage

from buddybird.accounts.erasure import erase_household
from buddybird.households.birds import change_bird
from buddybird.households.locks import Gone
from buddybird.households.models import Bird, ChangeCounter, Clip, Household, Reference, Word
from buddybird.labelling.feedback import give_feedback, mark_clip
from buddybird.labelling.labels import add_label
from buddybird.teaching.words import change_word
from tests.sounds import as_file, tone

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def meanwhile(files, monkeypatch):
    def arrange(interruption):
        save, pending = default_storage.save, [interruption]

        def save_then_interrupt(*args, **kwargs):
            name = save(*args, **kwargs)
            if pending:
                pending.pop()()
            return name

        monkeypatch.setattr(default_storage, "save", save_then_interrupt)

    return arrange


@pytest.fixture
def delete(api, household, bird, word):
    return {
        "bird": lambda: api.delete(f"/api/v1/birds/{bird.id}/"),
        "word": lambda: api.delete(f"/api/v1/words/{word.id}/"),
        "household": lambda: erase_household(household),
    }


@pytest.mark.parametrize(
    ("what", "answer"),
    [
        ("bird", (400, "invalid", ["bird"])),
        ("word", (400, "invalid", ["word"])),
        ("household", (403, "no_household", [])),
    ],
)
def test_a_clip_that_races_a_deletion_is_refused_and_leaves_no_audio(
    api, bird, word, meanwhile, delete, files, what, answer
):
    meanwhile(delete[what])

    response = api.post("/api/v1/clips/", {"bird": bird.id, "word": word.id, "audio": as_file(tone())})

    assert (response.status_code, response.json()["code"], list(response.json().get("fields", []))) == answer
    assert (Clip.objects.count(), files()) == (0, set())
    assert ChangeCounter.objects.count() == Household.objects.count()


@pytest.mark.parametrize(("what", "answer"), [("word", (404, "not_found")), ("household", (403, "no_household"))])
def test_so_is_a_reference(api, word, meanwhile, delete, files, what, answer):
    meanwhile(delete[what])

    response = api.post(f"/api/v1/words/{word.id}/references/", {"audio": as_file(tone())})

    assert (response.status_code, response.json()["code"]) == answer
    assert (Reference.objects.count(), files()) == (0, set())


def test_of_two_replacements_at_once_one_stands(api, word, make_reference, meanwhile, files):
    path, answers = f"/api/v1/words/{word.id}/references/{make_reference(word).id}/", []

    def replace():
        answers.append(api.put(path, {"audio": as_file(tone())}))

    meanwhile(replace)
    replace()

    assert [answer.status_code for answer in answers] == [200, 404]
    assert files() == {Reference.objects.get(id=answers[0].json()["id"]).id.hex}


def test_a_change_never_brings_back_what_was_just_deleted(api, owner, bird, word, judged, delete):
    clip = judged(scores={word: 0.7})
    delete["bird"](), delete["word"]()
    changes = [
        lambda: change_bird(bird=bird, name="Mango"),
        lambda: change_word(word=word, language="ko"),
        lambda: mark_clip(clip=clip, kept=True),
        lambda: give_feedback(clip=clip, user=owner, right=False),
        lambda: add_label(clip=clip, kind="noise"),
    ]

    for change in changes:
        with pytest.raises(Gone):
            change()

    assert [model.objects.count() for model in (Bird, Word, Clip)] == [0, 0, 0]
