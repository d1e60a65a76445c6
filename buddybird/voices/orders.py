"""Asking a worker for synthetic references, which a word has for exactly as long as it has no recording."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone

from buddybird.common.leases import Status
from buddybird.households.locks import lock_household
from buddybird.households.models import Household, Reference, Word
from buddybird.voices.models import Prompt, ReferenceOrder

AFRESH = {"status": Status.QUEUED, "attempts": 0, "claim_token": None, "error_code": "", "error": ""}


def wake_speaker() -> None:
    from buddybird.celery import send_on_commit  # Celery is slow to import, and most commands need none.

    send_on_commit("pipeline.speak", expires=30)


def announce(work: Prompt | ReferenceOrder) -> None:
    """Wake a worker, unless older work has done so: it goes on until nothing is left.

    A message for each of one household's many words would stand in the broker ahead of every other household's clips.
    """

    def wake_if_first() -> None:
        unfinished = type(work).objects.filter(status__in=[Status.QUEUED, Status.RUNNING])
        if not unfinished.filter(created_at__lt=work.created_at).exists():
            wake_speaker()

    transaction.on_commit(wake_if_first, robust=True)


def order_references(word_id: UUID) -> None:
    """For a word of a home that has no recording. An earlier order, even one under way, is replaced."""
    word = Word.objects.filter(id=word_id, household__kind=Household.Kind.HOME).first()
    if not word:
        return
    with lock_household(word.household_id):
        if not word.references.filter(origin=Reference.Origin.RECORDED).exists():
            afresh = AFRESH | {"created_at": timezone.now()}
            announce(ReferenceOrder.objects.update_or_create(word=word, defaults=afresh)[0])


def cancel_references(word_id: UUID) -> None:
    ReferenceOrder.objects.filter(word=word_id).delete()
    Reference.objects.filter(word=word_id, origin=Reference.Origin.SYNTHETIC).delete()


def retry_failed_orders() -> None:
    """A new voice may say what the others could not."""
    if ReferenceOrder.objects.filter(status=Status.FAILED).update(**AFRESH):
        wake_speaker()
