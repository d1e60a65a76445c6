"""Keeping each clip's item in step with its results, labels and consent."""

from datetime import datetime
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from buddybird.households.models import Clip, Household, Label
from buddybird.review.models import QueueItem, Reason

State = QueueItem.State

# What teaches most comes first.
LANES = (Reason.DISPUTED, Reason.MAYBE, Reason.NEAR_THRESHOLD, Reason.SHADOW, Reason.RANDOM)


def enqueue(*, clip_id: UUID, reason: Reason) -> None:
    """Give a home's clip an item, or move the one it has to a more urgent lane."""
    clip = Clip.objects.from_homes().filter(id=clip_id)
    for household, research, submitted, label in clip.values_list(
        "household", "household__research", "submitted", "label"
    ):
        state = State.LABELLED if label else State.WAITING if research or submitted else State.WITHHELD
        item = QueueItem(clip_id=clip_id, household_id=household, reason=reason, state=state)
        QueueItem.objects.bulk_create([item], ignore_conflicts=True)
    if less_urgent := LANES[LANES.index(reason) + 1 :]:
        QueueItem.objects.filter(clip=clip_id, reason__in=less_urgent).update(reason=reason, queued_at=timezone.now())


def dispute(*, clip_id: UUID) -> None:
    """An owner who disputes a label is heard again."""
    enqueue(clip_id=clip_id, reason=Reason.DISPUTED)
    _open(QueueItem.objects.filter(clip=clip_id))


def end_dispute(*, clip_id: UUID, reason: Reason) -> None:
    """`reason` is the lane that it goes back to."""
    if QueueItem.objects.filter(clip=clip_id, reason=Reason.DISPUTED).update(reason=reason):
        follow_labels(clip_id=clip_id)


def follow_labels(*, clip_id: UUID) -> None:
    item = QueueItem.objects.filter(clip=clip_id)
    if Label.objects.filter(clip=clip_id).standing().exists():
        item.update(state=State.LABELLED, holder=None, held_until=None)
    else:
        _open(item)


def follow_submission(*, clip_id: UUID) -> None:
    _open(QueueItem.objects.filter(clip=clip_id).exclude(state=State.LABELLED))


def follow_research(*, household: Household) -> None:
    items = QueueItem.objects.filter(household=household)
    # Excluding states, rather than naming one, keeps the database on the household's index.
    if household.research:
        items.exclude(state__in=[State.WAITING, State.LABELLED]).update(state=State.WAITING)
    else:
        waiting = items.exclude(state__in=[State.WITHHELD, State.LABELLED])
        waiting.filter(clip__submitted=False).update(state=State.WITHHELD)


def drop_stale(now: datetime) -> None:
    # Once one kind of clip has lost its audio, a draw among clips of that age would miss that kind.
    kept_for = min(settings.NOT_PARROT_AUDIO_KEPT, settings.CLIP_AUDIO_KEPT)
    old = Q(queued_at__lt=now - kept_for, drawn_at=None) & ~Q(reason=Reason.DISPUTED)
    QueueItem.objects.filter(old).delete()
    QueueItem.objects.filter(state__in=[State.WAITING, State.WITHHELD], clip__audio="").delete()


def _open(item: QuerySet[QueueItem]) -> None:
    audible = Clip.objects.audible_to_staff().filter(id__in=item.values("clip")).exists()
    item.update(state=State.WAITING if audible else State.WITHHELD)
