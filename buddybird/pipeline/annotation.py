"""What a clip holds: the judge's utterances, corrected by staff's labels.

A label with a stretch is about the utterance there. Without one, a `mimic` label is about the stretches where the
judge found that word or came closest to it, and any other label is about the whole clip.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from buddybird.common.spelling import contains, word_key
from buddybird.engine.results import Utterance
from buddybird.households.models import Clip, Label, Outcome
from buddybird.pipeline.models import Result
from buddybird.pipeline.reasons import REVIEWED

Kind = Label.Kind


@dataclass(frozen=True)
class Said:
    """One word at one stretch. Without a stretch, it is somewhere in the clip."""

    text: str = ""
    score: float | None = None
    start: float | None = None
    end: float | None = None
    reason: str = ""
    label: Label | None = None

    def overlaps(self, other: "Said") -> bool:
        """By at least half of the shorter: neighbours' edges touch."""
        if self.start is None or self.end is None or other.start is None or other.end is None:
            return True
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared >= min(self.end - self.start, other.end - other.start) / 2


@dataclass(frozen=True)
class Annotation:
    outcome: str
    reason: str
    matches: list[Said]  # In time order, like `maybes`.
    maybes: list[Said]
    best: Said
    labels: dict[Label, list[Said]]  # Those in force, the oldest first, and what each is about, the clearest first.
    newest_label_id: int | None
    tried: int  # How many words the judge tried.


def annotate(clip: Clip) -> Annotation:
    result = Result.objects.filter(clip=clip, state=Result.State.CURRENT).select_related("judgement").first()
    utterances = result.judgement.utterances if result and result.judgement else ()
    outcome, reason = (result.outcome, result.reason) if result else (Outcome.PENDING, "")
    standing = list(Label.objects.filter(clip=clip).standing().order_by("id"))
    labels = _in_force(standing, utterances)

    def left(decision: str) -> list[Said]:
        found = [_by_judge(each) for each in utterances if each.decision == decision]
        return [said for said in found if not any(_overrules(place, said) for at in labels.values() for place in at)]

    confirmed = [place for label, places in labels.items() if label.kind == Kind.MIMIC for place in places]
    matches, maybes = (sorted(each, key=_in_time) for each in (confirmed + left("match"), left("maybe")))
    if labels:
        best = max(matches or maybes, key=_clearness, default=Said())
        if matches or maybes:
            outcome, reason = Outcome.MIMIC if matches else Outcome.MAYBE, best.reason
        elif corrected := _without_words(outcome, list(labels)):
            outcome, reason = corrected, REVIEWED
    else:  # What a person came closest to saying is no news of the bird.
        best = _by_judge(utterances[0]) if utterances and outcome != Outcome.NOT_PARROT else Said()
    tried = len({each.word for each in utterances})
    return Annotation(outcome, reason, matches, maybes, best, labels, standing[-1].id if standing else None, tried)


def labels_in_force(clip: Clip) -> list[Label]:
    """The standing labels that no later one has replaced, the oldest first. None of them is `unsure`."""
    return list(annotate(clip).labels)


def count_utterances(matches: Sequence[Said]) -> int:
    """안녕하세요 is a match for 안녕 too, but one utterance."""
    distinct: list[Said] = []
    for said in matches:
        if not any(said.overlaps(other) for other in distinct):
            distinct.append(said)
    return len(distinct)


def _in_force(standing: Sequence[Label], utterances: Sequence[Utterance]) -> dict[Label, list[Said]]:
    in_force: dict[Label, list[Said]] = {}
    for label in standing:
        places = _places(label, utterances)
        for earlier, held in list(in_force.items()):
            # "All of it is a person, but for this stretch" takes both labels.
            if label.start is not None and label.kind != Kind.UNSURE and _is_backdrop(earlier):
                continue
            in_force[earlier] = [old for old in held if not any(old.overlaps(new) for new in places)]
        in_force = {earlier: held for earlier, held in in_force.items() if held}
        if label.kind != Kind.UNSURE:
            in_force[label] = places
    return in_force


def _is_backdrop(label: Label) -> bool:
    return label.start is None and label.kind != Kind.MIMIC


def _places(label: Label, utterances: Sequence[Utterance]) -> list[Said]:
    """The judge's score is shown only where it agrees, so that a score never belies an outcome."""
    stated = Said(label.word_text, None, label.start, label.end, label=label)
    if label.kind != Kind.MIMIC:
        return [stated]
    of_word = [each for each in utterances if word_key(each.word) == word_key(label.word_text)]
    of_word.sort(key=lambda each: (each.decision == "miss", -each.score))
    matched = [_by_judge(each) for each in of_word if each.decision == "match"]
    agreed = [replace(said, text=label.word_text, label=label) for said in matched if said.overlaps(stated)]
    if label.start is not None:
        return [replace(stated, score=agreed[0].score if agreed else None)]
    return agreed or [replace(stated, start=each.start, end=each.end) for each in of_word[:1]] or [stated]


def _overrules(place: Said, said: Said) -> bool:
    """Staff who hear 안녕하세요 do not deny the 안녕 in it."""
    implied = place.label is not None and place.label.kind == Kind.MIMIC and contains(place.text, said.text)
    return place.overlaps(said) and not implied


def _without_words(judged: str, labels: Sequence[Label]) -> str | None:
    """A person or a noise in one stretch says nothing about the rest of a clip in which the judge found no word."""
    if any(label.kind == Kind.NON_SPEECH for label in labels):
        return Outcome.NO_MIMIC
    if judged in (Outcome.MIMIC, Outcome.MAYBE) or any(map(_is_backdrop, labels)):
        return Outcome.NOT_PARROT
    return None


def _by_judge(utterance: Utterance) -> Said:
    return Said(utterance.word, utterance.score, utterance.start, utterance.end, utterance.reason)


def _in_time(said: Said) -> float:
    return said.start or 0


def _clearness(said: Said) -> tuple[bool, float]:
    return said.label is not None, said.score or 0
