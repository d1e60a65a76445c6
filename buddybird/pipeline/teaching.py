"""Giving a word a reference, and what follows from it."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from buddybird.celery import send_on_commit
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Household, Reference, Word
from buddybird.households.quota import claim_space
from buddybird.households.recordings import Upload, storing
from buddybird.pipeline.likeness import is_unlike
from buddybird.pipeline.waiting import judge_waiting
from buddybird.refusal import Refusal
from judging.reference_checks import check_reference, is_clipped

MAX_RECORDED_REFERENCES = 5


def record_reference(*, word: Word, upload: Upload, replaces: Reference | None = None) -> Reference:
    """An owner's recording. One that is usable but doubtful is kept, with `warnings` that say why."""
    check_reference(upload.samples)
    others = [other for other in _recordings(word) if other != replaces]
    doubts = {
        "clipped": is_clipped(upload.samples),
        "unlike_others": is_unlike(upload.samples, others),
    }
    return add_reference(
        word=word, upload=upload, replaces=replaces, warnings=[code for code in doubts if doubts[code]]
    )


def add_reference(*, word: Word, upload: Upload, replaces: Reference | None = None, **fields: Any) -> Reference:
    """Check and store a reference, have it encoded, and judge the clips that were waiting for one."""
    check_reference(upload.samples)
    reference = Reference(word=word, size=len(upload.content), **fields)
    home = word.household if word.household and word.household.kind == Household.Kind.HOME else None
    # Holding the household's lock, a worker's `no_reference` either is requeued here or sees this row.
    with storing(reference, upload), lock_household(word.household_id):
        require(word, replaces, reference.cut_from)
        if replaces:
            Reference.objects.filter(id=replaces.id).delete()
        if home and reference.origin == Reference.Origin.RECORDED:
            if not (replaces and replaces.origin == Reference.Origin.RECORDED):
                _check_room(word)
            claim_space(household=home, size=reference.size)
        reference.save(force_insert=True)
        if home or not word.household:
            served = Word.objects.filter(id=word.id) if home else Word.objects.filter(key=word.key)
            judge_waiting(served.filter(spoken_in=word.spoken_in))
            send_on_commit("pipeline.encode_reference", str(reference.id))
    return reference


def delete_reference(*, reference: Reference) -> None:
    with lock_household(reference.word.household_id):
        Reference.objects.filter(id=reference.id).delete()


def _recordings(word: Word) -> QuerySet[Reference]:
    return word.references.filter(origin=Reference.Origin.RECORDED)


def _check_room(word: Word) -> None:
    if _recordings(word).count() >= MAX_RECORDED_REFERENCES:
        raise Refusal(
            "too_many_references",
            _("A word can have up to %d recordings. Delete one first.") % MAX_RECORDED_REFERENCES,
        )
