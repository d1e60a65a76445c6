"""Handing clips to reviewers, and taking their labels."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.admin import count_up_to
from buddybird.common.refusal import Refusal
from buddybird.households.models import Clip, Label, User
from buddybird.labelling.labels import add_label, undo_label
from buddybird.review.listening import consented
from buddybird.review.models import QueueItem, Reason
from buddybird.review.queue import LANES, State

HELD_FOR = timedelta(minutes=5)
UNDO_WITHIN = timedelta(hours=1)
RANDOM_EVERY = 4
COUNTED = 10_000


def depth() -> dict[str, int]:
    """The waiting clips of each lane, and `withheld`: those that wait for consent."""
    waiting = QueueItem.objects.filter(state=State.WAITING)
    counts = {str(lane): count_up_to(waiting.filter(reason=lane), COUNTED) for lane in LANES}
    return counts | {"withheld": count_up_to(QueueItem.objects.filter(state=State.WITHHELD), COUNTED)}


def renew(*, reviewer: User) -> list[QueueItem]:
    """The items that the reviewer still holds, in the order of the lanes. Lapsed ones wait their turn again."""
    QueueItem.objects.filter(_free(), holder=reviewer).update(holder=None, held_until=None)
    held = (
        QueueItem.objects.filter(holder=reviewer).exclude(state__in=[State.WITHHELD, State.LABELLED]).filter(_audible())
    )
    held.update(held_until=timezone.now() + HELD_FOR)
    return sorted(held, key=lambda item: LANES.index(Reason(item.reason)))


def release(*, reviewer: User) -> None:
    QueueItem.objects.filter(holder=reviewer).update(holder=None, held_until=None)


def take(*, reviewer: User, turn: int) -> QueueItem | None:
    """Hold the next clip for this reviewer alone. Disputes aside, every fourth turn is a random draw."""
    for lane, items in _lanes(turn):
        while item := items.filter(_free(), _audible()).first():
            now = timezone.now()
            row = QueueItem.objects.filter(pk=item.pk, state=State.WAITING)
            taken = {"holder": reviewer, "held_until": now + HELD_FOR}
            if lane == Reason.RANDOM:
                taken |= {"reason": Reason.RANDOM, "drawn_at": item.drawn_at or now}
            if row.filter(_free()).update(**taken):
                if lane == Reason.RANDOM and not item.drawn_at:
                    _draw_labelled(Q(clip__lt=item.pk))
                return QueueItem.objects.filter(pk=item.pk).first()
    _draw_labelled(Q())
    return None


def label_clip(*, reviewer: User, clip: Clip, from_queue: bool = False, **label: Any) -> Label:
    """`label` is what `add_label` takes: a kind, and perhaps a word and a stretch."""
    if not (clip.audio and consented(clip)):
        raise Refusal("withheld", _("Staff may not hear this clip, so they cannot label it."))
    if from_queue and not _hold(reviewer, clip.id, state=State.WAITING):
        if not (earlier := _undoable(reviewer, None).filter(clip=clip).last()):
            raise Refusal("taken", _("Another reviewer has this clip, or has labelled it."))
        # After a lost answer the label comes again, or a correction does. Either takes the place of the first.
        if earlier.start == label.get("start"):
            _undo(reviewer, earlier)
    reason = QueueItem.objects.get(pk=clip.id).reason if from_queue else Reason.CHOSEN
    return add_label(clip=clip, reviewer=reviewer, queue_reason=reason, **label)


def undo_latest(*, reviewer: User, clip_id: UUID | None = None) -> Label:
    """Withdraw the reviewer's newest label of that clip, or else their newest from the queue."""
    if not (label := _undoable(reviewer, clip_id).last()):
        raise Refusal("nothing_to_undo", _("You have given no label here in the last hour that could be undone."))
    _undo(reviewer, label)
    return label


def _undoable(reviewer: User, clip_id: UUID | None) -> QuerySet[Label]:
    """Only what the screen can show: the clip on its own page, and in the queue a clip that it can hand back."""
    recent = Label.objects.filter(reviewer=reviewer, created_at__gte=timezone.now() - UNDO_WITHIN).standing()
    if clip_id:
        return recent.filter(clip=clip_id).order_by("id")
    item = QueueItem.objects.filter(Q(holder=reviewer) | _free(), _audible(), pk=OuterRef("clip"))
    later = Label.objects.filter(clip=OuterRef("clip"), id__gt=OuterRef("id")).standing()
    return recent.filter(Exists(item), ~Exists(later), queue_reason__in=LANES).order_by("id")


def _undo(reviewer: User, label: Label) -> None:
    # Held first, because undoing opens the item to others.
    held = label.queue_reason in LANES and _hold(reviewer, label.clip_id)
    undo_label(label=label, reviewer=reviewer)
    if held and _hold(reviewer, label.clip_id):  # An older label would keep it closed.
        QueueItem.objects.filter(pk=label.clip_id).update(state=State.WAITING)


def _lanes(turn: int) -> Iterator[tuple[Reason, QuerySet[QueueItem]]]:
    waiting = QueueItem.objects.filter(state=State.WAITING)
    yield Reason.DISPUTED, waiting.filter(reason=Reason.DISPUTED).order_by("queued_at")
    # A clip's id is random, so taking ids in order draws from all clips alike, whatever their lane.
    draws = [
        (Reason.RANDOM, waiting.filter(drawn_at__isnull=False).order_by("drawn_at")),
        (Reason.RANDOM, waiting.filter(drawn_at=None).order_by("pk")),
    ]
    telling = [(lane, waiting.filter(reason=lane).order_by("-queued_at")) for lane in LANES[1:-1]]
    yield from draws + telling if turn % RANDOM_EVERY == 0 else telling + draws


def _draw_labelled(passed: Q) -> None:
    """The draw counts the labelled clips that it passes. Leaving them out would leave out the hard ones."""
    QueueItem.objects.filter(passed, state=State.LABELLED, drawn_at=None).update(drawn_at=timezone.now())


def _hold(reviewer: User, clip_id: UUID, **conditions: str) -> bool:
    item = QueueItem.objects.filter(Q(holder=reviewer) | _free(), _audible(), pk=clip_id, **conditions)
    return bool(item.update(holder=reviewer, held_until=timezone.now() + HELD_FOR))


def _free() -> Q:
    return Q(held_until=None) | Q(held_until__lte=timezone.now())


def _audible() -> Exists:
    return Exists(Clip.objects.audible_to_staff().filter(id=OuterRef("pk")))
