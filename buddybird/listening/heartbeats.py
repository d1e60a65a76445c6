"""What listeners say of themselves, and noticing those that have stopped saying it."""

from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from buddybird.listening.models import OFFLINE_AFTER, Listener, ListenerState

WRITTEN_EVERY = timedelta(seconds=15)
STRIKES_TO_TROUBLE = 10


def note_heartbeat(*, listener: Listener, state: str, seconds: float, waiting: int = 0, can_play: bool = False) -> None:
    """It has been in that state for `seconds`, which tells of its time offline too, whatever its clock shows."""
    now = timezone.now()
    since = max(now - timedelta(seconds=seconds), listener.created_at)
    unbroken = state == listener.reported and listener.seen_at is not None and since <= listener.seen_at
    if unbroken and can_play == listener.can_play and listener.seen_at and now - listener.seen_at < WRITTEN_EVERY:
        return
    changes = {"reported": state, "seen_at": now, "waiting": waiting, "can_play": can_play}
    if not unbroken:
        changes["reported_since"] = since
    if state != ListenerState.SILENT:
        changes |= {"strikes": 0, "trouble_since": None}
    with transaction.atomic():
        if not Listener.objects.filter(id=listener.id, digest=listener.digest).update(**changes):
            return  # It has just been revoked.
        if state == ListenerState.LISTENING and not listener.spells.filter(ended_at__gte=since).update(ended_at=now):
            listener.spells.create(household_id=listener.household_id, began_at=since, ended_at=now)
    for name, value in changes.items():
        setattr(listener, name, value)


def note_trouble() -> None:
    """Called every 30 s. It counts its own calls and not the time, so that the server's downtime blames no listener."""
    now = timezone.now()
    offline = Q(reported=ListenerState.LISTENING, seen_at__lt=now - OFFLINE_AFTER)
    failing = Listener.objects.filter(offline | Q(reported=ListenerState.SILENT), trouble_since=None)
    if failing.update(strikes=F("strikes") + 1):
        failing.filter(strikes__gte=STRIKES_TO_TROUBLE).update(trouble_since=now)
