"""The clips' queue, which is their rows."""

from collections.abc import Collection
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from buddybird.celery import send_on_commit
from buddybird.common.leases import Status
from buddybird.common.outages import DATABASE_OUTAGES, once_database_is_back
from buddybird.households.models import Clip
from buddybird.pipeline.models import Heartbeat
from buddybird.prepared import prepared_select

WAKE_UP_SECONDS = 30
# More than one, because a busy worker may take a wake-up that an idle one needed.
WAKE_UPS_A_WORKER = 2
BATCH_CLIPS = 8
BATCH_SECONDS = 15  # Of audio. A new clip may have to wait for that much.


def wake_workers() -> None:
    send_on_commit("pipeline.judge_clips", expires=WAKE_UP_SECONDS)


def announce_new_clip() -> None:
    """Call it after the commit: a worker that goes on to a clip that is still waiting will then see this one too."""
    workers = max(len(Heartbeat.alive()), 1)
    if not _waiting_beyond(WAKE_UPS_A_WORKER * workers):
        wake_workers()


@prepared_select
def _waiting_beyond(count: int) -> QuerySet[Clip, str]:
    return Clip.objects.filter(status=Status.QUEUED).values_list("status", flat=True)[count : count + 1]


@prepared_select
def _next_in_line(count: int, *, priority: int, after: UUID) -> QuerySet[Clip]:
    waiting = Clip.objects.filter(status=Status.QUEUED, priority=priority, household_id__gt=after)
    return waiting.order_by("household_id", "created_at")[:count]


def judge_again(clips: QuerySet[Clip]) -> int:
    """Queue finished or failed clips behind all new ones. Each keeps its outcome until it has a new result."""
    finished = clips.filter(status__in=[Status.DONE, Status.FAILED]).exclude(audio="")
    count = finished.update(status=Status.QUEUED, priority=Clip.Priority.AGAIN, attempts=0)
    if count:
        wake_workers()
    return count


def end_leases_of(worker: str) -> None:
    """A worker that starts under an old name knows that its namesake is dead."""
    Clip.objects.filter(status=Status.RUNNING, claimed_by=worker).update(lease_until=timezone.now())


def _give_back_claims_of(worker: str) -> None:
    for clip in Clip.objects.filter(status=Status.RUNNING, claimed_by=worker, lease_until__gt=timezone.now()):
        clip.give_back()


def _may_join(clip: Clip, batch: list[Clip]) -> bool:
    """A clip that was tried before goes alone, so that one which kills its worker fails alone."""
    has_room = len(batch) < BATCH_CLIPS and sum(held.duration for held in batch) < BATCH_SECONDS
    first_tries = not clip.attempts and all(held.attempts == 1 for held in batch)
    return not batch or (has_room and first_tries and clip.priority == batch[0].priority)


class RoundRobin:
    """Takes one clip from each waiting household in turn, so that a flood delays only its own household.

    It walks the households by id, which is one step along an index however long the queue is.
    """

    def __init__(self, worker: str) -> None:
        self.worker = worker
        # Workers start at different places, so that they seldom reach for the same clip.
        self._last_served = dict.fromkeys(Clip.Priority.values, uuid4())

    def claim(self, skip: Collection[UUID] = ()) -> list[Clip]:
        batch: list[Clip] = []
        try:
            while (clip := self._next(skip)) and _may_join(clip, batch):
                self._last_served[clip.priority] = clip.household_id
                if clip.claim(worker=self.worker, lease=settings.CLIP_LEASE):
                    batch.append(clip)
        except DATABASE_OUTAGES:
            for clip in batch:
                once_database_is_back(clip.give_back)
            # One more claim may have been committed, and only its answer lost.
            once_database_is_back(lambda: _give_back_claims_of(self.worker))
            raise
        return batch

    def _next(self, skip: Collection[UUID]) -> Clip | None:
        for priority, last in self._last_served.items():
            for after in (last, UUID(int=0)):
                waiting = _next_in_line(len(skip) + 1, priority=priority, after=after)
                if clip := next((clip for clip in waiting if clip.id not in skip), None):
                    return clip
        return None
