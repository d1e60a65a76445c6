"""Teaching a word and deleting it. Clips keep a deleted word's text, and find it again if it is taught anew."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import word_key
from buddybird.households.changes import announce
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Clip, Household, Label, Maybe, Mimic, Word
from buddybird.households.pool import fill_pool, presets
from buddybird.teaching.likeness import compare_with_others
from buddybird.teaching.waiting import judge_waiting
from buddybird.voices.orders import order_references

MAX_WORDS = 100
# Each batch holds the household's lock, and on SQLite every other writer, for a fraction of a second.
BATCH = 300


def add_word(*, household: Household, text: str, **fields: Any) -> Word:
    with lock_household(household.id):
        taught = list(household.words.values_list("key", flat=True))
        # "good bye" and "goodbye" sound the same, so each would take the other's mimics.
        if word_key(text).replace(" ", "") in {key.replace(" ", "") for key in taught}:
            raise Refusal("word_exists", _("Your household already teaches this word."))
        if len(taught) >= MAX_WORDS:
            raise Refusal("too_many_words", _("A household can teach up to %d words.") % MAX_WORDS)
        word = Word.objects.create(household=household, text=text, **fields)
        order_references(word.id)
        if presets().filter(word__key=word.key, word__spoken_in=word.spoken_in).exists():
            judge_waiting(Word.objects.filter(id=word.id))
    _link_earlier_clips(word, household)
    compare_with_others(word)  # A preset may serve it.
    return word


def change_word(*, word: Word, **fields: Any) -> None:
    """Its language or pronunciation. Its text is fixed."""
    with lock_household(word.household_id):
        require(word)
        word.refresh_from_db()
        for name, value in fields.items():
            setattr(word, name, value)
        word.save()
        order_references(word.id)
        fill_pool(word.key, word.spoken_in)


def delete_word(*, word: Word) -> None:
    links: list[tuple[QuerySet[Any], str]] = [
        *((model.objects.filter(word=word), "word") for model in (Mimic, Maybe, Clip)),
        (Clip.objects.filter(named_word=word), "named_word"),
    ]
    while True:
        with lock_household(word.household_id):
            if not any(_link_batch(rows, field, None) for rows, field in links):
                Word.objects.filter(id=word.id).delete()
                return


def _link_earlier_clips(word: Word, household: Household) -> None:
    """Progress goes by spelling, so the word's clips must too."""
    labels = Label.objects.filter(clip__household=household)
    for rows in (
        household.mimics.all(),
        household.maybes.all(),
        household.clips.all(),
        household.answers.all(),
        labels,
    ):
        unlinked = rows.filter(word=None).exclude(word_text="").order_by()
        texts = [text for text in unlinked.values_list("word_text", flat=True).distinct() if word_key(text) == word.key]
        left = bool(texts)
        while left:
            with lock_household(household.id):
                require(word)
                left = _link_batch(unlinked.filter(word_text__in=texts), "word", word)


def _link_batch(rows: QuerySet[Any], field: str, word: Word | None) -> bool:
    """Point some of the rows at the word, and tell the feed of their clips. True if there may be more."""
    columns = ("id", "id", "household") if rows.model is Clip else ("id", "clip", "clip__household")
    batch: list[tuple[Any, UUID, UUID]] = list(rows.order_by().values_list(*columns)[:BATCH])
    if not batch:
        return False
    ids, clip_ids, household_ids = zip(*batch, strict=True)
    rows.model.objects.filter(id__in=ids).update(**{field: word})
    announce(household_id=household_ids[0], clip_ids=set(clip_ids))
    return len(batch) == BATCH
