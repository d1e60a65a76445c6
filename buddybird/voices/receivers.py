"""A word has synthetic references for exactly as long as it has no recording."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from buddybird.accounts.erasure import delete_audio
from buddybird.households.models import Reference, Word
from buddybird.voices.models import Prompt
from buddybird.voices.orders import cancel_references, order_references

post_delete.connect(delete_audio, sender=Prompt)


@receiver(post_save, sender=Word)
def word_saved(instance: Word, raw: bool, **_: Any) -> None:
    if not raw:
        order_references(instance.id)


@receiver(post_save, sender=Reference)
def reference_saved(instance: Reference, raw: bool, **_: Any) -> None:
    if not raw and instance.origin == Reference.Origin.RECORDED:
        cancel_references(instance.word_id)


@receiver(post_delete, sender=Reference)
def reference_deleted(instance: Reference, **_: Any) -> None:
    if instance.origin == Reference.Origin.RECORDED:
        # Afterwards, because the word itself may be going too.
        transaction.on_commit(partial(order_references, instance.word_id))
