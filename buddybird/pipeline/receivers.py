from typing import Any

from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver

from buddybird.common.leases import Status
from buddybird.households.models import Clip, Word
from buddybird.households.pool import presets


@receiver(post_save, sender=Clip)
def wake_for_new_clip(instance: Clip, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw and instance.status == Status.QUEUED:
        from buddybird.pipeline.queue import announce_new_clip  # Celery is slow to import, and most commands need none.

        transaction.on_commit(announce_new_clip, robust=True)


@receiver(post_save, sender=Word)
def judge_with_new_word(instance: Word, created: bool, raw: bool, **_: Any) -> None:
    if created and not raw and presets().filter(word__key=instance.key, word__spoken_in=instance.spoken_in).exists():
        from buddybird.teaching.waiting import judge_waiting

        judge_waiting(Word.objects.filter(id=instance.id))
