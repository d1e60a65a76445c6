"""How much audio a household may store."""

from django.conf import settings
from django.db.models import F, Sum
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.expiry import expire_early
from buddybird.households.models import ChangeCounter, Household, Reference


def claim_space(*, household: Household, size: int) -> None:
    """Call it under the household's lock, before saving a recording of `size` bytes.

    The counter only rises, so no deletion has to remember it. The rows are summed only when it says "full".
    """
    if household.kind != Household.Kind.HOME:
        return
    counter = ChangeCounter.objects.filter(household=household)
    if counter.filter(most_bytes__lte=settings.HOUSEHOLD_QUOTA_BYTES - size).update(most_bytes=F("most_bytes") + size):
        return
    stored = _stored_bytes(household)
    if (excess := stored + size - settings.HOUSEHOLD_QUOTA_BYTES) > 0:
        # A month's chatter must not keep out today's first word. Some to spare, or every upload would sum the rows.
        expire_early(household=household, size=excess + settings.HOUSEHOLD_QUOTA_BYTES // 2000)
        stored = _stored_bytes(household)
    if stored + size > settings.HOUSEHOLD_QUOTA_BYTES:
        message = _("Your household has used its %d MB of storage. Delete some clips to make room.")
        raise Refusal("storage_full", message % (settings.HOUSEHOLD_QUOTA_BYTES // 10**6))
    counter.update(most_bytes=stored + size)


def _stored_bytes(household: Household) -> int:
    recordings = Reference.objects.filter(word__household=household, origin=Reference.Origin.RECORDED)
    kept = (household.clips.exclude(audio=""), recordings)
    uploads = household.uploaded_recordings.aggregate(size=Sum("reserved", default=0))["size"]
    return uploads + sum(rows.aggregate(size=Sum("size", default=0))["size"] for rows in kept)
