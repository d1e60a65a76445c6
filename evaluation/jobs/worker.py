"""Running one chunk, and each way in which that can end."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from buddybird.common.leases import ClaimLost
from buddybird.common.outages import DATABASE_OUTAGES, OUTAGES
from buddybird.common.refusal import Refusal
from buddybird.encoders.download import ModelError
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import pack_arrays
from buddybird.registry.loading import deployed_points
from evaluation.jobs.kinds import KINDS
from evaluation.jobs.queue import (
    PLAN,
    REPORT,
    begin_anew,
    claim_chunk,
    close_job,
    fail_job,
    wake_workers,
)
from evaluation.jobs.work import Step, Work
from evaluation.models import Chunk, Job

logger = logging.getLogger(__name__)

PULSE_SECONDS = 1.0
REPORT_SHARE = 0.03
# How long a step may go on once its job has ended, as a stalled download would for ever.
PATIENCE_SECONDS = 10.0

# Set when the process has been asked to stop.
stopping = threading.Event()


class JobWorker:
    """`abandon` is called from another thread, to get out of a step that is no longer wanted and does not stop."""

    def __init__(self, name: str, abandon: Callable[[], None] | None = None) -> None:
        self.name, self.abandon = name, abandon
        # Kept from chunk to chunk, with its dataset and its encoded references.
        self._work: Work | None = None

    def run_chunk(self) -> bool:
        """False if there was none to run, or an outage was in the way."""
        if stopping.is_set() or not (chunk := claim_chunk(self.name)):
            self._work = None
            return False
        try:
            with chunk.attempt(fail=fail_job, hopeless=(ValueError, Refusal, ModelError)):
                self._attempt(chunk)
        except OUTAGES as error:
            logger.warning("%s waits for the database or the storage: %s", chunk, error)
            return False
        return True

    def _attempt(self, chunk: Chunk) -> None:
        try:
            with _renewing_lease(chunk, self.abandon) as progress:
                self._run(chunk, progress)
        except (ClaimLost, *OUTAGES):
            raise
        except Exception:
            self._work = None
            if not chunk.while_claimed().exists() or chunk.job.size == _size(chunk.job):
                raise
            begin_anew(chunk.job)  # An erasure took recordings from under it.

    def _run(self, chunk: Chunk, progress: Progress) -> None:
        job = chunk.job
        Job.objects.filter(pk=job.pk, state=Job.State.WAITING).update(state=Job.State.RUNNING)
        if chunk.action == PLAN:
            live = deployed_points()
            job.live_gate, job.live_judge = live.get("gate"), live.get("judge")
            job.size, job.household_words = job.dataset.extent() if job.dataset else (None, None)
        elif job.size != _size(job):
            return begin_anew(job)
        if not self._work or (self._work.job.pk, self._work.job.size) != (job.pk, job.size) or chunk.action == PLAN:
            self._work = import_string(KINDS[job.kind].work)(job)
        work = self._work
        assert work
        work.job = job
        if chunk.action == PLAN:
            result: Any = list(work.plan())
        else:
            result = getattr(work, chunk.action)(progress=progress, **chunk.arguments)
        with transaction.atomic():
            # The job's row first, as in cancelling, so that the two cannot deadlock.
            Job.objects.select_for_update().only("id").get(pk=job.pk)
            chunk.finish()
            _keep(chunk, result)


def _keep(chunk: Chunk, result: Any) -> None:
    job = chunk.job
    if job.size != _size(job):
        # Chunks count clips by position, so after an erasure they no longer fit together. Features are kept.
        begin_anew(job)
    elif chunk.action == PLAN:
        last, weight = max((step.stage for step in result), default=0), sum(step.weight for step in result)
        steps = [*result, Step(last + 1, REPORT, REPORT_SHARE * weight or 1)]
        Chunk.objects.bulk_create(Chunk(job=job, **vars(step)) for step in steps)
        job.started_at = timezone.now()
        job.save(update_fields=["size", "household_words", "live_gate", "live_judge", "started_at"])
        wake_workers(len(steps))
    elif chunk.action == REPORT:
        close_job(job, Job.State.DONE, report=result, findings=job.findings)
    else:
        Chunk.objects.filter(pk=chunk.pk).update(progress=1, output=pack_arrays(result or {}))


def _size(job: Job) -> int | None:
    return job.dataset.items.held().count() if job.dataset else None


@contextmanager
def _renewing_lease(chunk: Chunk, abandon: Callable[[], None] | None) -> Iterator[Progress]:
    """A thread renews the lease and shows the progress, since a download or a fit may report none for minutes."""
    stop, lost, share = threading.Event(), threading.Event(), 0.0

    def pulse() -> None:
        while not lost.is_set() and not stop.wait(PULSE_SECONDS):
            with suppress(*DATABASE_OUTAGES):
                if stopping.is_set():
                    chunk.give_back()  # The process will be killed before a long step ends, through no fault of its.
                if not chunk.while_claimed().update(progress=share, lease_until=timezone.now() + settings.CLIP_LEASE):
                    lost.set()
            connection.close_if_unusable_or_obsolete()
        connection.close()
        if abandon and not stop.wait(PATIENCE_SECONDS) and not stopping.is_set():
            abandon()

    def progress(done: int, total: int) -> None:
        nonlocal share
        if lost.is_set():
            raise ClaimLost
        share = max(share, min(done / total, 0.95))

    thread = threading.Thread(target=pulse, daemon=True)
    thread.start()
    try:
        yield progress
    finally:
        stop.set()
        thread.join()
