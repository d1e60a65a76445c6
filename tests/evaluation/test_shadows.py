from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from buddybird.deployment.shadow import shadow_results, start_shadow
from buddybird.encoders.download import ModelError
from evaluation.models import ShadowClip
from evaluation.shadowing import run_shadow


def test_a_shadow_changes_nothing_and_a_promoter_reads_both_verdicts(
    taught, make_clip, demo_mimic, work, deaf, client, member
):
    make_clip(demo_mimic.path)
    work()
    start_shadow(deaf)
    mimic, tone = make_clip(demo_mimic.path), make_clip()
    work()

    run_shadow(60)
    run_shadow(60)

    mimic.refresh_from_db()
    assert sorted(shadow_results().values_list("disagrees", "clip")) == [(False, tone.id), (True, mimic.id)]
    assert mimic.outcome == "mimic" and not ShadowClip.objects.exists()
    client.force_login(member("Promoters"))
    address = reverse("admin:evaluation_livemodel_disagreement", args=[shadow_results().get(clip=mimic).pk])
    assert address in client.get(reverse("admin:evaluation_livemodel_changelist")).text
    page = client.get(address).text
    assert "Live: mimic" in page and "Candidate: no mimic" in page and "It did not sound like the word." in page
    assert str(deaf) in page and "<audio" not in page and str(mimic.id) not in page
    client.force_login(member("Researchers"))
    assert "<audio" not in client.get(address).text
    type(mimic.household).objects.update(research=True)
    assert "<audio" in client.get(address).text


def failing_with(monkeypatch, error):
    calls = []

    def detect(clip, loaded):
        calls.append(clip.id)
        raise error

    monkeypatch.setattr("buddybird.deployment.shadow.detect", detect)
    return calls


def test_a_candidate_that_kills_the_worker_gets_three_tries_at_three_clips(
    make_clip, work, deaf, monkeypatch, client, staff
):
    start_shadow(deaf)
    clips = [make_clip().id for _ in range(4)]
    work()
    calls = failing_with(monkeypatch, SystemExit)

    for _ in range(9):
        with pytest.raises(SystemExit):
            run_shadow(60)
        ShadowClip.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    run_shadow(60)

    assert calls == [clip for clip in clips[:3] for _ in range(3)]
    assert [("died" in error) for error in shadow_results().values_list("error", flat=True)] == [True] * 3
    client.force_login(staff)
    assert "The shadow has paused" in client.get(reverse("admin:evaluation_livemodel_changelist")).text


def test_a_shadow_waits_for_its_model_and_keeps_another_error(make_clip, work, deaf, monkeypatch):
    start_shadow(deaf)
    make_clip()
    work()
    failing_with(monkeypatch, ModelError("No network."))

    for _ in range(4):
        run_shadow(60)

    assert ShadowClip.objects.get().attempts == 0 and not shadow_results().exists()
    failing_with(monkeypatch, IndexError("Too short."))
    run_shadow(60)
    assert shadow_results().get().error == "Too short."
