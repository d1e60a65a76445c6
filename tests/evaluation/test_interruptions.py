"""Restarts and cancellations in the middle of a long step."""

import os
import threading
import time

import pytest
from celery import signals

from evaluation import tasks
from evaluation.jobs import worker
from evaluation.jobs.queue import cancel_job, start_job
from evaluation.jobs.worker import JobWorker
from evaluation.models import Chunk


@pytest.fixture
def job(transactional_db, monkeypatch):
    """Planned, with one step to run, which a test fills in."""
    monkeypatch.setattr(worker, "PULSE_SECONDS", 0.01)
    monkeypatch.setattr(worker, "PATIENCE_SECONDS", 0.5)
    job = start_job(kind="import", title="long")
    JobWorker("planner").run_chunk()
    yield job
    worker.stopping.clear()


def step_does(monkeypatch, work):
    monkeypatch.setattr("evaluation.jobs.uploading.ImportWork.take_in", lambda _, progress: work(progress))


def until_stopped(progress):
    for _ in range(3000):
        progress(0, 1)
        time.sleep(0.01)


def test_clean_restarts_use_no_attempt(job, monkeypatch):
    step_does(monkeypatch, lambda progress: (signals.worker_shutting_down.send("here"), until_stopped(progress)))

    for _ in range(4):
        worker.stopping.clear()
        assert [JobWorker("here").run_chunk(), JobWorker("here").run_chunk()] == [True, False]

    job.refresh_from_db()
    assert job.is_open and Chunk.objects.values_list("status", "attempts").get(action="take_in") == ("queued", 0)


@pytest.mark.parametrize("is_stalled", [True, False])
def test_cancelling_frees_the_worker_even_from_a_stalled_download(job, monkeypatch, is_stalled):
    restarted = threading.Event()
    monkeypatch.setattr(os, "execv", lambda *_: restarted.set())
    step_does(
        monkeypatch,
        lambda progress: cancel_job(job) and (restarted.wait(30) if is_stalled else until_stopped(progress)) and None,
    )

    tasks.work.apply()

    assert restarted.is_set() == is_stalled
