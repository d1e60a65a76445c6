"""Rows that are their own queue: claimed by a conditional UPDATE, and requeued when the lease runs out.

Clips, speech and the chunks of jobs all run this way:

    if row.claim(worker=name, lease=lease):
        with row.attempt(fail=write_down_failure):
            ...  # The work, and then `row.finish()` in the transaction that stores its result.
"""

import logging
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.outages import OUTAGES, once_database_is_back

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


class ClaimLost(Exception):
    """The row was deleted or queued anew, or another worker has it now."""


class OutOfAttempts(Exception):
    """Says what went wrong at the last attempt."""


class Status(models.TextChoices):
    QUEUED = "queued", _("queued")
    RUNNING = "running", _("running")
    DONE = "done", _("done")
    FAILED = "failed", _("failed")


class Leased(models.Model):
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(_("attempts"), default=0)
    claim_token = models.UUIDField(null=True, editable=False)
    claimed_by = models.CharField(max_length=200, blank=True, editable=False)
    lease_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True

    @classmethod
    def overdue(cls) -> models.QuerySet[Self]:
        now = timezone.now()
        # One that ends further off than any is granted was taken before the clock stepped back.
        held = (now, now + 2 * settings.CLIP_LEASE)
        return cls._default_manager.filter(status=Status.RUNNING).exclude(lease_until__range=held)

    @classmethod
    def requeue_overdue(cls, *, fail: Callable[[Self, Exception], None]) -> None:
        for row in cls.overdue():
            with suppress(ClaimLost):
                row._retry_or_fail("The worker died or stalled at every attempt. It may have too little memory.", fail)

    @classmethod
    def end_leases_of(cls, worker: str) -> None:
        """A worker that starts under an old name knows that its namesake is dead."""
        cls._default_manager.filter(status=Status.RUNNING, claimed_by=worker).update(lease_until=timezone.now())

    def claim(self, *, worker: str, lease: timedelta) -> bool:
        """Take this queued row, unless another worker got there first.

        The attempt is counted now, because a worker that crashes cannot count it later.
        """
        taken: dict[str, Any] = {
            "status": Status.RUNNING,
            "attempts": self.attempts + 1,
            "claim_token": uuid.uuid4(),
            "claimed_by": worker,
            "lease_until": timezone.now() + lease,
        }
        if not self._row().filter(status=Status.QUEUED, attempts=self.attempts).update(**taken):
            return False
        for name, value in taken.items():
            setattr(self, name, value)
        return True

    @contextmanager
    def attempt(
        self, *, fail: Callable[[Self, Exception], None], hopeless: tuple[type[Exception], ...] = ()
    ) -> Iterator[None]:
        """Around the work on a claimed row. Only an outage comes out of it, and that costs no attempt.

        Any other error requeues the row, unless it is `hopeless` or no attempt is left: then `fail` is called.
        """
        try:
            try:
                yield
            except (ClaimLost, *OUTAGES):
                raise
            except Exception as error:
                if not self.while_claimed().exists():
                    raise ClaimLost from error
                if isinstance(error, hopeless):
                    logger.info("%s %s failed", type(self).__name__, self.pk, exc_info=error)
                    fail(self, error)
                else:
                    logger.exception("Attempt %d at %s %s failed", self.attempts, type(self).__name__, self.pk)
                    self._retry_or_fail(f"{type(error).__name__}: {error}", fail)
        except ClaimLost:
            pass
        except OUTAGES:
            once_database_is_back(self.give_back)
            raise

    def while_claimed(self) -> models.QuerySet[Self]:
        """This row, or nothing once the claim has passed to someone else. Write results through it."""
        return self._row().filter(claim_token=self.claim_token, claim_token__isnull=False)

    def finish(self, status: str = Status.DONE) -> None:
        """Raises ClaimLost, which undoes the transaction around it."""
        if not self.while_claimed().update(status=status, claim_token=None, lease_until=None):
            raise ClaimLost

    def give_back(self) -> None:
        """Requeue the row and refund the attempt: what went wrong was not its fault."""
        # Refunded even if the lease ran out during a long outage and the row has moved on.
        with transaction.atomic():
            self.while_claimed().update(status=Status.QUEUED, claim_token=None, lease_until=None)
            self._row().filter(attempts__gt=0).update(attempts=F("attempts") - 1)

    def _retry_or_fail(self, message: str, fail: Callable[[Self, Exception], None]) -> None:
        if self.attempts >= MAX_ATTEMPTS:
            fail(self, OutOfAttempts(message))
        else:
            # The token stays: a worker that was only slow may still commit, until someone else claims the row.
            self.while_claimed().update(status=Status.QUEUED, lease_until=None)

    def _row(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk)
