"""Keeping each clip's item in step with its results, labels and consent."""

import math
from datetime import datetime
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from buddybird.engine.results import MATCH_SCORE
from buddybird.households.models import Clip, Household, Label, Outcome
from buddybird.ops.clock import believed_now
from buddybird.pipeline.models import Result
from buddybird.prepared import Update, prepared_select, prepared_update
from buddybird.review.models import QueueItem, Reason

State = QueueItem.State

# What teaches most comes first.
LANES = (Reason.DISPUTED, Reason.MAYBE, Reason.NEAR_THRESHOLD, Reason.SHADOW, Reason.RANDOM)
NEAR_SCORE = 0.1
NEAR_LOG_ODDS = 0.7


def reason_for(result: Result) -> Reason:
    if result.judgement and result.judgement.maybes:
        return Reason.MAYBE
    if result.judgement and abs(result.judgement.score - MATCH_SCORE) <= NEAR_SCORE:
        return Reason.NEAR_THRESHOLD
    if result.outcome != Outcome.MIMIC and result.gate and result.gate.score is not None:  # It overrules no match.
        gap = log_odds(result.gate.score) - log_odds(result.gate.point.values["parrot"])
        if abs(gap) <= NEAR_LOG_ODDS:
            return Reason.NEAR_THRESHOLD
    return Reason.RANDOM


def enqueue(*, clip_id: UUID, reason: Reason) -> None:
    """Give a home's clip an item, or move the one it has to a more urgent lane."""
    for household, research, submitted, label in _facts(clip=clip_id):
        state = State.LABELLED if label else State.WAITING if research or submitted else State.WITHHELD
        item = QueueItem(clip_id=clip_id, household_id=household, reason=reason, state=state)
        QueueItem.objects.bulk_create([item], ignore_conflicts=True)
    if reason != LANES[-1]:
        _move_up(reason, clip=clip_id, now=timezone.now())


@prepared_select
def _facts(*, clip: UUID) -> QuerySet[Clip, Any]:
    return (
        Clip.objects.from_homes().filter(id=clip).values_list("household", "household__research", "submitted", "label")
    )


@prepared_update
def _move_up(reason: Reason, *, clip: UUID, now: datetime) -> Update:
    less_urgent = LANES[LANES.index(reason) + 1 :]
    return QueueItem.objects.filter(clip=clip, reason__in=less_urgent), {"reason": reason, "queued_at": now}


def dispute(*, clip_id: UUID) -> None:
    """An owner who disputes a label is heard again."""
    enqueue(clip_id=clip_id, reason=Reason.DISPUTED)
    _open(QueueItem.objects.filter(clip=clip_id))


def end_dispute(*, clip_id: UUID) -> None:
    result = Result.objects.filter(clip=clip_id, state=Result.State.CURRENT).first()
    reason = reason_for(result) if result else Reason.RANDOM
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


def drop_stale() -> None:
    # Once one kind of clip has lost its audio, a draw among clips of that age would miss that kind.
    kept_for = min(settings.NOT_PARROT_AUDIO_KEPT, settings.CLIP_AUDIO_KEPT)
    old = Q(queued_at__lt=believed_now() - kept_for, drawn_at=None) & ~Q(reason=Reason.DISPUTED)
    QueueItem.objects.filter(old).delete()
    QueueItem.objects.filter(state__in=[State.WAITING, State.WITHHELD], clip__audio="").delete()


def _open(item: QuerySet[QueueItem]) -> None:
    audible = Clip.objects.audible_to_staff().filter(id__in=item.values("clip")).exists()
    item.update(state=State.WAITING if audible else State.WITHHELD)


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(probability / (1 - probability))
