"""The part of an upgrade that takes this release's rules, which a migration may not call."""

from django.db import transaction
from django.db.models import Q

from buddybird.households.models import ChangeCounter
from buddybird.pipeline.publish import publishing
from buddybird.progress.tallies import recount


def refresh_households() -> None:
    """Count again each household that a migration marked, and show its labels and feedback as they now read."""
    for counter in ChangeCounter.objects.filter(stale=True).select_related("household"):
        with transaction.atomic():
            recount(counter.household)
            for clip in counter.household.clips.filter(Q(reviewed=True) | Q(feedback__isnull=False)):
                with publishing(clip):
                    pass
            ChangeCounter.objects.filter(pk=counter.pk).update(stale=False)
