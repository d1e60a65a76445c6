"""Which words and references judge a clip. This is the only place that decides it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from buddybird.households.models import Clip, Reference, Word
from buddybird.households.pool import POOL_SIZE, pooled
from buddybird.pipeline.encodings import encoded_references
from buddybird.pipeline.versions import LoadedJudge
from buddybird.prepared import prepared_select
from judging.words import TaughtWord

SERVED_CUTS = 5
Origin = Reference.Origin


@dataclass(frozen=True)
class Entry:
    word_id: UUID
    text: str
    reference_ids: tuple[UUID, ...]


Vocabulary = tuple[Entry, ...]


def choose_vocabulary(clip: Clip) -> Vocabulary:
    """All the household's words, since the others compete with a named one.

    Only cheap queries, in a stable order: it runs again inside the commit, to see that nothing changed.
    """
    rows = _words_and_references(household=clip.household_id)
    taught = list(dict.fromkeys(row[:3] for row in rows))
    own = defaultdict(list)
    for word_id, _key, _text, reference_id, origin in rows:
        own[word_id, origin].append(reference_id)
    # Strangers' voices beside the owner's own made the judge miss more, so they serve only in their absence.
    lent = _lent([key for word_id, key, _text in taught if not own[word_id, Origin.RECORDED]])
    cuts = _cuts([cut for word_id, _key, _text in taught for cut in own[word_id, Origin.MIMIC]], clip)

    def chosen(word_id: UUID, key: str) -> tuple[UUID, ...]:
        spoken = own[word_id, Origin.RECORDED] or lent[key][:POOL_SIZE] or own[word_id, Origin.SYNTHETIC]
        return (*spoken, *cuts[word_id][:SERVED_CUTS])

    return tuple(Entry(word_id, text, chosen(word_id, key)) for word_id, key, text in taught)


@prepared_select
def _words_and_references(*, household: UUID) -> QuerySet[Word, Any]:
    words = Word.objects.filter(household=household)
    return words.order_by("created_at", "id", "references__created_at", "references__id").values_list(
        "id", "key", "text", "references__id", "references__origin"
    )


def _lent(keys: list[str]) -> dict[str, list[UUID]]:
    """By word: the presets' references, then sharing households', the oldest first."""
    lent = defaultdict(list)
    rows = pooled().filter(pool_key__in=keys).values_list("word__household", "pool_key", "id") if keys else ()
    for _lender, key, reference_id in sorted(rows, key=lambda row: row[0] is not None):
        lent[key].append(reference_id)
    return lent


def _cuts(reference_ids: list[UUID], clip: Clip) -> dict[UUID, list[UUID]]:
    """By word: those cut from this bird's other clips, the newest first."""
    by_word = defaultdict(list)
    if reference_ids:
        cuts = Reference.objects.filter(id__in=reference_ids, cut_from__bird=clip.bird_id).exclude(cut_from=clip)
        for word_id, reference_id in cuts.order_by("-cut_from__captured_at", "id").values_list("word", "id"):
            by_word[word_id].append(reference_id)
    return by_word


def taught_words(vocabulary: Vocabulary, judge: LoadedJudge) -> list[TaughtWord]:
    encoded = encoded_references([key for entry in vocabulary for key in entry.reference_ids], judge)
    return [
        TaughtWord(entry.text, {str(key): encoded[key] for key in entry.reference_ids if key in encoded})
        for entry in vocabulary
    ]
