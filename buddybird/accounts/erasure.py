"""Deleting a row, directly or by cascade, also deletes its audio."""

import logging
import math
from time import monotonic
from typing import Any

from django.db import DEFAULT_DB_ALIAS, transaction
from django.db.models import QuerySet
from django.db.models.deletion import Collector
from django.db.models.signals import post_delete, pre_delete
from django.dispatch import receiver

from buddybird.accounts.outbox import discard_mail
from buddybird.common.outages import StorageOutage, using_storage
from buddybird.households.models import (
    Bird,
    ChangeCounter,
    Clip,
    DeletedClip,
    Household,
    Outcome,
    Recording,
    Reference,
)
from buddybird.progress.tallies import follow_clip

logger = logging.getLogger(__name__)

# Each batch holds the household's lock, and on SQLite every other writer, for a fraction of a second.
BATCH = 100
# A request erases for this long, and a worker does the rest.
SECONDS_IN_REQUEST = 5


def erase_household(household: Household) -> bool:
    """Nobody reaches or borrows anything from now on. False if a worker has yet to delete some of it."""
    with transaction.atomic():
        ChangeCounter.advance(household.id)
        if not Household.objects.filter(id=household.id).exists():  # Another owner was quicker.
            return True
        addresses = list(household.memberships.values_list("user__email", flat=True))
        household.memberships.all().delete()
        household.invitations.all().delete()
        household.erasing, household.sharing, household.research = True, False, False
        household.save(update_fields=["erasing", "sharing", "research"])
        household.clips.filter(submitted=True).update(submitted=False)
    discard_mail(addresses=addresses)
    return _erase(household, monotonic() + SECONDS_IN_REQUEST)


def finish_erasures(seconds: float) -> bool:
    """True if some are left."""
    deadline = monotonic() + seconds
    return not all(_erase(household, deadline) for household in Household.objects.filter(erasing=True))


def erase_bird(bird: Bird) -> None:
    _erase(bird, deadline=math.inf)


def _erase(owner: Household | Bird, deadline: float) -> bool:
    """Each step is under the lock, so that no worker adds a result after the cascade has been collected."""
    household_id = owner.id if isinstance(owner, Household) else owner.household_id
    while monotonic() < deadline:
        with transaction.atomic():
            ChangeCounter.advance(household_id)
            if batch := list(owner.clips.all()[:BATCH]):
                # Not QuerySet.delete(): receivers skip the bookkeeping of whatever is going as a whole.
                collector = Collector(DEFAULT_DB_ALIAS, origin=owner)
                collector.collect(batch)
                collector.delete()
            if len(batch) < BATCH:  # Under the same lock, or a phone that is still uploading would keep this going.
                owner.delete()
                return True
    return False


def _began_at(origin: object) -> type:
    return origin.model if isinstance(origin, QuerySet) else type(origin)


def goes_with_household(origin: object) -> bool:
    """Whether the deletion that a signal reports began at a household."""
    return issubclass(_began_at(origin), Household)


@receiver(post_delete, sender=Clip)
@receiver(post_delete, sender=Reference)
def delete_audio(instance: Recording, **_: Any) -> None:
    storage, name = instance.audio.storage, instance.audio.name

    def delete() -> None:
        try:
            with using_storage():
                storage.delete(name)
        except StorageOutage as error:
            logger.error("%s is left for `buddybird check_files --delete-orphans`: %s", name, error)

    if name:
        transaction.on_commit(delete)  # Only then: a rollback must find the file still there.


@receiver(pre_delete, sender=Clip)
def record_deletion(instance: Clip, origin: object, **_: Any) -> None:
    if not goes_with_household(origin):
        change = ChangeCounter.advance(instance.household_id)
        DeletedClip.objects.create(household_id=instance.household_id, clip_id=instance.id, change=change)
    if issubclass(_began_at(origin), Clip):  # Read again under the lock: a worker may have judged it meanwhile.
        stored = Clip.objects.filter(id=instance.id).values_list("outcome", "utterances").first()
        instance.outcome, instance.utterances = stored or ("", 0)


@receiver(post_delete, sender=Clip)
def leave_tallies(instance: Clip, origin: object, **_: Any) -> None:
    if issubclass(_began_at(origin), Clip):  # Otherwise the bird is going, and its tallies with it.
        follow_clip(instance, outcome=Outcome.PENDING, utterances=0)
