"""The feed from which a phone keeps its copy of the household's clips."""

import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.models import ChangeCounter, Clip, DeletedClip, Household

DELETIONS_KEPT = timedelta(days=90)


@dataclass(frozen=True)
class Changes:
    changed: list[UUID]
    deleted: list[UUID]
    cursor: str
    more: bool


def bad_cursor() -> Refusal:
    return Refusal("bad_cursor", _("This cursor is not valid. Start again without one."))


def current_cursor(household: Household) -> str:
    """Read it before the clips, and no change falls between them and the feed."""
    prefix, counter = _numbering(household)
    return f"{prefix}-{counter.value}"


def _numbering(household: Household) -> tuple[str, ChangeCounter]:
    counter = ChangeCounter.objects.filter(household=household).first() or ChangeCounter()
    return household.id.hex[:8] + counter.epoch, counter


def changes_since(*, household: Household, cursor: str, size: int) -> Changes:
    """Up to `size` clips' ids. An empty cursor is the beginning."""
    # Read first: all changes up to it are committed, and a later one must wait for the next call.
    prefix, counter = _numbering(household)
    given = re.fullmatch(rf"{prefix}-([0-9]{{1,18}})(?:-([0-9]{{1,18}}))?", cursor or f"{prefix}-0-{counter.value}")
    if not given or int(given[1]) > counter.value:  # Another household's, or from before a backup was restored.
        raise bad_cursor()
    # A phone that began with no copy needs no deletion from before then, so its cursors also say when that was.
    began = int(given[2] or 0)
    if max(int(given[1]), began) < counter.forgotten:
        raise bad_cursor()

    span = {"change__gt": int(given[1]), "change__lte": counter.value}
    changed = household.clips.filter(**span).order_by("change").values_list("change", "id")[: size + 1]
    deleted = household.deleted_clips.filter(**span).order_by("change").values_list("change", "clip_id")[: size + 1]
    numbers = sorted(change for change, _id in [*changed, *deleted])
    reached = numbers[size - 1] if len(numbers) > size else counter.value
    return Changes(
        changed=[clip_id for change, clip_id in changed if change <= reached],
        deleted=[clip_id for change, clip_id in deleted if change <= reached],
        cursor=f"{prefix}-{reached}" + (f"-{began}" if began > reached else ""),
        more=len(numbers) > size,
    )


def announce(*, household_id: UUID, clip_ids: Collection[UUID]) -> None:
    """Put these clips in the feed again. Each gets a number of its own, since a page may end after any."""
    last = ChangeCounter.advance(household_id, by=len(clip_ids))
    Clip.objects.bulk_update([Clip(id=key, change=last - back) for back, key in enumerate(clip_ids)], ["change"])


def announce_deletions(*, household_id: UUID, clip_ids: Collection[UUID]) -> None:
    last = ChangeCounter.advance(household_id, by=len(clip_ids))
    DeletedClip.objects.bulk_create(
        DeletedClip(household_id=household_id, clip_id=key, change=last - back) for back, key in enumerate(clip_ids)
    )


def forget_old_deletions(now: datetime) -> None:
    """A phone that has not heard of one of them is told to start again."""
    old = DeletedClip.objects.filter(deleted_at__lt=now - DELETIONS_KEPT)
    for household_id, last in list(old.values_list("household").annotate(last=Max("change"))):
        with transaction.atomic():
            ChangeCounter.objects.filter(pk=household_id, forgotten__lt=last).update(forgotten=last)
            DeletedClip.objects.filter(household=household_id, change__lte=last).delete()


@transaction.atomic
def forget_cursors() -> None:
    """After a restore, which winds the counters back: their numbers will be given out again, to other changes."""
    homes = Household.objects.filter(kind=Household.Kind.HOME).values_list("id", flat=True)
    counters = (ChangeCounter(household_id=home) for home in homes)
    ChangeCounter.objects.bulk_create(counters, batch_size=1000, ignore_conflicts=True)
    ChangeCounter.objects.update(epoch=secrets.token_hex(4))
