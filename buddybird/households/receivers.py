"""What follows from a change of consent or of references, wherever it was made: the API, the admin or an import."""

from collections.abc import Collection
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save, pre_save
from django.dispatch import receiver

from buddybird.households.expiry import redate
from buddybird.households.models import Household, Reference
from buddybird.households.pool import fill_pool, follow_sharing, refill_pool
from buddybird.progress.tallies import recount

FOLLOWED = ("sharing", "research", "time_zone")


@receiver(pre_save, sender=Household)
def note_changes(instance: Household, raw: bool, update_fields: Collection[str] | None, **_: Any) -> None:
    stored = None if raw else Household.objects.filter(id=instance.id).values(*FOLLOWED).first()
    saved = set(FOLLOWED if update_fields is None else update_fields)
    instance.changed = {name for name, value in (stored or {}).items() if value != getattr(instance, name)} & saved


@receiver(post_save, sender=Household)
def follow_household(instance: Household, **_: Any) -> None:
    if "sharing" in instance.changed:
        follow_sharing(instance)
    if "research" in instance.changed and not instance.erasing:
        redate(instance.clips.filter(reviewed=True))
    if "time_zone" in instance.changed:
        recount(instance)


@receiver(post_save, sender=Reference)
def offer_reference(instance: Reference, created: bool, raw: bool, **_: Any) -> None:
    household = instance.word.household if created and not raw else None
    if created and not raw and instance.origin == Reference.Origin.RECORDED and (not household or household.sharing):
        fill_pool(instance.word.key, instance.word.spoken_in)


@receiver(post_delete, sender=Reference)
def replace_in_pool(instance: Reference, **_: Any) -> None:
    if instance.pool_key:
        # Afterwards, because the references that would take its place may be going too.
        transaction.on_commit(partial(refill_pool, instance.pool_key), robust=True)
