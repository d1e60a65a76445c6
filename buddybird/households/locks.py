"""Writing to a household whose owner may, at that moment, be deleting it or a part of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import Model
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.models import ChangeCounter, Household


class Gone(Refusal):
    """A row was deleted after the request had read it."""

    def __init__(self, row: Model) -> None:
        super().__init__("not_found", _("Not found."))
        self.row = row


@contextmanager
def lock_household(household_id: UUID | None, *, must_exist: bool = True) -> Iterator[int]:
    """A transaction in which nobody else writes to the household. Yields the number of this change.

    It refuses a household that is erased, or being erased, if that `must_exist`. Presets have no household, so for
    them it is only a transaction.
    """
    with transaction.atomic():
        change = ChangeCounter.advance(household_id) if household_id else 0
        if household_id and must_exist and not Household.objects.filter(id=household_id, erasing=False).exists():
            raise Refusal("no_household", _("This account belongs to no household."))
        yield change


def require(*rows: Model | None) -> None:
    """Raises Gone for the first that has been deleted. Under the household's lock, the others then stay."""
    for row in rows:
        if row is not None and not type(row)._base_manager.filter(pk=row.pk).exists():
            raise Gone(row)
