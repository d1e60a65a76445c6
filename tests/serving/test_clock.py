"""The machine's clock steps back, or jumps forward."""

import time
from datetime import timedelta

import pytest
from celery.beat import Scheduler
from django.utils import timezone
from knox.models import AuthToken

from buddybird.celery import app
from buddybird.households.expiry import redate
from buddybird.households.models import Clip
from buddybird.ops.clock import believed_now
from buddybird.ops.tasks import tidy
from buddybird.pipeline.models import Heartbeat
from buddybird.pipeline.worker import requeue_overdue

pytestmark = pytest.mark.usefixtures("own_files")
HOUR, YEAR = timedelta(hours=1), timedelta(days=365)
STEP = timedelta(minutes=30)


@pytest.fixture
def move_clock(monkeypatch):
    def move(by):
        then = timezone.now() + by
        monkeypatch.setattr(timezone, "now", lambda: then)
        monkeypatch.setattr(app, "now", lambda: then)

    move(timedelta())
    return move


@pytest.fixture
def run_for(move_clock, db):
    """Gives how far the believed time then lags behind the clock."""

    def run(duration):
        for _ in range(duration // STEP):
            move_clock(STEP)
            believed = believed_now()
        return timezone.now() - believed

    return run


@pytest.mark.parametrize("step", [-HOUR, YEAR])
def test_periodic_work_keeps_its_pace(move_clock, monkeypatch, settings, step):
    scheduler, sent = Scheduler(app), []
    monkeypatch.setattr(scheduler, "apply_entry", lambda entry, producer: sent.append(entry.name))
    monkeypatch.setattr(Scheduler, "producer", None)
    scheduler.tick()

    move_clock(step)
    later = time.monotonic() + settings.SWEEP_SECONDS + 1
    monkeypatch.setattr(time, "monotonic", lambda: later)
    while not scheduler.tick():
        pass

    assert sent.count("sweep") == 1
    assert "tidy" not in sent


def test_a_dead_worker_is_noticed_after_a_step_back(client, make_clip, move_clock, settings):
    clip = make_clip()
    clip.claim(worker="dead", lease=settings.CLIP_LEASE)
    Heartbeat.objects.create(worker="dead", seen_at=timezone.now())
    assert (client.get("/healthz").status_code, list(Clip.overdue())) == (200, [])

    move_clock(-HOUR)
    requeue_overdue()

    assert client.get("/healthz").json() == {"status": "no_worker"}
    assert Clip.objects.get().status == "queued"


@pytest.fixture
def kept(api, make_clip):
    """Whether a clip's audio and a phone's token are still there."""
    make_clip()
    Clip.objects.update(status="done", outcome="not_parrot")
    redate(Clip.objects.all())
    tidy()
    return lambda: (bool(Clip.objects.get().audio), AuthToken.objects.exists())


def test_a_jump_that_is_put_right_within_a_day_deletes_nothing(kept, move_clock, run_for, api):
    move_clock(YEAR)
    tidy()
    run_for(23 * HOUR)
    tidy()
    move_clock(-YEAR)
    tidy()

    assert kept() == (True, True)
    assert api.get("/api/v1/birds/").status_code == 200


def test_a_jump_that_stands_for_a_day_is_believed(kept, move_clock, run_for):
    move_clock(YEAR)
    run_for(25 * HOUR)
    tidy()

    assert kept() == (False, False)


def test_each_jump_is_doubted_for_a_day_of_its_own(move_clock, run_for):
    assert run_for(HOUR) == timedelta()

    move_clock(YEAR)
    assert run_for(20 * HOUR) == YEAR + STEP
    move_clock(2 * YEAR)
    assert run_for(10 * HOUR) == 2 * YEAR + STEP
    assert run_for(15 * HOUR) == timedelta()
