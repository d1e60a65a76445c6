"""What each open stream has to be told. These functions block, so they run in a thread."""

import json
from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from time import monotonic
from typing import Any
from uuid import UUID

from django.db.models import OuterRef, Subquery
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.utils.encoders import JSONEncoder

from buddybird.api.paging import MAX_PAGE
from buddybird.common.refusal import Refusal
from buddybird.households.changes import changes_since
from buddybird.households.models import ChangeCounter, Clip, Household, LearningEvent, Membership
from buddybird.listening.models import Listener
from buddybird.recordings.models import UploadedRecording
from buddybird.recordings.progress import progress_of, with_progress

CLIP_FIELDS = ("id", "bird", "client_id", "captured_at", "outcome", "word", "word_text", "score", "start", "end")
RECORDINGS_SHOWN, MILESTONES_SHOWN = timedelta(days=7), timedelta(days=1)


@dataclass(eq=False)
class Follower:
    """One open stream."""

    member: Membership
    token: str  # Its digest.
    cursor: str
    unsent: deque[str] = field(default_factory=deque)
    ended: bool = False
    caught_up_to: int | None = None  # The household's change number.
    served_at: float = 0
    snapshots: dict[str, list[Any]] = field(default_factory=dict)

    def tell(self, event: str, data: object, cursor: str = "") -> None:
        line = json.dumps(data, cls=JSONEncoder, separators=(",", ":"))
        self.unsent.append((f"id: {cursor}\n" if cursor else "") + f"event: {event}\ndata: {line}\n\n")

    def end(self, code: str) -> None:
        self.tell("end", {"code": code})
        self.ended = True


def greet(follower: Follower) -> None:
    """Its first events. Raises Refusal for a bad cursor."""
    _tell_clips(follower, _clips_since(follower.member.household, follower.cursor))
    _tell_snapshots([follower])


def update(followers: Collection[Follower], *, snapshots: bool, seconds: float) -> None:
    """One query when nothing has happened. Those for whom `seconds` leaves no time come first at the next call."""
    deadline, clips_since = monotonic() + seconds, cache(_clips_since)  # A household's pages share a cursor.
    numbers = _change_numbers(followers)
    for follower in sorted(numbers, key=lambda each: each.served_at):
        if follower.caught_up_to == numbers[follower] or monotonic() > deadline:
            continue
        try:
            page = clips_since(follower.member.household, follower.cursor)
        except Refusal as refusal:
            follower.end(refusal.code)
            continue
        if page["results"] or page["deleted"]:
            _tell_clips(follower, page)
        follower.caught_up_to, follower.served_at = None if page["more"] else numbers[follower], monotonic()
    if snapshots:
        _tell_snapshots([follower for follower in numbers if not follower.ended])


def _change_numbers(followers: Collection[Follower]) -> dict[Follower, int]:
    """Of those who may still follow. The others are ended."""
    counter = ChangeCounter.objects.filter(household=OuterRef("user__membership__household")).values("value")
    tokens = AuthToken.objects.filter(
        digest__in={each.token for each in followers}, expiry__gt=timezone.now(), user__is_active=True
    )
    valid = {digest: rest for digest, *rest in tokens.values_list("digest", "user__membership", Subquery(counter))}
    numbers = {}
    for follower in followers:
        if follower.token not in valid:
            follower.end("authentication_failed")
        elif valid[follower.token][0] != follower.member.id:
            follower.end("no_household")
        else:
            numbers[follower] = valid[follower.token][1] or 0
    return numbers


def _clips_since(household: Household, cursor: str) -> dict[str, Any]:
    changes = changes_since(household=household, cursor=cursor, size=MAX_PAGE)
    clips = Clip.objects.filter(id__in=changes.changed).order_by("change").values(*CLIP_FIELDS)
    return {"results": list(clips), "deleted": changes.deleted, "cursor": changes.cursor, "more": changes.more}


def _tell_clips(follower: Follower, page: dict[str, Any]) -> None:
    follower.cursor = page["cursor"]
    follower.tell("clips", page, follower.cursor)


def _tell_snapshots(followers: Collection[Follower]) -> None:
    """These are short lists, which also change as time passes, so each is sent whole when it differs."""
    households = {follower.member.household_id for follower in followers}
    for event, rows_of in (("listeners", _listeners), ("recordings", _recordings), ("milestones", _milestones)):
        by_household = defaultdict(list)
        for household, row in rows_of(households):
            by_household[household].append(row)
        for follower in followers:
            if (rows := by_household[follower.member.household_id]) != follower.snapshots.get(event):
                follower.snapshots[event] = rows
                follower.tell(event, {"results": rows})


Rows = list[tuple[UUID, dict[str, Any]]]


def _listeners(households: set[UUID]) -> Rows:
    listeners = Listener.objects.filter(household__in=households).order_by("created_at", "id")
    return [(each.household_id, {"id": each.id, "name": each.name, "state": each.state}) for each in listeners]


def _recordings(households: set[UUID]) -> Rows:
    recent = UploadedRecording.objects.filter(
        household__in=households, created_at__gt=timezone.now() - RECORDINGS_SHOWN
    )
    shown = ((each, progress_of(each)) for each in with_progress(recent).order_by("-created_at", "id"))
    return [(each.household_id, {"id": each.id, "state": at.state, "progress": at.share}) for each, at in shown]


def _milestones(households: set[UUID]) -> Rows:
    since = timezone.now() - MILESTONES_SHOWN
    events = LearningEvent.objects.filter(household__in=households, news=True, created_at__gt=since)
    rows = events.order_by("-created_at", "id").values("household", "id", "kind", "bird", "word_text")
    return [(row["household"], {name: value for name, value in row.items() if name != "household"}) for row in rows]
