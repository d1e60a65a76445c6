"""Rate limits, counted in fixed windows in the database, so that they hold across web processes."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import ip_network
from time import time

from django.conf import settings
from django.db.models import F
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from rest_framework.exceptions import Throttled
from rest_framework.throttling import BaseThrottle

from buddybird.api.models import Spending
from buddybird.households.models import User

MINUTE, HOUR = 60, 3600


@dataclass
class RateLimit:
    """At most `most` in each window of `seconds`, for each caller.

    A process draws `block` at a time and hands them out from memory, so that a busy phone costs few writes.
    """

    name: str
    most: int
    seconds: int
    block: int = 1
    _window: int = 0
    _drawn: dict[str, int] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def spend(self, caller: object, amount: int = 1) -> None:
        """Raises Throttled when the window has no room for it."""
        if not settings.RATE_LIMITS:
            return
        window = int(time() // self.seconds)
        key = self._key(caller, window)
        with self._lock:
            if window != self._window:
                self._window, self._drawn = window, {}
            if self._drawn.get(key, 0) >= amount:
                self._drawn[key] -= amount
                return
        wanted, ends = max(amount, self.block), (window + 1) * self.seconds
        room = Spending.objects.filter(key=key, used__lte=self.most - wanted)
        if not room.update(used=F("used") + wanted):
            Spending.objects.bulk_create([Spending(key, 0, datetime.fromtimestamp(ends, UTC))], ignore_conflicts=True)
            if not room.update(used=F("used") + wanted):
                raise Throttled(max(1, math.ceil(ends - time())))
        if wanted > amount:
            with self._lock:
                self._drawn[key] = self._drawn.get(key, 0) + wanted - amount

    def refund(self, caller: object) -> None:
        key = self._key(caller, int(time() // self.seconds))
        Spending.objects.filter(key=key, used__gt=0).update(used=F("used") - 1)

    def _key(self, caller: object, window: int) -> str:
        # Hashed, so that the table holds no email or network address.
        return salted_hmac(self.name, f"{window} {caller}", algorithm="sha256").hexdigest()


def address_of(request: HttpRequest) -> str:
    """One IPv6 customer has a whole /64."""
    address = BaseThrottle().get_ident(request) or ""  # type: ignore[arg-type]  # It reads only the headers.
    try:
        return str(ip_network((address, 64), strict=False)) if ":" in address and "." not in address else address
    except ValueError:
        return address


REQUESTS = RateLimit("requests of an account or a listener", 30_000, 10 * MINUTE, block=100)
CLIPS = RateLimit("clips of a household", 20_000, HOUR, block=50)
# Apart, so that a day's outbox leaves room for what the bird says now. A listener cuts at most 4,200 in an hour.
LATE_CLIPS = RateLimit("clips that a household's listeners held back", 120_000, HOUR, block=50)
REFERENCES = RateLimit("references of a household", 1_000, HOUR)
EXPORTS = RateLimit("exports of a household", 10, HOUR)
SIGN_UPS = RateLimit("sign-ups from an address", 200, HOUR)
# The strictest is by both, so that a stranger's ten guesses do not lock the owner out.
GUESSES = RateLimit("wrong secrets for an email from an address", 10, 15 * MINUTE)
GUESSES_FOR_EMAIL = RateLimit("wrong secrets for an email", 100, HOUR)
GUESSES_FROM_ADDRESS = RateLimit("wrong secrets from an address", 100, 15 * MINUTE)
MAILS_TO = RateLimit("mails to an email", 5, HOUR)
MAILS_FROM = RateLimit("mails asked for from an address", 30, HOUR)


@contextmanager
def guessing(request: HttpRequest, email: str) -> Iterator[None]:
    """Around the check of a password or a code, which raises when it is wrong. Only a wrong one is counted.

    It is paid for beforehand, or many guesses at once would all find room.
    """
    address, email = address_of(request), User.objects.normalize_email(email)
    # Guesses count against the password that they were aimed at, so a new one, however it is set, ends a lockout.
    secret = email, User.objects.filter(email=email).values_list("password", flat=True).first()
    charges = [(GUESSES, (secret, address)), (GUESSES_FROM_ADDRESS, address), (GUESSES_FOR_EMAIL, secret)]
    for rate, caller in charges:
        rate.spend(caller)
    yield
    for rate, caller in charges:
        rate.refund(caller)


def spend_mail(request: HttpRequest, email: str) -> None:
    MAILS_FROM.spend(address_of(request))
    MAILS_TO.spend(email.lower())
