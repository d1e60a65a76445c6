from functools import cache
from typing import Any

from celery import Task, signals

from buddybird.celery import app
from buddybird.pipeline.tasks import waits_out_outages
from buddybird.recordings.cutting import RecordingWorker
from buddybird.recordings.erasure import finish_erasing
from buddybird.recordings.models import UploadedRecording

# Less than the clock's period, so that the worker's other tasks get their turn.
SHIFT_SECONDS = 4

_worker_named = cache(RecordingWorker)


@app.task(name="recordings.cut", bind=True)
@waits_out_outages
def cut(task: Task) -> None:
    finish_erasing(SHIFT_SECONDS)
    _worker_named(task.request.hostname).work(SHIFT_SECONDS)


@signals.worker_ready.connect
def resume(sender: Any, **_: Any) -> None:
    waits_out_outages(UploadedRecording.end_leases_of)(sender.hostname)
