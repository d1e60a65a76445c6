import logging
import os
import sys
from functools import cache
from typing import Any

from billiard import current_process
from celery import Task, signals

from buddybird.celery import app, send_on_commit
from buddybird.pipeline.tasks import SHIFT_SECONDS, waits_out_outages
from evaluation import erasure
from evaluation.jobs.checkpoints import drop_stale_checkpoints
from evaluation.jobs.queue import requeue_overdue, wake_workers
from evaluation.jobs.worker import JobWorker, stopping
from evaluation.models import Chunk, ShadowClip
from evaluation.shadowing import drop_stale_attempts, run_shadow

logger = logging.getLogger(__name__)


def _start_afresh() -> None:
    """Nothing else ends a call into a library that hangs, and frees the locks that it holds."""
    logger.warning("A step goes on though its job has ended, so this worker starts afresh.")
    if current_process().name != "MainProcess":
        os._exit(1)  # Celery's pool replaces it.
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@cache
def _worker_named(name: str) -> JobWorker:
    return JobWorker(name, abandon=_start_afresh)


@app.task(name="evaluation.work", bind=True)
@waits_out_outages
def work(task: Task) -> None:
    """One chunk, so that the queue's other tasks get their turn. The clock sends it too, as a sweep."""
    requeue_overdue()
    if _worker_named(task.request.hostname).run_chunk():
        wake_workers()
    drop_stale_checkpoints()


@app.task(name="evaluation.shadow", bind=True)
@waits_out_outages
def shadow(task: Task) -> None:
    if run_shadow(SHIFT_SECONDS, task.request.hostname or ""):
        send_on_commit(shadow, expires=30)


@app.task(name="evaluation.tidy")
@waits_out_outages
def tidy() -> None:
    erasure.tidy()
    drop_stale_attempts()


@signals.worker_ready.connect
def resume(sender: Any, **_: Any) -> None:
    if "evaluation" in app.amqp.queues.consume_from:
        for queued in (Chunk, ShadowClip):
            waits_out_outages(queued.end_leases_of)(sender.hostname)
        wake_workers()


@signals.worker_shutting_down.connect
def note_stopping(**_: Any) -> None:
    stopping.set()
