import logging
from collections.abc import Callable
from functools import cache, wraps
from typing import Any
from uuid import UUID

from celery import Task, signals

from buddybird.celery import app, send_on_commit
from buddybird.common.outages import OUTAGES
from buddybird.encoders.download import ModelError
from buddybird.enrolment.encodings import encode_ahead
from buddybird.households.models import Clip
from buddybird.pipeline.models import Heartbeat
from buddybird.pipeline.queue import wake_workers
from buddybird.pipeline.worker import ClipWorker, requeue_overdue
from buddybird.registry.loading import limit_threads, live_models

logger = logging.getLogger(__name__)

# Short, so that sweeps, new references and a request to stop all get their turn during a backlog.
SHIFT_SECONDS = 2

_worker_named = cache(ClipWorker)


def waits_out_outages(function: Callable[..., None]) -> Callable[..., None]:
    """The next sweep tries again, so an outage is worth one line of log and no traceback."""

    @wraps(function)
    def task(*args: Any) -> None:
        limit_threads()
        try:
            function(*args)
        except (*OUTAGES, ModelError) as error:
            logger.warning("%s has to wait: %s", function.__name__, error)

    return task


def _work_a_shift(task: Task) -> None:
    if _worker_named(task.request.hostname).work(SHIFT_SECONDS):
        wake_workers()


@app.task(name="pipeline.judge_clips", bind=True)
@waits_out_outages
def judge_clips(task: Task) -> None:
    _work_a_shift(task)


@app.task(name="pipeline.sweep", bind=True)
@waits_out_outages
def sweep(task: Task) -> None:
    """Requeue the clips of dead workers, and judge those whose wake-up was lost."""
    requeue_overdue()
    _work_a_shift(task)


@app.task(name="pipeline.encode_reference")
@waits_out_outages
def encode_reference(reference_id: str) -> None:
    """Ahead of need, so that the next clip does not wait for it."""
    if loaded := live_models():
        encode_ahead(UUID(reference_id), loaded)


@signals.worker_ready.connect
def resume(sender: Any, **_: Any) -> None:
    """Another worker may take the sweep, so this one loads its models here and not when an owner is waiting."""
    if "clips" in app.amqp.queues.consume_from:
        get_ready(sender.hostname)


@waits_out_outages
def get_ready(worker: str) -> None:
    Clip.end_leases_of(worker)
    Heartbeat.forgotten().delete()
    live_models()
    send_on_commit(sweep)
