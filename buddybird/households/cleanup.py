"""What a deleted row leaves behind. These are signals because most rows go by cascade, which calls no service."""

import logging
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from buddybird.common.outages import StorageOutage, using_storage
from buddybird.households.models import Clip, Recording, Reference
from buddybird.households.pool import refill_pool

logger = logging.getLogger(__name__)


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


@receiver(post_delete, sender=Reference)
def replace_in_pool(instance: Reference, **_: Any) -> None:
    if instance.pool_key:
        # Afterwards, because the references that would take its place may be going too.
        transaction.on_commit(partial(refill_pool, instance.pool_key), robust=True)
