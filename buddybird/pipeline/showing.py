"""Copying a clip's annotation to the rows that its owner reads."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Any
from uuid import UUID, uuid4, uuid5

from buddybird.common.spelling import word_key
from buddybird.households.expiry import expiry_of, with_expiry_facts
from buddybird.households.locks import Gone
from buddybird.households.models import Clip, Feedback, Maybe, Mimic, Outcome, Word
from buddybird.pipeline.adaptation import learn_from
from buddybird.pipeline.annotation import Annotation, Said, annotate, is_same_utterance
from buddybird.pipeline.duplicates import mark_duplicates
from buddybird.progress.tallies import follow_clip

Source = Clip.BirdSource
Columns = Callable[[Said], dict[str, Any]]


def show(clip: Clip, change: int) -> None:
    """Call it under the household's lock. `clip` gets the new values too."""
    row = Clip.objects.filter(id=clip.id)
    if not (before := with_expiry_facts(row).first()):  # `clip` was read before the lock.
        raise Gone(clip)
    annotation = annotate(before)
    disputed = _follow_feedback(before, annotation)
    words = Word.objects.filter(household=clip.household_id).values_list("key", "id")
    taught = dict(words) if annotation.tried or annotation.matches else {}

    def columns(said: Said) -> dict[str, Any]:
        word = {"word_id": taught.get(word_key(said.text)), "word_text": said.text}
        return word | {"score": said.score, "start": said.start, "end": said.end}

    shown = columns(annotation.best) | _whose(before, annotation)
    shown |= {
        "outcome": annotation.outcome,
        "reason": annotation.reason,
        "reviewed": bool(annotation.labels),
        "answered": bool(annotation.answers),
        "inaccurate": annotation.best.inaccurate,
        "label_id": annotation.newest_label_id,
        "change": change,
    }
    after = _with_values(copy(before), shown)
    _write_utterances(before, after, annotation, columns, disputed)
    if before.reviewed or before.answered or after.reviewed or after.answered:
        shown["teaches_voice"] = after.teaches_voice = learn_from(after, annotation)
    shown["expires_at"] = expiry_of(after)
    row.update(**shown)
    follow_clip(before, after)
    _with_values(clip, shown)


def words_shown(annotation: Annotation) -> set[str]:
    """The keys of the words that an owner's feedback is about."""
    return {word_key(said.text) for said in annotation.matches or annotation.maybes}


def _with_values(clip: Clip, values: dict[str, Any]) -> Clip:
    for name, value in values.items():
        setattr(clip, name, value)
    return clip


def _whose(clip: Clip, annotation: Annotation) -> dict[str, Any]:
    """Answers give the clip to a bird if they name no other, and no match is left that may be another's."""
    named = clip.bird_id if clip.bird_source == Source.NAMED else clip.overruled_bird_id
    stated = {place.bird_id for places in annotation.answers.values() for place in places if place.bird_id}
    birds = stated | {said.bird_id for said in annotation.matches}
    if len(birds) == 1 and (answered := birds.pop()) not in (None, named):
        return {"bird_id": answered, "bird_source": Source.ANSWER, "overruled_bird_id": named}
    source = Source.VOICE if annotation.recognised_bird_id and not named else Source.NAMED
    return {"bird_id": named or annotation.recognised_bird_id, "bird_source": source, "overruled_bird_id": None}


def _write_utterances(
    before: Clip, clip: Clip, annotation: Annotation, columns: Columns, disputed: Sequence[str]
) -> None:
    earlier: list[Mimic | Maybe] = []
    if before.outcome in (Outcome.MIMIC, Outcome.MAYBE):
        for model in (Mimic, Maybe):
            earlier += model.objects.filter(clip=clip)
            model.objects.filter(clip=clip).delete()
    favourites, skipped = {each.id for each in annotation.favourites}, {each.uid for each in earlier if each.skipped}
    known = {each.id: Said(each.word_text, None, each.start, each.end) for each in annotation.favourites}
    known |= {each.uid: Said(each.word_text, None, each.start, each.end) for each in earlier}
    uids = _handed_on(clip, annotation.matches + annotation.maybes, known)

    def common(said: Said, uid: UUID) -> dict[str, Any]:
        copied = {"clip": clip, "household_id": clip.household_id, "captured_at": clip.captured_at}
        return copied | columns(said) | {"uid": uid, "bird_id": said.bird_id or clip.bird_id, "skipped": uid in skipped}

    matches = [
        Mimic(
            **common(said, uid),
            tried=annotation.tried,
            inaccurate=said.inaccurate,
            reviewed=said.label is not None,
            answered=said.answer is not None,
            favourite=uid in favourites,
            denied=not (said.label or said.answer) and word_key(said.text) in disputed,
        )
        for said, uid in zip(annotation.matches, uids, strict=False)
    ]
    mark_duplicates(clip, matches)
    Mimic.objects.bulk_create(matches)
    maybes = zip(annotation.maybes, uids[len(annotation.matches) :], strict=True)
    Maybe.objects.bulk_create(Maybe(**common(said, uid), reason=said.reason) for said, uid in maybes)


def _handed_on(clip: Clip, utterances: Sequence[Said], known: dict[UUID, Said]) -> list[UUID]:
    """A new id is made from the word and its place, so that undoing an answer brings back the id that it removed."""
    uids: list[UUID] = []
    for said in utterances:
        made = uuid5(clip.id, f"{word_key(said.text)} {said.start}")
        fresh = uuid4() if made in known or made in uids else made
        uids.append(next((uid for uid in known if uid not in uids and is_same_utterance(said, known[uid])), fresh))
    return uids


def _follow_feedback(clip: Clip, annotation: Annotation) -> list[str]:
    """Feedback holds only while the clip shows what it was about. Gives the keys of the words that it calls wrong."""
    if not hasattr(clip, "feedback"):
        return []
    feedback = clip.feedback
    feedback.current = feedback.is_about(annotation.outcome, words_shown(annotation))
    Feedback.objects.filter(id=feedback.id).update(current=feedback.current)
    return feedback.words if feedback.disputes else []
