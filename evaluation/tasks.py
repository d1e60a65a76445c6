from functools import cache
from typing import Any

from celery import Task, signals

from buddybird.celery import app, send_on_commit
from buddybird.deployment.shadow import run_shadow
from buddybird.pipeline.tasks import SHIFT_SECONDS, waits_out_outages
from evaluation import erasure
from evaluation.jobs.queue import requeue_overdue, wake_workers
from evaluation.jobs.worker import JobWorker
from evaluation.models import Chunk

_worker_named = cache(JobWorker)


@app.task(name="evaluation.work", bind=True)
@waits_out_outages
def work(task: Task) -> None:
    """One chunk, so that the queue's other tasks get their turn. The clock sends it too, as a sweep."""
    requeue_overdue()
    if _worker_named(task.request.hostname).run_chunk():
        wake_workers()


@app.task(name="evaluation.shadow")
@waits_out_outages
def shadow() -> None:
    if run_shadow(SHIFT_SECONDS):
        send_on_commit(shadow, expires=30)


@app.task(name="evaluation.tidy")
@waits_out_outages
def tidy() -> None:
    erasure.tidy()


@signals.worker_ready.connect
def resume(sender: Any, **_: Any) -> None:
    if "evaluation" in app.amqp.queues.consume_from:
        waits_out_outages(Chunk.end_leases_of)(sender.hostname)
        wake_workers()
