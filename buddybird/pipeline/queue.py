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

WAKE_UP_SECONDS = 30
# More than one, because a busy worker may take a wake-up that an idle one needed.
WAKE_UPS_A_WORKER = 2


def wake_workers() -> None:
    send_on_commit("pipeline.judge_clips", expires=WAKE_UP_SECONDS)


def announce_new_clip() -> None:
    """Call it after the commit: a worker that goes on to a clip that is still waiting will then see this one too."""
    enough = WAKE_UPS_A_WORKER * max(len(Heartbeat.alive()), 1)
    if not Clip.objects.filter(status=Status.QUEUED)[enough:].exists():
        wake_workers()


def judge_again(clips: QuerySet[Clip]) -> int:
    """Queue finished or failed clips behind all new ones. Each keeps its outcome until it has a new result."""
    finished = clips.filter(status__in=[Status.DONE, Status.FAILED]).exclude(audio="")
    count = finished.update(status=Status.QUEUED, priority=Clip.Priority.AGAIN, attempts=0)
    if count:
        wake_workers()
    return count


class RoundRobin:
    """Takes one clip from each waiting household in turn, so that a flood delays only its own household.

    It walks the households by id, which is one step along an index however long the queue is.
    """

    def __init__(self, worker: str) -> None:
        self.worker = worker
        # Workers start at different places, so that they seldom reach for the same clip.
        self._last_served = dict.fromkeys(Clip.Priority.values, uuid4())

    def claim(self, skip: Collection[UUID] = ()) -> Clip | None:
        try:
            while clip := self._next(skip):
                self._last_served[clip.priority] = clip.household_id
                if clip.claim(worker=self.worker, lease=settings.CLIP_LEASE):
                    return clip
        except DATABASE_OUTAGES:  # The claim may have been committed, and only its answer lost.
            once_database_is_back(self._give_back_claims)
            raise
        return None

    def _next(self, skip: Collection[UUID]) -> Clip | None:
        """One query when nothing waits, which is how every shift ends."""
        waiting = Clip.objects.filter(status=Status.QUEUED).exclude(id__in=skip)
        waiting = waiting.order_by("priority", "household_id", "created_at")
        first = waiting.first()
        if not first or first.household_id > (last := self._last_served[first.priority]):
            return first
        return waiting.filter(priority=first.priority, household_id__gt=last).first() or first

    def _give_back_claims(self) -> None:
        for clip in Clip.objects.filter(status=Status.RUNNING, claimed_by=self.worker, lease_until__gt=timezone.now()):
            clip.give_back()
