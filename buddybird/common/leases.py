"""Rows that are their own queue: claimed by a conditional UPDATE, and requeued when the lease runs out."""

import uuid
from datetime import timedelta
from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.prepared import Update, prepared_update

MAX_ATTEMPTS = 3
Row = TypeVar("Row", bound="Leased")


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
        if not _take(type(self), pk=self.pk, tried=self.attempts, **taken):
            return False
        for name, value in taken.items():
            setattr(self, name, value)
        return True

    def while_claimed(self) -> models.QuerySet[Self]:
        """This row, or nothing once the claim has passed to someone else. Write results through it."""
        return _held(type(self), self.pk, self.claim_token)

    def renew(self, lease: timedelta) -> bool:
        return bool(self.while_claimed().filter(status=Status.RUNNING).update(lease_until=timezone.now() + lease))

    def finish(self, status: str = Status.DONE) -> bool:
        return bool(_finish(type(self), pk=self.pk, token=self.claim_token, status=status))

    def give_back(self) -> None:
        """Requeue the row and refund the attempt: what went wrong was not its fault."""
        # Refunded even if the lease ran out during a long outage and the row has moved on.
        with transaction.atomic():
            self.while_claimed().update(status=Status.QUEUED, claim_token=None, lease_until=None)
            self._row().filter(attempts__gt=0).update(attempts=F("attempts") - 1)

    def _row(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk)


def _held(model: type[Row], pk: object, token: uuid.UUID | None) -> models.QuerySet[Row]:
    return model._default_manager.filter(pk=pk, claim_token=token, claim_token__isnull=False)


@prepared_update
def _take(model: type[Leased], *, pk: object, tried: int, **taken: Any) -> Update:
    return model._default_manager.filter(pk=pk, status=Status.QUEUED, attempts=tried), taken


@prepared_update
def _finish(model: type[Leased], *, pk: object, token: uuid.UUID | None, status: str) -> Update:
    finished = {"status": status, "claim_token": None, "lease_until": None}
    return _held(model, pk, token), finished
