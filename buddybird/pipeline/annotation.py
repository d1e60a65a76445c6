"""What a clip holds: the judge's utterances, corrected by its owner's answers, and both by staff's labels.

A label or an answer with a stretch is about the utterance there. Without one, a mimic is at the stretches where the
judge found that word or came closest to it, and anything else is about the whole clip.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar
from uuid import UUID

from buddybird.common.spelling import contains, word_key
from buddybird.engine.results import Utterance
from buddybird.households.models import Answer, Clip, Favourite, Label, Outcome
from buddybird.households.stretches import overlap
from buddybird.pipeline.models import Result
from buddybird.pipeline.reasons import ANSWERED, REVIEWED

Kind = Label.Kind
Statement = TypeVar("Statement", Label, Answer)


@dataclass(frozen=True)
class Said:
    """One word at one stretch. Without a stretch, it is somewhere in the clip."""

    text: str = ""
    score: float | None = None
    start: float | None = None
    end: float | None = None
    reason: str = ""
    label: Label | None = None
    answer: Answer | None = None
    bird_id: UUID | None = None  # Where an answer names one. Otherwise it is the clip's.

    def overlaps(self, other: "Said") -> bool:
        return overlap(self, other)

    @property
    def inaccurate(self) -> bool:
        return self.label is not None and self.label.inaccurate

    @property
    def confirmed(self) -> bool:
        """Of a match: someone heard the word, well said."""
        return bool(self.label or self.answer) and not self.inaccurate


@dataclass(frozen=True)
class Annotation:
    outcome: str
    reason: str
    matches: list[Said]  # In time order, like `maybes`.
    maybes: list[Said]
    best: Said
    labels: dict[Label, list[Said]]  # Those in force, the oldest first, and what each is about, the clearest first.
    answers: dict[Answer, list[Said]]  # Likewise, less what a label covers.
    favourites: list[Favourite]
    newest_label_id: int | None
    utterances: Sequence[Utterance]  # The judge's own.
    recognised_bird_id: UUID | None

    @property
    def tried(self) -> int:
        """How many words the judge tried."""
        return len({each.word for each in self.utterances})


def annotate(clip: Clip, *, with_owner: bool = True) -> Annotation:
    """Research must not learn from answers or favourites, and so asks for it without them."""
    result = Result.objects.filter(clip=clip, state=Result.State.CURRENT).select_related("judgement").first()
    utterances = result.judgement.utterances if result and result.judgement else ()
    outcome, reason = (result.outcome, result.reason) if result else (Outcome.PENDING, "")
    standing = list(Label.objects.filter(clip=clip).standing().order_by("id"))
    favourites = list(Favourite.objects.filter(clip=clip)) if with_owner else []
    given = _in_force(Answer.objects.filter(clip=clip).standing() if with_owner else (), utterances)
    # Staff say what was heard, but only an owner knows which bird it was.
    naming = [answer for answer in reversed(given) if answer.bird_id and answer.change > clip.moved]
    named = [(place, answer.bird_id) for answer in naming for place in given[answer]]

    def attributed(found: Iterable[Said]) -> list[Said]:
        return [replace(said, bird_id=next((bird for at, bird in named if at.overlaps(said)), None)) for said in found]

    labels = {label: attributed(places) for label, places in _in_force(standing, utterances).items()}
    answers = {answer: attributed(places) for answer, places in _apart_from(given, _all_places(labels)).items()}
    stated = _all_places(labels) + _all_places(answers)
    judged, pinned = _with_favourites(utterances, favourites)

    def left(found: Iterable[Said]) -> list[Said]:
        return attributed(said for said in found if not any(_overrules(place, said) for place in stated))

    heard = [place for place in stated if _is_mimic(place)]
    matches = sorted(heard + left(judged["match"] + pinned), key=_in_time)
    maybes = sorted(left(judged["maybe"]), key=_in_time)
    if stated or pinned:
        best = max(matches or maybes, key=_clearness, default=Said())
        if matches or maybes:
            outcome, reason = Outcome.MIMIC if matches else Outcome.MAYBE, best.reason
        elif corrected := _without_words(outcome, [*labels, *answers]):
            outcome, reason = corrected, REVIEWED if labels else ANSWERED
    else:  # What a person came closest to saying is no news of the bird.
        best = _by_judge(utterances[0]) if utterances and outcome != Outcome.NOT_PARROT else Said()
    newest, recognised = standing[-1].id if standing else None, result.bird_id if result else None
    return Annotation(
        outcome, reason, matches, maybes, best, labels, answers, favourites, newest, utterances, recognised
    )


def labels_in_force(clip: Clip) -> list[Label]:
    """The standing labels that no later one has replaced, the oldest first. None of them is `unsure`."""
    return list(annotate(clip, with_owner=False).labels)


def _in_force(standing: Iterable[Statement], utterances: Sequence[Utterance]) -> dict[Statement, list[Said]]:
    in_force: dict[Statement, list[Said]] = {}
    for statement in standing:
        places, unsure = _places(statement, utterances), statement.kind == Kind.UNSURE
        # "All of it is a person, but for this stretch" takes both.
        narrows = statement.start is not None and not unsure
        backdrops = {earlier: held for earlier, held in in_force.items() if narrows and _is_backdrop(earlier)}
        in_force = backdrops | _apart_from(in_force, places)
        if not unsure:
            in_force[statement] = places
    return in_force


def _apart_from(statements: Mapping[Statement, list[Said]], places: Sequence[Said]) -> dict[Statement, list[Said]]:
    """A label on one utterance leaves the rest of an answer about the whole clip."""

    def covers(new: Said, old: Said) -> bool:
        narrows = old.answer and new.label and new.start is not None and _is_backdrop(old.answer)
        return new.overlaps(old) and not narrows

    left = {each: [old for old in at if not any(covers(new, old) for new in places)] for each, at in statements.items()}
    return {each: at for each, at in left.items() if at}


def _all_places(statements: Mapping[Statement, list[Said]]) -> list[Said]:
    return list(chain.from_iterable(statements.values()))


def _is_backdrop(statement: Label | Answer) -> bool:
    return statement.start is None and statement.kind != Kind.MIMIC


def _is_mimic(place: Said) -> bool:
    statement = place.label or place.answer
    return statement is not None and statement.kind == Kind.MIMIC


def _places(statement: Label | Answer, utterances: Sequence[Utterance]) -> list[Said]:
    """The judge's score is shown only where it agrees, so that a score never belies an outcome."""
    stated = Said(statement.word_text, None, statement.start, statement.end)
    stated = replace(stated, label=statement) if isinstance(statement, Label) else replace(stated, answer=statement)
    if statement.kind != Kind.MIMIC:
        return [stated]
    of_word = [each for each in utterances if word_key(each.word) == word_key(statement.word_text)]
    of_word.sort(key=lambda each: (each.decision == "miss", -each.score))
    matched = [each for each in of_word if each.decision == "match" and overlap(each, stated)]
    agreed = [replace(stated, score=each.score, start=each.start, end=each.end) for each in matched]
    if statement.start is not None:
        return [replace(stated, score=agreed[0].score if agreed else None)]
    return agreed or [replace(stated, start=each.start, end=each.end) for each in of_word[:1]] or [stated]


def _with_favourites(
    utterances: Sequence[Utterance], favourites: Sequence[Favourite]
) -> tuple[dict[str, list[Said]], list[Said]]:
    """The judge's utterances by decision, and in the place of some, the favourites that only an earlier judge found."""
    found = {name: [_by_judge(each) for each in utterances if each.decision == name] for name in ("match", "maybe")}
    starred = [Said(each.word_text, each.score, each.start, each.end) for each in favourites if each.score is not None]
    pinned = [said for said in starred if not any(is_same_utterance(said, match) for match in found["match"])]
    return {
        name: [said for said in each if not any(pin.overlaps(said) for pin in pinned)] for name, each in found.items()
    }, pinned


def is_same_utterance(one: Said, other: Said) -> bool:
    return word_key(one.text) == word_key(other.text) and one.overlaps(other)


def _overrules(place: Said, said: Said) -> bool:
    """Whoever hears 안녕하세요 does not deny the 안녕 in it."""
    return place.overlaps(said) and not (_is_mimic(place) and contains(place.text, said.text))


def _without_words(judged: str, statements: Sequence[Label | Answer]) -> str | None:
    """A person or a noise in one stretch says nothing about the rest of a clip in which the judge found no word."""
    if any(each.kind == Kind.NON_SPEECH for each in statements):
        return Outcome.NO_MIMIC
    if judged in (Outcome.MIMIC, Outcome.MAYBE) or any(map(_is_backdrop, statements)):
        return Outcome.NOT_PARROT
    return None


def _by_judge(utterance: Utterance) -> Said:
    return Said(utterance.word, utterance.score, utterance.start, utterance.end, utterance.reason)


def _in_time(said: Said) -> float:
    return said.start or 0


def _clearness(said: Said) -> tuple[bool, bool, float]:
    return said.label is not None, said.answer is not None, said.score or 0
