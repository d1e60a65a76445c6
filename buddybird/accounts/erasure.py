"""Erasing a household, a bird or a clip. What hangs on it goes by cascade, and its audio by households/cleanup.py."""

import math
from contextlib import suppress
from time import monotonic

from buddybird.accounts.consent import set_consent
from buddybird.accounts.outbox import discard_mail
from buddybird.households.changes import announce_deletions
from buddybird.households.locks import Gone, lock_household
from buddybird.households.models import (
    Bird,
    Clip,
    DeletedClip,
    Household,
)
from buddybird.pipeline.publish import publishing
from buddybird.progress.tallies import follow_clip, recount

# Each batch holds the household's lock, and on SQLite every other writer, for a fraction of a second.
BATCH = 100
# A request erases for this long, and a worker does the rest.
SECONDS_IN_REQUEST = 5


def erase_household(household: Household) -> bool:
    """Nobody reaches or borrows anything from now on. False if a worker has yet to delete some of it."""
    with lock_household(household.id, must_exist=False):
        if not Household.objects.filter(id=household.id).update(erasing=True):  # Another owner was quicker.
            return True
        addresses = list(household.memberships.values_list("user__email", flat=True))
        household.memberships.all().delete()
        household.invitations.all().delete()
        set_consent(household=household, sharing=False, research=False)
        household.clips.filter(submitted=True).update(submitted=False)
    discard_mail(addresses=addresses)
    return _erase(household, monotonic() + SECONDS_IN_REQUEST)


def finish_erasures(seconds: float) -> bool:
    """True if some are left."""
    deadline = monotonic() + seconds
    return not all(_erase(household, deadline) for household in Household.objects.filter(erasing=True))


def erase_bird(bird: Bird) -> None:
    household = bird.household
    # Answers can give the utterances of one clip to several birds.
    shared = list(Clip.objects.filter(answers__bird=bird).exclude(bird=bird).distinct())
    holds_others = household.answers.filter(clip__bird=bird, bird__isnull=False).exclude(bird=bird).exists()
    _erase(bird, deadline=math.inf)
    for clip in shared:
        with suppress(Gone), publishing(clip):
            pass
    if holds_others:
        recount(household)


def erase_clip(clip: Clip) -> None:
    with lock_household(clip.household_id, must_exist=False) as change:
        # Read again under the lock: a worker may have judged it meanwhile.
        if stored := Clip.objects.filter(id=clip.id).first():
            Clip.objects.filter(id=clip.id).delete()
            DeletedClip.objects.create(household_id=clip.household_id, clip_id=clip.id, change=change)
            follow_clip(stored, None)


def _erase(owner: Household | Bird, deadline: float) -> bool:
    """Each step is under the lock, so that no worker adds a result after the cascade has been collected."""
    household_id = owner.id if isinstance(owner, Household) else owner.household_id
    while monotonic() < deadline:
        with lock_household(household_id, must_exist=False):
            batch = list(owner.clips.values_list("id", flat=True)[:BATCH])
            Clip.objects.filter(id__in=batch).delete()
            if isinstance(owner, Bird) and batch:
                announce_deletions(household_id=household_id, clip_ids=batch)
            if len(batch) < BATCH:  # Under the same lock, or a phone that is still uploading would keep this going.
                owner.delete()
                return True
    return False
