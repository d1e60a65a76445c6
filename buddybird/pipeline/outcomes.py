"""What an owner sees of a clip: the current result, unless staff have said otherwise."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from buddybird.households.expiry import expiry_of, with_expiry_facts
from buddybird.households.models import ChangeCounter, Clip, Label, Mimic, Outcome, Word
from buddybird.households.tallies import follow_clip
from buddybird.pipeline.models import Result
from buddybird.prepared import Update, prepared_select, prepared_update
from buddybird.spelling import word_key

LABELLED_OUTCOMES: dict[str, str] = {
    Label.Kind.MIMIC: Outcome.MIMIC,
    Label.Kind.NON_SPEECH: Outcome.NO_MIMIC,
    Label.Kind.HUMAN: Outcome.NOT_PARROT,
    Label.Kind.NOISE: Outcome.NOT_PARROT,
}


@dataclass(frozen=True)
class Heard:
    word_id: UUID | None = None
    word_text: str = ""
    score: float | None = None
    start: float | None = None
    end: float | None = None
    inaccurate: bool = False


@contextmanager
def publishing(clip: Clip) -> Iterator[None]:
    """A transaction, under the household's lock, at whose end the clip shows its newest result and label.

    Its expiry and the tallies follow, so the owner's feedback and keeping come through here too.
    """
    with transaction.atomic():
        change = ChangeCounter.advance(clip.household_id)
        yield
        _publish(clip, change)


def _publish(clip: Clip, change: int) -> None:
    outcome, judged = next(iter(_current_results(clip=clip.id)), (Outcome.PENDING, None))
    candidates = judged or []
    label = next(iter(_newest_labels(clip=clip.id)), None)
    mimics, best = _heard_by_judge(candidates, clip.household_id)
    reviewed = label is not None and label.kind in LABELLED_OUTCOMES
    if label and reviewed:
        outcome = LABELLED_OUTCOMES[label.kind]
        mimics = [_heard_by_staff(label, mimics)] if label.kind == Label.Kind.MIMIC else []
        best = mimics[0] if mimics else Heard()

    if not (found := _stored_clips(clip=clip.id)):  # `clip` was read before the lock, and may be gone.
        raise Clip.DoesNotExist
    [stored] = found
    was, stored.outcome, stored.reviewed = stored.outcome, outcome, reviewed
    shown = asdict(best) | {"outcome": outcome, "reviewed": reviewed, "change": change}
    shown["expires_at"] = expiry_of(stored)
    shown["label_id"] = label.id if label else None
    _show(clip=clip.id, **shown)
    for name, value in shown.items():
        setattr(clip, name, value)
    if was == Outcome.MIMIC:
        Mimic.objects.filter(clip=clip).delete()
    copied = {"household_id": clip.household_id, "bird_id": clip.bird_id, "captured_at": clip.captured_at}
    Mimic.objects.bulk_create(Mimic(clip=clip, tried=len(candidates), **copied, **asdict(heard)) for heard in mimics)
    follow_clip(stored, was=was, now=outcome)


@prepared_select
def _current_results(*, clip: UUID) -> QuerySet[Result, Any]:
    return Result.objects.filter(clip=clip, state=Result.State.CURRENT).values_list("outcome", "judgement__candidates")


@prepared_select
def _newest_labels(*, clip: UUID) -> QuerySet[Label]:
    return Label.objects.filter(clip=clip).standing().order_by("-id")[:1]


@prepared_select
def _stored_clips(*, clip: UUID) -> QuerySet[Clip]:
    return with_expiry_facts(Clip.objects.filter(id=clip))


@prepared_update
def _show(*, clip: UUID, **shown: Any) -> Update:
    return Clip.objects.filter(id=clip), shown


@prepared_select
def _word_ids(*, household: UUID) -> QuerySet[Word, UUID]:
    return Word.objects.filter(household=household).order_by().values_list("id", flat=True)


def _heard_by_judge(candidates: list[dict[str, Any]], household: UUID) -> tuple[list[Heard], Heard]:
    """The accepted words, and the best match even if it was not accepted."""
    if not candidates:
        return [], Heard()
    still_taught = {str(word_id): word_id for word_id in _word_ids(household=household)}
    heard = [
        Heard(still_taught.get(match["word_id"]), match["word"], match["score"], match["start"], match["end"])
        for match in candidates
    ]
    accepted = [word for word, match in zip(heard, candidates, strict=True) if match["accepted"]]
    return accepted, heard[0]


def _heard_by_staff(label: Label, accepted: list[Heard]) -> Heard:
    """The judge's score and stretch are shown only where it agrees, so that a score never belies an outcome."""
    agreed = next((heard for heard in accepted if word_key(heard.word_text) == word_key(label.word_text)), Heard())
    return Heard(label.word_id, label.word_text, agreed.score, agreed.start, agreed.end, label.inaccurate)
