"""The listening test with a real recogniser, from the command line and from the dashboard."""

import io
import re

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from buddybird.audio.decode import decode, to_wav
from buddybird.voices.assessment import recogniser
from buddybird.voices.assessment.error_rate import character_error_rate
from buddybird.voices.assessment.recogniser import Recogniser
from buddybird.voices.catalogue import record_hearings, register_bundle
from buddybird.voices.contract import Delivery
from buddybird.voices.mel import griffin_lim, mel_spectrogram
from buddybird.voices.models import Voice
from buddybird.voices.shipped import loaded, shipped_bundle, shipped_hearings
from buddybird.voices.text.phrases import PHRASES
from buddybird.voices.text.pronounce import pronounce
from evaluation.jobs.worker import JobWorker
from evaluation.models import Job
from evaluation.study.report import find_table

JOHN = "en_US-john-medium"
TEXTS = ["good morning", "what are you doing"]


@pytest.fixture(autouse=True)
def two_phrases(monkeypatch):
    monkeypatch.setitem(PHRASES, "en", TEXTS)


def john_says(text):
    return loaded(JOHN)[1].speak(pronounce(text, "en"), Delivery("john", "en-US"))


def test_speech_is_still_understood_through_the_mel_and_griffin_lim():
    vocoded = griffin_lim(mel_spectrogram(john_says("what are you doing")))
    assert Recogniser("whisper-tiny").transcribe([vocoded], "en")[0].lower().startswith("what are you doing")


@pytest.mark.parametrize("speaker", ["allison", "carlo"])
def test_our_shipped_voice_is_understood_in_english(speaker):
    said = ["what are you doing", "see you later", "good morning"]
    clips = [loaded("rad-mmm-small")[1].speak(pronounce(text, "en"), Delivery(speaker, "en-US")) for text in said]
    assert character_error_rate(said, Recogniser("whisper-tiny").transcribe(clips, "en"), "en") < 15


def test_what_a_short_window_makes_whisper_repeat_is_heard_again(monkeypatch):
    monkeypatch.setitem(recogniser.QUICK_WINDOW_SECONDS, "whisper-tiny", 6)
    clips, listener = [john_says(text) for text in ("hello", "good morning", "water")], Recogniser("whisper-tiny")
    assert any(map(recogniser.ECHO.search, listener._listen(clips, "en", 6)))
    assert not any(map(recogniser.ECHO.search, listener.transcribe(clips, "en")))


@pytest.mark.django_db(transaction=True)
def test_a_barely_trained_version_is_registered_and_not_offered(tmp_path, monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)
    rows = ["file,text,speaker,accent,split"]
    for number, (text, split) in enumerate([(TEXTS[0], "train"), (TEXTS[1], "train"), ("good morning you", "test")]):
        (tmp_path / f"{number}.wav").write_bytes(to_wav(john_says(text)))
        rows.append(f"{number}.wav,{text},john,en-US,{split}")
    (tmp_path / "corpus.csv").write_text("\n".join(rows))

    call_command("voices", "train", str(tmp_path / "corpus.csv"), "--steps", "1", "--recogniser", "whisper-tiny")

    voice = Voice.objects.get()
    assert voice.vocoded_cer < 25 < 60 < voice.held_out_cer
    assert not Voice.objects.offered().exists()


@pytest.mark.django_db(transaction=True)
def test_a_file_that_is_no_piper_voice_is_refused(tmp_path):
    (tmp_path / "voice.onnx").write_bytes(b"not a model")
    with pytest.raises(CommandError, match=r"voice\.onnx\.json cannot be read"):
        call_command("voices", "add-piper", str(tmp_path / "voice.onnx"))
    (tmp_path / "voice.onnx.json").write_text("{}")
    with pytest.raises(CommandError, match="is not a Piper voice"):
        call_command("voices", "add-piper", str(tmp_path / "voice.onnx"))


def test_the_dashboards_job_reports_with_samples_and_changes_no_offer(staff, client, monkeypatch):
    monkeypatch.setattr("evaluation.jobs.worker.PULSE_SECONDS", 3600)  # It would wait for this test's transaction.
    version = register_bundle(shipped_bundle(JOHN))
    record_hearings(version, shipped_hearings(JOHN))
    offers = list(Voice.objects.values())
    client.force_login(staff)

    form = {"versions": [version.id], "recogniser": "whisper-tiny"}
    address = client.post(reverse("admin:evaluation_job_start", args=["voices"]), form).url
    worker = JobWorker("test")
    while worker.run_chunk():
        pass

    (row,) = find_table(Job.objects.get().report, "voices")["rows"]
    assert row[1]["value"] < 15 and row[-1] == "1/1"
    (sample,) = re.findall(r'<audio[^>]* src="([^"]+)"', client.get(address).text)
    assert len(decode(io.BytesIO(client.get(sample).content))) > 8000
    assert list(Voice.objects.values()) == offers
    client.logout()
    assert client.get(sample).status_code == 302
