from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.db.models import QuerySet

from buddybird.households.locks import lock_household, require
from buddybird.households.models import Clip, Household
from buddybird.households.quota import claim_space
from buddybird.households.recordings import Upload, storing
from buddybird.prepared import prepared_select


def submit_clip(*, household: Household, upload: Upload, client_id: str = "", **fields: Any) -> tuple[Clip, bool]:
    """The clip, and whether it is new: the same audio under the same `client_id` gives the first clip back.

    Other audio under a known `client_id` is another clip, as when a reinstalled app counts from 1 again.
    A new clip is queued, unless `fields` give it another status.
    """
    if client_id and (earlier := _sent_as(household=household.id, client_id=client_id, sha256=upload.sha256)):
        return earlier[0], False
    clip = Clip(household=household, client_id=client_id, size=len(upload.content), **fields)
    try:
        with storing(clip, upload), lock_household(household.id) as change:
            require(clip.bird, clip.named_word)
            claim_space(household=household, size=clip.size)
            clip.change = change
            clip.save(force_insert=True)
    except IntegrityError:
        # The phone's retry may have overtaken this.
        if earlier := _sent_as(household=household.id, client_id=client_id, sha256=upload.sha256):
            return earlier[0], False
        raise
    return clip, True


@prepared_select
def _sent_as(*, household: UUID, client_id: str, sha256: str) -> QuerySet[Clip]:
    # The exclusion repeats the unique index's condition, without which the index would not be used.
    return Clip.objects.exclude(client_id="").filter(household=household, client_id=client_id, sha256=sha256)
