"""What datasets leave in the storage."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from buddybird.accounts.consent import research_withdrawn
from buddybird.households.cleanup import delete_audio
from buddybird.households.models import Household
from evaluation.models import ArchivePiece, DatasetRecording, LongRecording

# Long enough to run a failed import again.
UPLOADS_KEPT = timedelta(days=2)

post_delete.connect(delete_audio, sender=LongRecording)


@receiver(post_delete, sender=ArchivePiece)
def delete_piece(instance: ArchivePiece, **_: Any) -> None:
    transaction.on_commit(partial(instance.content.storage.delete, instance.content.name), robust=True)


@receiver(research_withdrawn)
def unfreeze_recordings(household: Household, **_: Any) -> None:
    DatasetRecording.objects.filter(recording__household=household).delete()


def tidy_datasets() -> None:
    DatasetRecording.objects.exclude(pk__in=DatasetRecording.objects.held()).delete()
    ArchivePiece.objects.filter(created_at__lt=timezone.now() - UPLOADS_KEPT).delete()
