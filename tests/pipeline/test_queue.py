import pytest
from django.utils import timezone

from buddybird.common.leases import MAX_ATTEMPTS
from buddybird.households.models import Clip
from buddybird.pipeline.models import Heartbeat
from buddybird.pipeline.queue import RoundRobin, judge_again
from buddybird.pipeline.worker import requeue_overdue


def claim_all():
    return list(iter(RoundRobin("test").claim, None))


def test_a_flood_delays_only_its_own_household(make_clip, outsider):
    flood = [make_clip() for _ in range(5)]
    theirs = make_clip(bird=outsider.membership.household.birds.create(name="Mango"))

    order = claim_all()

    assert theirs in order[:2]
    assert [clip for clip in order if clip != theirs] == flood


def test_old_clips_wait_behind_new_ones(make_clip):
    old = make_clip(status="done")
    assert judge_again(Clip.objects.all()) == 1
    new = make_clip()

    assert claim_all() == [new, old]


def test_of_two_workers_one_gets_the_clip(make_clip, settings):
    make_clip()
    mine, yours = Clip.objects.get(), Clip.objects.get()

    assert mine.claim(worker="me", lease=settings.CLIP_LEASE)
    assert not yours.claim(worker="you", lease=settings.CLIP_LEASE)


def test_a_clip_that_kills_its_worker_each_time_fails_alone(make_clip):
    fatal, innocent = make_clip(), make_clip()

    for _ in range(MAX_ATTEMPTS):
        assert RoundRobin("doomed").claim() == fatal
        Clip.end_leases_of("doomed")
        requeue_overdue()

    fatal.refresh_from_db()
    assert (fatal.outcome, fatal.status) == ("failed", "failed")
    assert [(clip, clip.attempts) for clip in claim_all()] == [(innocent, 1)]


def test_the_sweep_leaves_a_lease_that_still_runs(make_clip):
    make_clip()
    claim_all()

    requeue_overdue()
    assert Clip.objects.get().status == "running"

    Clip.objects.update(lease_until=timezone.now())
    requeue_overdue()
    assert Clip.objects.get().status == "queued"


@pytest.mark.parametrize(("workers", "wake_ups"), [(0, 2), (1, 2), (3, 6)])
def test_a_backlog_wakes_every_worker_and_no_more(
    workers, wake_ups, make_clip, monkeypatch, django_capture_on_commit_callbacks
):
    messages = []
    monkeypatch.setattr("buddybird.celery.app.send_task", lambda name, *_, **__: messages.append(name))
    Heartbeat.objects.bulk_create(Heartbeat(f"worker {number}", timezone.now()) for number in range(workers))

    for _ in range(8):
        with django_capture_on_commit_callbacks(execute=True):
            make_clip()

    assert messages == ["pipeline.judge_clips"] * wake_ups


def test_an_upload_survives_a_broker_that_is_down(make_clip, monkeypatch, django_capture_on_commit_callbacks, caplog):
    def refuse(*args, **options):
        raise ConnectionRefusedError

    monkeypatch.setattr("buddybird.celery.app.send_task", refuse)
    with django_capture_on_commit_callbacks(execute=True):
        clip = make_clip()

    assert "broker" in caplog.text
    assert claim_all() == [clip]
