from datetime import datetime, timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from buddybird.households.models import Clip, Household
from buddybird.labelling.labels import add_label
from buddybird.ops.tasks import tidy
from buddybird.pipeline.models import ClockReading
from buddybird.pipeline.queue import judge_again


@pytest.fixture
def days_later(monkeypatch, django_capture_on_commit_callbacks):
    """Moves the clock on, and lets the periodic task run as if the days had really passed."""

    def travel(days):
        then = timezone.now() + timedelta(days)
        monkeypatch.setattr(timezone, "now", lambda: then)
        ClockReading.objects.all().delete()
        with django_capture_on_commit_callbacks(execute=True):
            tidy()

    return travel


def days_kept(api, clip):
    expires_at = api.get(f"/api/v1/clips/{clip.id}/").json()["expires_at"]
    return expires_at and (datetime.fromisoformat(expires_at) - clip.created_at).days


def test_audio_goes_on_its_day_and_the_result_stays(files, api, judged, days_later):
    person, squawk = judged("not_parrot"), judged("no_mimic")
    assert [days_kept(api, person), days_kept(api, squawk)] == [30, 180]
    cursor = api.get("/api/v1/clips/changes/").json()["cursor"]

    days_later(29)
    assert len(files()) == 2
    days_later(2)
    assert files() == {squawk.id.hex}

    [shown] = api.get("/api/v1/clips/changes/", {"cursor": cursor}).json()["results"]
    assert (shown["id"], shown["outcome"], shown["audio_url"]) == (str(person.id), "not_parrot", None)
    assert api.patch(f"/api/v1/clips/{person.id}/", {"kept": True}).json()["code"] == "audio_expired"
    days_later(150)
    assert (files(), person.results.count()) == (set(), 1)


def test_what_expiry_spares(files, api, word, judged, make_clip, make_reference, days_later):
    api.patch("/api/v1/household/", {"research": True})
    kept, disputed, submitted, labelled, approved, unsure, requeued = (judged("not_parrot") for _ in range(7))
    api.patch(f"/api/v1/clips/{kept.id}/", {"kept": True})
    api.patch(f"/api/v1/clips/{submitted.id}/", {"submitted": True})
    api.post(f"/api/v1/clips/{disputed.id}/feedback/", {"right": False})
    api.post(f"/api/v1/clips/{approved.id}/feedback/", {"right": True})
    add_label(clip=labelled, kind="human")
    add_label(clip=unsure, kind="unsure")
    judge_again(Clip.objects.filter(id=requeued.id))
    imported = judged("not_parrot", bird=Household.objects.create(kind="imported").birds.create(name="A"))
    spared = [kept, disputed, submitted, labelled, requeued, imported, judged(scores={word: 0.6}), make_clip()]
    spared += [make_reference(word), judged("maybe")]

    days_later(400)

    assert files() == {recording.id.hex for recording in spared}


def test_a_clip_that_is_no_longer_spared_gets_a_days_grace(files, api, judged, days_later):
    api.patch("/api/v1/household/", {"research": True})
    labelled, disputed = judged("not_parrot"), judged("not_parrot")
    add_label(clip=labelled, kind="human")
    api.post(f"/api/v1/clips/{disputed.id}/feedback/", {"right": False})
    days_later(50)

    api.patch("/api/v1/household/", {"research": False})
    api.delete(f"/api/v1/clips/{disputed.id}/feedback/")

    days_later(0.9)
    assert len(files()) == 2
    days_later(0.2)
    assert not files()


def test_a_changed_period_reaches_stored_clips(files, api, judged, days_later, settings):
    clip = judged("not_parrot")

    settings.NOT_PARROT_AUDIO_KEPT = timedelta(60)
    days_later(31)
    assert (days_kept(api, clip), len(files())) == (60, 1)

    settings.NOT_PARROT_AUDIO_KEPT = timedelta(40)
    call_command("redate_audio")
    assert days_kept(api, clip) == 40
