"""Two words that sound alike take each other's mimics, so their owner is warned."""

from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import contains
from buddybird.engine.speech import SpeechFrames
from buddybird.engine.takes import frames_alike
from buddybird.enrolment.takes import Take, readable_samples
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.locks import lock_household
from buddybird.households.models import AlikeWord, Clip, Reference, Word
from buddybird.registry.loading import limit_threads

COMPARED_TAKES = 2


def compare_with_others(word: Word) -> None:
    """Call it when the word's references have changed. It runs a model, so hold no lock."""
    if not word.household_id:
        return
    limit_threads()
    entries = choose_vocabulary(Clip(household_id=word.household_id)).words
    own = next((entry.references for entry in entries if entry.word_id == word.id), ())
    alike = [
        entry.word_id
        for entry in entries
        # A word within another counts for both, so nothing is lost between them.
        if entry.word_id != word.id
        and not (contains(entry.text, word.text) or contains(word.text, entry.text))
        and _mostly_alike(own, entry.references)
    ]
    with suppress(Refusal), lock_household(word.household_id):
        forget_likeness(word)
        taught: set[UUID] = set(Word.objects.filter(id__in=[word.id, *alike]).values_list("id", flat=True))
        pairs = [pair for other in alike if {word.id, other} <= taught for pair in ((word.id, other), (other, word.id))]
        AlikeWord.objects.bulk_create(AlikeWord(word_id=one, other_id=other) for one, other in pairs)


def forget_likeness(word: Word) -> None:
    AlikeWord.objects.filter(Q(word=word) | Q(other=word)).delete()


def warnings_about(word: Word) -> list[dict[str, Any]]:
    """In the active language."""
    message = _("This sounds much like “%(word)s”, so we may mix them up. Words that differ more work better.")
    return [
        {"code": "sounds_alike", "message": message % {"word": row.other.text}, "word": row.other_id}
        for row in word.alike.all()
    ]


def _mostly_alike(ones: tuple[Take, ...], others: tuple[Take, ...]) -> bool:
    pairs = [(_frames(one), _frames(other)) for one, other in product(ones[:COMPARED_TAKES], others[:COMPARED_TAKES])]
    return sum(bool(one and other and frames_alike(one, other)) for one, other in pairs) > len(pairs) / 2


@lru_cache(maxsize=256)
def _frames(take: Take) -> SpeechFrames | None:
    reference = Reference.objects.filter(id=take.reference_id).first()
    samples = readable_samples(reference) if reference else None
    return None if samples is None else SpeechFrames.of(take.cut(samples))
