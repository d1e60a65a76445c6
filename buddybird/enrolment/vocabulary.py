"""Which words, references and voices judge a clip. This is the only place that decides it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from buddybird.engine.engine import Enrolment
from buddybird.enrolment.encodings import Excerpt, encoded_takes, encoded_voices
from buddybird.enrolment.shared_takes import SharedTake, answers_to, compare
from buddybird.enrolment.takes import Take, find_missing_takes, takes_of
from buddybird.households.models import Clip, KnownVoice, Reference, Word
from buddybird.households.pool import POOL_SIZE, pooled
from buddybird.registry.loading import LoadedModels
from judging.words import EncodedReference, TaughtWord

SERVED_CUTS = 5
SERVED_VOICES = 20  # Of the bird's that were confirmed, and as many of people's.
SERVED_OWNERS_TAKES = 60
# Lent takes only add, so those that are not compared yet can wait for the next clip.
OFFERS_A_CLIP = 8
Origin = Reference.Origin


@dataclass(frozen=True)
class VocabularyWord:
    word_id: UUID
    text: str
    references: tuple[Take, ...]
    confirmed: tuple[Take, ...] = ()


@dataclass(frozen=True)
class Vocabulary:
    words: tuple[VocabularyWord, ...]
    people: tuple[Excerpt, ...] = ()
    bird: tuple[Excerpt, ...] = ()
    # What takes a model to decide: recordings with no takes yet, and lent takes not yet compared.
    unsearched: tuple[UUID, ...] = field(default=(), compare=False)
    offers: tuple[SharedTake, ...] = field(default=(), compare=False)


def vocabulary_for(clip: Clip) -> Vocabulary:
    """It may run a model, so hold no lock."""
    vocabulary = choose_vocabulary(clip)
    if vocabulary.unsearched:
        find_missing_takes(Reference.objects.filter(id__in=vocabulary.unsearched))
        vocabulary = choose_vocabulary(clip)
    if vocabulary.offers:
        compare(vocabulary.offers[:OFFERS_A_CLIP], clip.household_id)
        vocabulary = choose_vocabulary(clip)
    return vocabulary


def vocabulary_of_word(word: Word) -> Vocabulary:
    """For a sound of no known bird that names the word, which may be a preset."""
    if word.household:
        return vocabulary_for(Clip(household=word.household, named_word=word))
    find_missing_takes(word.references.all())
    takes = _takes(word.references.values_list("id", "takes"))
    return Vocabulary((VocabularyWord(word.id, word.text, takes),), people=takes)


def choose_vocabulary(clip: Clip) -> Vocabulary:
    """All the household's words, since the others compete with a named one.

    Only cheap queries, in a stable order: it runs again inside the commit, to see that nothing changed.
    """
    rows = list(_words_and_references(clip.household_id))
    taught = list({row.id: row for row in rows}.values())
    own: dict[tuple[UUID, str], list[Take]] = defaultdict(list)
    for row in rows:
        if row.references__id:
            own[row.id, row.references__origin] += takes_of(row.references__id, row.references__takes)
    unsearched = [row.references__id for row in rows if _is_unsearched(row.references__origin, row.references__takes)]

    # Strangers' voices beside the owner's own made the judge miss more, so they serve only in their absence.
    unrecorded = [word for word in taught if not own[word.id, Origin.RECORDED]]
    pool = _pool(unrecorded) if unrecorded else {}  # Even a query that is never sent takes a millisecond to build.
    trusted, offers = {}, []
    for word in unrecorded:
        lent = pool[word.key, word.spoken_in]
        presets = _takes((each.id, each.takes) for each in lent if each.word__household is None)
        trusted[word.id] = (*own[word.id, Origin.SYNTHETIC], *presets[:POOL_SIZE])
        if trusted[word.id]:
            unsearched += [each.id for each in lent if each.takes is None]
            shared = _takes((each.id, each.takes) for each in lent if each.word__household and each.takes)
            offers += [SharedTake(word.id, take, trusted[word.id]) for take in shared[:POOL_SIZE]]
    answers = answers_to(offers) if offers else {}
    cuts = _cuts([cut.reference_id for word in taught for cut in own[word.id, Origin.MIMIC]], clip)

    def entry(word: Any) -> VocabularyWord:
        agreeing = [offer.take for offer, agrees in answers.items() if agrees and offer.word_id == word.id]
        references = own[word.id, Origin.RECORDED] or [*trusted[word.id], *agreeing]
        return VocabularyWord(word.id, word.text, tuple(references), tuple(cuts[word.id][:SERVED_CUTS]))

    spoken = [
        take for origin in (Origin.RECORDED, Origin.SYNTHETIC) for word in taught[::-1] for take in own[word.id, origin]
    ]
    return Vocabulary(
        tuple(map(entry, taught)),
        people=(*spoken[:SERVED_OWNERS_TAKES], *known_voices(clip, None)),
        bird=known_voices(clip, clip.bird_id) if clip.bird_id else (),
        unsearched=tuple(unsearched),
        offers=tuple(offer for offer in offers if offer not in answers),
    )


def enrol(vocabulary: Vocabulary, loaded: LoadedModels) -> Enrolment:
    takes = [take for entry in vocabulary.words for take in (*entry.references, *entry.confirmed)]
    encoded = encoded_takes(takes, loaded.judge)
    voices = encoded_voices([*vocabulary.people, *vocabulary.bird], loaded)

    def named(takes: Iterable[Take]) -> dict[str, EncodedReference]:
        return {str(take): encoded[take] for take in takes if take in encoded}

    words = [TaughtWord(entry.text, named(entry.references), named(entry.confirmed)) for entry in vocabulary.words]
    people, bird = ([voices[each] for each in of if each in voices] for of in (vocabulary.people, vocabulary.bird))
    return loaded.engine.enrol(words, people=people, bird=bird)


def _words_and_references(household: UUID) -> QuerySet[Word, Any]:
    words = Word.objects.filter(household=household)
    return words.order_by("created_at", "id", "references__created_at", "references__id").values_list(
        "id", "key", "text", "spoken_in", "references__id", "references__origin", "references__takes", named=True
    )


def _is_unsearched(origin: str | None, takes: object) -> bool:
    return origin == Origin.RECORDED and takes is None


def _takes(references: Iterable[tuple[UUID, Any]]) -> tuple[Take, ...]:
    return tuple(take for reference_id, stored in references for take in takes_of(reference_id, stored))


def _pool(words: Sequence[Any]) -> dict[tuple[str, str], list[Any]]:
    """By key and language, the oldest first."""
    pool = defaultdict(list)
    references = pooled().filter(pool_key__in=[word.key for word in words])
    for row in references.values_list("id", "takes", "pool_key", "word__spoken_in", "word__household", named=True):
        pool[row.pool_key, row.word__spoken_in].append(row)
    return pool


def _cuts(reference_ids: list[UUID], clip: Clip) -> dict[UUID, list[Take]]:
    """By word: those cut from this bird's other clips, the newest first."""
    by_word = defaultdict(list)
    if reference_ids and clip.bird_id:
        cuts = Reference.objects.filter(id__in=reference_ids, bird=clip.bird_id).exclude(cut_from=clip.id)
        for word_id, reference_id in cuts.order_by("-cut_from__captured_at", "id").values_list("word", "id"):
            by_word[word_id].append(Take(reference_id))
    return by_word


def known_voices(clip: Clip, bird_id: UUID | None) -> tuple[UUID, ...]:
    """Of that bird, or else of people, in other clips: the newest."""
    voices = KnownVoice.objects.filter(household=clip.household_id, bird=bird_id).exclude(clip=clip.id)
    return tuple(voices.order_by("-created_at", "id").values_list("id", flat=True)[:SERVED_VOICES])
