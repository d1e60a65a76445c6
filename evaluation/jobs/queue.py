"""Starting and stopping jobs, and the queue of their chunks, which is their rows."""

from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from buddybird.common.leases import Status
from buddybird.households.models import User
from evaluation.models import Chunk, Dataset, Job

PLAN, REPORT = "plan", "report"
MOST_WAKE_UPS = 16


@transaction.atomic
def start_job(*, kind: str, title: str, dataset: Dataset | None = None, by: User | None = None, **fields: Any) -> Job:
    job = Job.objects.create(kind=kind, title=title[:300], dataset=dataset, created_by=by, **fields)
    begin_anew(job)
    return job


@transaction.atomic
def start_job_once(*, kind: str, params: dict[str, Any], by: User, **fields: Any) -> Job:
    """A second click gives the job that the first has started."""
    User.objects.select_for_update(no_key=True).get(pk=by.pk)
    alike = Job.objects.filter(kind=kind, created_by=by, state__in=Job.OPEN, **fields)
    under_way = next((job for job in alike if job.params == params), None)
    return under_way or start_job(kind=kind, params=params, by=by, **fields)


def begin_anew(job: Job) -> None:
    """Planning is itself a chunk, since it may download a model."""
    with transaction.atomic():
        if Job.objects.filter(pk=job.pk, state__in=Job.OPEN).update(size=None, started_at=None):
            job.chunks.all().delete()
            job.chunks.create(stage=0, action=PLAN)
            wake_workers()


@transaction.atomic
def close_job(job: Job, state: str, **fields: Any) -> bool:
    """False if it was closed already. A worker that is still on it stops at its next step."""
    closed = Job.objects.filter(pk=job.pk, state__in=Job.OPEN).update(state=state, finished_at=timezone.now(), **fields)
    job.chunks.all().delete()
    return bool(closed)


def cancel_job(job: Job) -> bool:
    return close_job(job, Job.State.CANCELLED)


def wake_workers(count: int = 1) -> None:
    from buddybird.celery import send_on_commit  # Celery is slow to import, and most commands need none.

    for _ in range(min(count, MOST_WAKE_UPS)):
        send_on_commit("evaluation.work", expires=60)


def claim_chunk(worker: str) -> Chunk | None:
    """Promotions first, then the oldest job."""
    earlier = Chunk.objects.filter(job=OuterRef("job"), stage__lt=OuterRef("stage")).exclude(status=Status.DONE)
    ready = Chunk.objects.filter(~Exists(earlier), status=Status.QUEUED).order_by("-job__urgent", "job_id", "id")
    while chunk := ready.first():
        if chunk.claim(worker=worker, lease=settings.CLIP_LEASE):
            return chunk
    return None


def fail_job(chunk: Chunk, error: Exception) -> None:
    if chunk.while_claimed().exists():
        close_job(chunk.job, Job.State.FAILED, error=str(error))


def requeue_overdue() -> None:
    Chunk.requeue_overdue(fail=fail_job)
