from typing import Any
from uuid import UUID

from django.db import IntegrityError
from django.db.models import QuerySet

from buddybird.households.models import ChangeCounter, Clip, Household
from buddybird.households.recordings import Upload, storing
from buddybird.prepared import prepared_select


def add_clip(*, household: Household, upload: Upload, client_id: str = "", **fields: Any) -> tuple[Clip, bool]:
    """The clip, and whether it is new: a repeated `client_id` gives the first clip back.

    A new clip is queued, unless `fields` give it another status.
    """
    if client_id and (earlier := _sent_as(household=household.id, client_id=client_id)):
        return earlier[0], False
    clip = Clip(household=household, client_id=client_id, **fields)
    try:
        with storing(clip, upload):
            clip.change = ChangeCounter.advance(household.id)
            clip.save(force_insert=True)
    except IntegrityError:
        if earlier := _sent_as(household=household.id, client_id=client_id):  # The phone's retry overtook this.
            return earlier[0], False
        raise
    return clip, True


@prepared_select
def _sent_as(*, household: UUID, client_id: str) -> QuerySet[Clip]:
    # The exclusion repeats the unique index's condition, without which the index would not be used.
    return Clip.objects.exclude(client_id="").filter(household=household, client_id=client_id)
