"""Adding, pairing and revoking listeners."""

import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Bird, Membership
from buddybird.listening.models import Listener, ListenerState

MAX_LISTENERS = 50
PAIRING_LIFETIME = timedelta(hours=1)  # The phone may first have to be told to trust the certificate.


def add_listener(*, member: Membership, name: str, bird: Bird | None = None) -> tuple[Listener, str]:
    """The listener, and the code that pairs a device with it. A name that is taken gets a number."""
    code = secrets.token_urlsafe(16)
    with lock_household(member.household_id):
        require(member, bird)
        listeners = Listener.objects.filter(household=member.household_id)
        listeners.filter(pairing_ends_at__lt=timezone.now(), seen_at=None).delete()
        if listeners.count() >= MAX_LISTENERS:
            message = _("A household can have up to %d listeners. Remove one first.")
            raise Refusal("too_many_listeners", message % MAX_LISTENERS)
        taken = set(listeners.values_list("name", flat=True))
        names = [name, *(f"{name[:96]} {number}" for number in range(2, len(taken) + 2))]
        free = next(each for each in names if each not in taken)
        fields = {"household_id": member.household_id, "name": free, "bird": bird}
        return Listener.objects.create(**fields, **_unpaired(member, code)), code


def pair_again(*, listener: Listener, member: Membership) -> str:
    """A new code, for the same device or another. The old token ends at once."""
    code = secrets.token_urlsafe(16)
    change_listener(listener=listener, **_unpaired(member, code))
    return code


def change_listener(*, listener: Listener, **fields: Any) -> None:
    with lock_household(listener.household_id):
        require(listener, fields.get("bird"), fields.get("member"))
        for name, value in fields.items():
            setattr(listener, name, value)
        listener.save(update_fields=fields)


def remove_listener(*, listener: Listener) -> None:
    """Its token ends. Its clips stay, and its schedules pass to any other listener."""
    with lock_household(listener.household_id):
        listener.practicesessions.filter(ended_at=None).update(ended_at=timezone.now())
        Listener.objects.filter(id=listener.id).delete()


def pair(*, code: str) -> tuple[Listener, str]:
    """The listener and its token. A code works once."""
    token = secrets.token_urlsafe(32)
    unused = Listener.objects.filter(digest=_digest(code), pairing_ends_at__gt=timezone.now())
    if not unused.update(digest=_digest(token), pairing_ends_at=None) or not (listener := listener_with(token=token)):
        raise Refusal("bad_pairing_code", _("This pairing code is wrong, used or expired. Ask for a new one."))
    return listener, token


def listener_with(*, token: str) -> Listener | None:
    paired = Listener.objects.filter(digest=_digest(token), pairing_ends_at=None, member__user__is_active=True)
    return paired.select_related("household", "bird", "member__user").first()


def _unpaired(member: Membership, code: str) -> dict[str, Any]:
    now = timezone.now()
    return {
        "member": member,
        "digest": _digest(code),
        "pairing_ends_at": now + PAIRING_LIFETIME,
        "reported": ListenerState.STOPPED,
        "reported_since": now,
        "strikes": 0,
        "trouble_since": None,
    }


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
