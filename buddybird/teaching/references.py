"""Giving a word a reference, and what follows from it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from buddybird.audio.level import MIN_DBFS, loudness_dbfs
from buddybird.audio.segment import Segment
from buddybird.celery import send_on_commit
from buddybird.common.refusal import Refusal
from buddybird.engine.speech import MAX_WORD_SECONDS
from buddybird.enrolment.takes import (
    as_stored,
    recordings_of,
    refresh_takes,
    search,
    store_takes,
    warnings_of,
)
from buddybird.households.locks import Gone, lock_household, require
from buddybird.households.models import Household, Reference, Word
from buddybird.households.pool import offer_to_pool
from buddybird.households.quota import claim_space
from buddybird.households.recordings import Upload, checked_stretch, samples_of, storing
from buddybird.teaching.likeness import compare_with_others, forget_likeness
from buddybird.teaching.waiting import judge_waiting
from buddybird.voices.orders import cancel_references, order_references
from judging.reference_checks import check_reference, is_clipped

MAX_RECORDED_REFERENCES = 5
MAX_TAKES = 10
WARNINGS = {
    "clipped": gettext_lazy(
        "The recording is so loud that it is distorted. Record it again, further from the microphone."
    ),
    "unlike_others": gettext_lazy("This sounds unlike the word's other recordings. Check that it is the right word."),
    "word_not_found": gettext_lazy(
        "We could not find the word in this recording. Say it by itself, with a pause before and after."
    ),
}


def record_reference(*, word: Word, upload: Upload, replaces: Reference | None = None) -> Reference:
    """A person's recording. One that is usable but doubtful is kept, with `warnings` that say why."""
    check_reference(upload.samples)
    _check_room(word, replaces)
    others = [other for other in recordings_of(word) if other != replaces]
    *moved, found = search(others, upload.samples)
    if not found or not found.segments:
        raise Refusal("word_not_found", str(WARNINGS["word_not_found"]))
    warnings = (["clipped"] if is_clipped(upload.samples) else []) + warnings_of(found)
    reference = add_reference(
        word=word, upload=upload, replaces=replaces, takes=as_stored(found.segments), warnings=warnings
    )
    if not store_takes(word, [*others, reference], [*moved, found]):
        refresh_takes(word)
    compare_with_others(word)
    return _as_it_is_now(reference)


def correct_takes(*, reference: Reference, takes: Sequence[tuple[float, float]] | None) -> Reference:
    """Say where the word is in a recording. With None, it is searched for again."""
    if reference.origin != Reference.Origin.RECORDED:
        raise Refusal("not_recorded", _("Only a recording of yours can be corrected."))
    stretches = None if takes is None else as_stored(_checked_takes(reference, takes))
    with lock_household(reference.word.household_id):
        Reference.objects.filter(id=reference.id).update(takes=stretches, corrected=takes is not None)
        reference.encodings.all().delete()
    refresh_takes(reference.word)
    compare_with_others(reference.word)
    send_on_commit("pipeline.encode_reference", str(reference.id))
    return _as_it_is_now(reference)


def add_reference(*, word: Word, upload: Upload, replaces: Reference | None = None, **fields: Any) -> Reference:
    """Check and store a reference, have it encoded, and judge the clips that were waiting for one.

    It runs no model. A recording that comes without `takes` is searched by a worker.
    """
    check_reference(upload.samples)
    reference = Reference(word=word, size=len(upload.content), **fields)
    home = word.household if word.household and word.household.kind == Household.Kind.HOME else None
    # Holding the household's lock, a worker's `no_reference` either is requeued here or sees this row.
    with storing(reference, upload), lock_household(word.household_id):
        require(word, replaces, reference.cut_from, reference.bird)
        if replaces:
            Reference.objects.filter(id=replaces.id).delete()
        if home and reference.origin == Reference.Origin.RECORDED:
            _check_room(word, replaces)
            claim_space(household=home, size=reference.size)
        reference.save(force_insert=True)
        if reference.origin == Reference.Origin.RECORDED:
            cancel_references(word.id)
            offer_to_pool(word)
        if home or not word.household:
            served = Word.objects.filter(id=word.id) if home else Word.objects.filter(key=word.key)
            judge_waiting(served.filter(spoken_in=word.spoken_in))
            send_on_commit("pipeline.encode_reference", str(reference.id))
    return reference


def delete_reference(*, reference: Reference) -> None:
    word = reference.word
    with lock_household(word.household_id):
        Reference.objects.filter(id=reference.id).delete()
        if reference.origin == Reference.Origin.RECORDED:
            # The others' takes and warnings leaned on this one.
            recordings_of(word).filter(corrected=False).update(takes=None)
            order_references(word.id)
        forget_likeness(word)
        send_on_commit("pipeline.compare_word", str(word.id))  # It runs a model, and the admin is in a transaction.


def _as_it_is_now(reference: Reference) -> Reference:
    if not (stored := Reference.objects.filter(id=reference.id).first()):
        raise Gone(reference)
    return stored


def _checked_takes(reference: Reference, takes: Sequence[tuple[float, float]]) -> list[Segment]:
    segments = [Segment(*checked_stretch(reference, start, end)) for start, end in sorted(takes)]
    overlap = any(later.start < earlier.end for earlier, later in pairwise(segments))
    if overlap or any(each.end - each.start > MAX_WORD_SECONDS for each in segments):
        raise Refusal("bad_stretch", _("Takes must not overlap, and each can last up to %d s.") % MAX_WORD_SECONDS)
    samples = samples_of(reference)
    if any(loudness_dbfs(each.cut(samples)) < MIN_DBFS for each in segments):
        raise Refusal("bad_stretch", _("There is no sound in that stretch of the recording."))
    return segments


def _check_room(word: Word, replaces: Reference | None) -> None:
    """Presets have no limit. Words that were merged may be past it, and their recordings can still be replaced."""
    adds_one = not (replaces and replaces.origin == Reference.Origin.RECORDED)
    if word.household_id and adds_one and recordings_of(word).count() >= MAX_RECORDED_REFERENCES:
        raise Refusal(
            "too_many_references",
            _("A word can have up to %d recordings. Delete one first.") % MAX_RECORDED_REFERENCES,
        )
