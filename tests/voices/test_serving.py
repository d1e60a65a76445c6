"""Prompts and synthetic references through the API and the task, with the shipped voices."""

import io
import sys
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from buddybird.audio.decode import decode
from buddybird.celery import app
from buddybird.common.leases import MAX_ATTEMPTS, Status
from buddybird.common.outages import StorageOutage
from buddybird.households.models import Word
from buddybird.teaching import tasks
from buddybird.teaching.references import delete_reference
from buddybird.teaching.words import add_word, change_word
from buddybird.voices import catalogue, prompts
from buddybird.voices.assessment.hearing import Hearing
from buddybird.voices.catalogue import record_hearings
from buddybird.voices.models import Prompt, ReferenceOrder, Voice
from tests.voices.cast import median_hz


@pytest.fixture
def version(db, monkeypatch, replayed):
    monkeypatch.setattr(catalogue, "NAMES", ["en_US-john-medium"])
    replayed("john", lambda: catalogue.register_shipped_voices(print))
    return Voice.objects.get().version


@pytest.fixture
def speak(version, monkeypatch):
    """Call it to speak all that is queued, as a worker would."""
    monkeypatch.setattr(tasks, "SHIFT_SECONDS", 60)
    return tasks.speak


@pytest.fixture
def hello(household):
    return add_word(household=household, text="Hello")


@pytest.fixture
def ask(api, hello, version):
    return lambda word=hello, **fields: api.post(f"/api/v1/words/{word.id}/prompts/", fields, format="json")


def path_of(prompt):
    return f"/api/v1/words/{prompt['word']}/prompts/{prompt['id']}/"


def origins(word):
    return set(word.references.values_list("origin", flat=True))


def test_a_prompt_is_made_stored_and_played(api, ask, speak):
    asked = ask()
    path = path_of(asked.json())
    assert (asked.status_code, asked.json()["state"], api.get(path + "audio/").status_code) == (201, "pending", 404)

    speak()

    made, audio = api.get(path).json(), api.get(path + "audio/")
    assert (made["state"], made["synthetic"], made["pronunciation"], made["error"]) == ("ready", True, "həlˈoʊ", None)
    assert audio["Content-Type"] == "audio/wav"
    assert 0.7 < made["duration"] == len(decode(io.BytesIO(audio.content))) / 16_000 < 2
    again = ask()
    assert (again.status_code, again.json()["id"]) == (200, made["id"])


def test_pitch_and_pace_are_heard(api, ask, speak, household):
    phrase = add_word(household=household, text="Who is a pretty bird, my darling")
    paths = [path_of(ask(phrase, **fields).json()) for fields in ({}, {"pitch": 6}, {"pace": 0.5})]
    speak()
    plain, high, slow = (decode(io.BytesIO(api.get(path + "audio/").content)) for path in paths)

    # No two takes are alike, hence the margins.
    assert 12 * np.log2(median_hz(high) / median_hz(plain)) == pytest.approx(6, abs=2.5)
    assert len(np.trim_zeros(slow)) > 1.35 * len(np.trim_zeros(plain))


def test_an_owner_can_give_the_pronunciation(ask, word):
    english = Voice.objects.offered().filter(language="en").first()
    assert ask(word, voice=english.id, pronunciation="/ˈɑnjʌŋ/").json()["pronunciation"] == "ˈɑnjʌŋ"


@pytest.mark.parametrize(
    ("text", "fields", "code"),
    [
        ("안녕", {}, "no_voice"),
        ("🦜", {}, "nothing_to_say"),
        ("こんにちは", {}, "unspeakable"),
        ("7" * 100, {}, "too_long_to_say"),
        ("hi", {"pronunciation": "hai5"}, "not_ipa"),
        ("hi", {"pronunciation": "k͈a"}, "unlearned_sound"),
        ("hi", {"pace": "nan"}, "invalid"),
        ("hi", {"pitch": 40}, "invalid"),
    ],
)
def test_what_cannot_be_spoken_is_refused_at_once(ask, household, text, fields, code):
    answer = ask(add_word(household=household, text=text), **fields)
    assert (answer.status_code, answer.json()["code"]) == (400, code)
    assert not Prompt.objects.exists()


def test_only_a_voice_that_passed_is_offered(api, ask, version):
    record_hearings(version, [Hearing("june", "ko", "fr-CA", False, 60.0), Hearing("john", "ko", "en-US", False, 9.0)])

    assert [voice["speaker"] for voice in api.get("/api/v1/voices/?language=ko-KR").json()["results"]] == ["john"]
    assert list(ask(voice=Voice.objects.get(language="ko", speaker="june").id).json()["fields"]) == ["voice"]
    Voice.objects.filter(language="ko").update(withdrawn=True)
    assert api.get("/api/v1/voices/?language=ko").json()["results"] == []


def test_a_voice_is_listed_only_if_its_language_can_be_read(api, version, monkeypatch):
    record_hearings(version, [Hearing("john", language, "en-US", False, 9.0) for language in ("es", "de")])
    monkeypatch.setitem(sys.modules, "gruut_lang_es", None)

    assert [voice["language"] for voice in api.get("/api/v1/voices/").json()["results"]] == ["en"]


def test_many_words_delay_neither_another_households_word_nor_its_clips(
    household, outsider, speak, monkeypatch, django_capture_on_commit_callbacks
):
    sent = []
    monkeypatch.setattr(app, "send_task", lambda name, *_, **__: sent.append(name))
    monkeypatch.setattr(tasks, "SHIFT_SECONDS", 0)
    for number in range(30):
        with django_capture_on_commit_callbacks(execute=True):
            add_word(household=household, text=f"hello {number}")
    theirs = add_word(household=outsider.membership.household, text="hi")
    assert sent.count("pipeline.speak") == 1  # All that a clip's own message can find ahead of it.

    with django_capture_on_commit_callbacks(execute=True):
        speak()
    assert sent.count("pipeline.speak") == 2
    speak()

    assert origins(theirs) == {"synthetic"}
    assert ReferenceOrder.objects.filter(status=Status.QUEUED).count() == 29


def test_prompts_are_limited(ask, monkeypatch):
    monkeypatch.setattr(prompts, "MAX_PROMPTS", 2)
    assert [ask(pitch=pitch).json().get("code") for pitch in range(3)] == [None, None, "too_many_prompts"]


def test_an_outsider_reaches_no_prompt(ask, speak, hello, client_for, outsider):
    path, them = path_of(ask().json()), client_for(outsider)
    speak()
    listing = f"/api/v1/words/{hello.id}/prompts/"
    answers = [them.get(path), them.get(path + "audio/"), them.delete(path), them.get(listing), them.post(listing)]
    assert {answer.status_code for answer in answers} == {404}


def test_deleting_a_word_deletes_its_prompts_audio(api, ask, speak, hello, django_capture_on_commit_callbacks):
    ask()
    speak()
    name = Prompt.objects.get().audio.name
    assert default_storage.exists(name)
    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/v1/words/{hello.id}/")
    assert not default_storage.exists(name)


def test_a_dead_workers_prompt_is_made_again_and_one_that_always_kills_it_fails(api, ask, speak):
    paths = [path_of(ask(pitch=pitch).json()) for pitch in (0, 1)]
    Prompt.objects.filter(pitch=1).update(attempts=MAX_ATTEMPTS - 1)
    for prompt in Prompt.objects.all():
        prompt.claim(worker="dead", lease=timedelta(0))

    speak()

    assert [api.get(path).json()["state"] for path in paths] == ["ready", "failed"]


def test_an_outage_costs_no_attempt(ask, speak, monkeypatch):
    def unreachable(*_):
        raise StorageOutage

    ask()
    monkeypatch.setattr(prompts, "synthesiser_of", unreachable)
    speak()
    assert list(Prompt.objects.values_list("status", "attempts")) == [(Status.QUEUED, 0)]


def test_a_word_has_synthetic_references_only_while_it_has_no_recording(
    hello, speak, make_reference, django_capture_on_commit_callbacks
):
    speak()
    assert origins(hello) == {"synthetic"}
    assert len({reference.sha256 for reference in hello.references.all()}) == 3

    recording = make_reference(hello)
    speak()
    assert origins(hello) == {"recorded"}

    with django_capture_on_commit_callbacks(execute=True):
        delete_reference(reference=recording)
    speak()
    assert origins(hello) == {"synthetic"}


def test_a_recording_that_arrives_during_synthesis_wins(hello, speak, make_reference, monkeypatch):
    def interrupted(*arguments):
        if not origins(hello):
            make_reference(hello)
        return prompts.spoken(*arguments)

    monkeypatch.setattr(tasks, "spoken", interrupted)
    speak()
    assert origins(hello) == {"recorded"}


def test_a_clip_is_judged_before_anyone_has_recorded_its_word(hello, speak, make_clip, work, demo_mimic):
    clip = make_clip(demo_mimic.path, named_word=hello)
    work()
    clip.refresh_from_db()
    assert clip.outcome == "no_reference"

    speak()
    work()

    clip.refresh_from_db()
    assert (clip.outcome, clip.word) == ("no_mimic", hello)  # The bird says another word.


def test_a_word_waits_for_a_voice_in_its_language(household, speak, version):
    word = add_word(household=household, text="hallo", language="de", pronunciation="hˈalo")
    speak()
    assert (origins(word), ReferenceOrder.objects.get().error_code) == (set(), "no_voice")

    record_hearings(version, [Hearing("john", "de", "en-US", False, 9.0)])
    speak()
    assert origins(word) == {"synthetic"}


def test_a_word_changed_to_the_unspeakable_loses_its_old_sound(hello, speak):
    speak()
    change_word(word=hello, text="こんにちは")
    speak()
    assert (origins(hello), ReferenceOrder.objects.get().error_code) == (set(), "unspeakable")


@pytest.mark.parametrize(
    ("pronunciation", "speakers"), [("", {"john", "allison", "carlo", "ivrvoice", "june"}), ("ˈɨmi", {"john"})]
)
def test_references_come_from_every_speaker_that_can_say_the_word(
    household, speak, monkeypatch, pronunciation, speakers
):
    monkeypatch.setattr(catalogue, "NAMES", ["rad-mmm-small"])
    catalogue.register_shipped_voices(print)
    word = add_word(household=household, text="yummy", pronunciation=pronunciation)

    speak()

    sources = word.references.values_list("source", flat=True)
    assert {
        voice.speaker for voice in Voice.objects.all() for source in sources if source.endswith(str(voice))
    } == speakers


def test_preset_words_get_none(db):
    change_word(word=Word.objects.create(text="hello"), language="en")
    assert not ReferenceOrder.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_command_speaks_into_a_file(tmp_path):
    call_command("voices", "say", "Pretty bird", str(tmp_path / "out.wav"), "--speaker", "LJSpeech")
    assert len(decode(tmp_path / "out.wav")) > 12_000
    with pytest.raises(CommandError, match=r"Choose from allison, carlo, ivrvoice, john, june, ljspeech"):
        call_command("voices", "say", "hi", str(tmp_path / "out.wav"), "--speaker", "nobody")
