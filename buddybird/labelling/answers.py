"""What an owner heard in a clip, and whose it was. It needs no staff and no consent, and stays in the household."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.common.spelling import contains, word_key
from buddybird.engine.speech import MAX_WORD_SECONDS
from buddybird.households.birds import only_bird
from buddybird.households.locks import require
from buddybird.households.models import Answer, AnswerUndo, Bird, Clip, Sound, User, Word
from buddybird.households.recordings import checked_stretch
from buddybird.labelling.confirmed_mimics import cut_confirmed_mimics
from buddybird.labelling.second_looks import judging_others_again
from buddybird.pipeline.annotation import Said, annotate
from buddybird.pipeline.locating import best_stretch
from buddybird.pipeline.publish import publishing

# Each is read whenever the clip is shown.
MAX_ANSWERS = 200


def add_answer(
    *,
    clip: Clip,
    said: str,
    word: Word | None = None,
    bird: Bird | None = None,
    start: float | None = None,
    end: float | None = None,
    user: User | None = None,
) -> tuple[Answer, bool]:
    """The answer, and whether it is new: a second tap gives the first back, so that one undo takes it away.

    Without a stretch, it is about the one that fits `word` best, or with no `word`, about the whole clip.
    """
    said = Sound(said)
    if said == Sound.WORD and not word:
        raise Refusal("word_required", _("Say which word it was."))
    if said == Sound.OTHER_WORD and word:
        raise Refusal("word_not_allowed", _("For a word that you teach, answer “word” with its id."))
    start, end = _stretch(clip, said, word, start, end)
    with _teaching(clip) as change:
        require(clip, word, bird)
        clip.refresh_from_db(fields=["bird", "bird_source", "moved"])
        heard = word if said == Sound.WORD else None
        content: dict[str, Any] = {"said": said, "word_text": heard.text if heard else "", "start": start, "end": end}
        content["bird"] = None if said in (Sound.PERSON, Sound.NOISE) else bird or _implied_bird(clip)
        answers = Answer.objects.filter(clip=clip)
        last = answers.standing().filter(change__gt=clip.moved).last()
        if last and all(getattr(last, name) == value for name, value in content.items()):
            return last, False
        if answers.count() >= MAX_ANSWERS:
            raise Refusal("too_many_answers", _("A clip can have up to %d answers.") % MAX_ANSWERS)
        about = _what_it_answers(clip, Said(content["word_text"], None, start, end))
        answer = answers.create(
            clip=clip, household_id=clip.household_id, change=change, word=heard, user=user, **content, **about
        )
    return answer, True


def undo_answer(*, answer: Answer, user: User | None = None) -> None:
    """The answer before it, or else the model, speaks again, and what it taught is unlearned."""
    with _teaching(answer.clip):
        require(answer)
        AnswerUndo.objects.get_or_create(answer=answer, defaults={"user": user})


def move_clip(*, clip: Clip, bird: Bird) -> None:
    """All of it, with its counts and what it teaches."""
    with _teaching(clip) as change:
        require(clip, bird)
        # As if answers had overruled that bird, so that publishing sees the old one, and takes its counts away.
        Clip.objects.filter(id=clip.id).update(overruled_bird=bird, bird_source=Clip.BirdSource.ANSWER, moved=change)
        clip.moved = change


@contextmanager
def _teaching(clip: Clip) -> Iterator[int]:
    with judging_others_again(clip):
        with publishing(clip) as change:
            yield change
        cut_confirmed_mimics(clip)


def _stretch(
    clip: Clip, said: Sound, word: Word | None, start: float | None, end: float | None
) -> tuple[float | None, float | None]:
    if start is None and end is None:
        found = word and best_stretch(clip, word)
        return (found.start, found.end) if found else (None, None)
    # The judge's own may be shorter or longer than one that a person is allowed to mark.
    if any(rows.filter(start=start, end=end).exists() for rows in (clip.maybes, clip.mimics)):
        return start, end
    start, end = checked_stretch(clip, start, end)
    if said == Sound.WORD and end - start > MAX_WORD_SECONDS:
        raise Refusal("bad_stretch", _("A word can last up to %d s. Mark only the word.") % MAX_WORD_SECONDS)
    return start, end


def _implied_bird(clip: Clip) -> Bird | None:
    """A bird that was not named could change with the next result, so the answer keeps the one that was shown."""
    if clip.bird_id is None:
        return only_bird(clip.household_id)
    return None if clip.bird_source == Clip.BirdSource.NAMED else clip.bird


def _what_it_answers(clip: Clip, heard: Said) -> dict[str, Any]:
    shown = annotate(clip)
    matches, maybes = ([said for said in each if said.overlaps(heard)] for each in (shown.matches, shown.maybes))
    judged = [said for said in matches + maybes if not (said.label or said.answer)]
    upheld = any(word_key(said.text) == word_key(heard.text) or contains(heard.text, said.text) for said in judged)
    denied = None if upheld else max(judged, key=lambda said: said.score or 0, default=None)
    return {
        "was_question": bool(maybes) or any(not (said.bird_id or clip.bird_id) for said in matches),
        "was_match": denied in matches,
        "denies": word_key(denied.text) if denied else "",
    }
