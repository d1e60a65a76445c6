"""Storing a result, and showing it to the owner unless staff have said otherwise."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from buddybird.common.leases import Status
from buddybird.common.spelling import word_key
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.expiry import expiry_of, with_expiry_facts
from buddybird.households.locks import Gone, lock_household
from buddybird.households.models import Clip, Feedback, Maybe, Mimic, Outcome, Word
from buddybird.pipeline.adaptation import follow_labels
from buddybird.pipeline.annotation import Annotation, Said, annotate, count_utterances
from buddybird.pipeline.detect import Detection
from buddybird.pipeline.models import Result
from buddybird.pipeline.triage import queue_for_review
from buddybird.progress.tallies import follow_clip
from gating.models import GateResult
from judging.models import Judgement, as_json

KEPT_RUNNERS_UP = 5


class ReferencesChanged(Exception):
    """The household's words or voices changed while the models ran."""


def publish_result(clip: Clip, detection: Detection) -> None:
    """For a claimed clip. All of it happens, or none."""
    with publishing(clip):
        clip.finish()
        if choose_vocabulary(clip) != detection.vocabulary:
            raise ReferencesChanged
        record(clip, detection)


def publish_failure(clip: Clip, error: Exception) -> None:
    with publishing(clip):
        clip.finish(Status.FAILED)
        # Failing to judge a clip again must not take away the verdict that it has.
        judged = clip.results.filter(state=Result.State.CURRENT).exclude(outcome=Outcome.FAILED).exists()
        state = Result.State.SUPERSEDED if judged else Result.State.CURRENT
        add_result(clip, state=state, outcome=Outcome.FAILED, error=str(error))


@contextmanager
def publishing(clip: Clip) -> Iterator[None]:
    """A transaction, under the household's lock, at whose end the clip shows its newest result and labels.

    Its expiry and the tallies follow, so the owner's feedback and keeping come through here too.
    """
    with lock_household(clip.household_id, must_exist=False) as change:
        yield
        _show(clip, change)


def record(clip: Clip, detection: Detection, **fields: Any) -> Result:
    """Add the result: the current one, unless `fields` say `state=Result.State.SHADOW`."""
    verdict, loaded = detection.verdict, detection.loaded
    gate = GateResult.objects.create(
        clip=clip,
        point=loaded.gate_point,
        loudness_dbfs=verdict.loudness_dbfs,
        score=verdict.gate_score,
        passed=verdict.outcome not in (Outcome.TOO_QUIET, Outcome.NOT_PARROT),
    )
    judgement = None
    if verdict.best:
        misses = [each for each in verdict.utterances if each.decision == "miss"]
        kept = [each for each in verdict.utterances if each.decision != "miss"] + misses[:KEPT_RUNNERS_UP]
        judgement = Judgement.objects.create(
            clip=clip, point=loaded.judge_point, score=verdict.best.score, candidates=list(map(as_json, kept))
        )
    said = {"outcome": verdict.outcome, "reason": verdict.reason}
    return add_result(clip, **said, gate=gate, judgement=judgement, seconds=detection.seconds, **fields)


def add_result(clip: Clip, *, state: str = Result.State.CURRENT, **fields: Any) -> Result:
    if state == Result.State.CURRENT:
        clip.results.filter(state=state).update(state=Result.State.SUPERSEDED)
    result = Result.objects.create(clip=clip, state=state, **fields)
    queue_for_review(result)
    return result


def words_shown(annotation: Annotation) -> set[str]:
    """The keys of the words that an owner's feedback is about."""
    return {word_key(said.text) for said in annotation.matches or annotation.maybes}


def _show(clip: Clip, change: int) -> None:
    row = Clip.objects.filter(id=clip.id)
    if not (stored := with_expiry_facts(row).first()):  # `clip` was read before the lock.
        raise Gone(clip)
    annotation = annotate(clip)
    disputed = _follow_feedback(stored, annotation)
    denied = [said for said in annotation.matches if not said.label and word_key(said.text) in disputed]
    words = Word.objects.filter(household=clip.household_id).values_list("key", "id")
    taught = dict(words) if annotation.tried or annotation.labels else {}

    def columns(said: Said) -> dict[str, Any]:
        word = {"word_id": taught.get(word_key(said.text)), "word_text": said.text}
        return word | {"score": said.score, "start": said.start, "end": said.end}

    if stored.outcome in (Outcome.MIMIC, Outcome.MAYBE):
        Mimic.objects.filter(clip=clip).delete()
        Maybe.objects.filter(clip=clip).delete()
    copied = {"clip": clip, "household_id": clip.household_id, "bird_id": clip.bird_id, "captured_at": clip.captured_at}
    Mimic.objects.bulk_create(
        Mimic(
            **copied,
            **columns(said),
            tried=annotation.tried,
            inaccurate=_is_inaccurate(said),
            reviewed=said.label is not None,
            denied=said in denied,
        )
        for said in annotation.matches
    )
    Maybe.objects.bulk_create(Maybe(**copied, **columns(said), reason=said.reason) for said in annotation.maybes)
    utterances = count_utterances([said for said in annotation.matches if said not in denied])
    follow_clip(stored, outcome=annotation.outcome, utterances=utterances)
    if annotation.labels or stored.reviewed:
        follow_labels(stored, annotation)

    stored.outcome, stored.reviewed = annotation.outcome, bool(annotation.labels)
    shown = columns(annotation.best) | {
        "outcome": stored.outcome,
        "reason": annotation.reason,
        "reviewed": stored.reviewed,
        "inaccurate": _is_inaccurate(annotation.best),
        "utterances": utterances,
        "label_id": annotation.newest_label_id,
        "expires_at": expiry_of(stored),
        "change": change,
    }
    row.update(**shown)
    for name, value in shown.items():
        setattr(clip, name, value)


def _follow_feedback(clip: Clip, annotation: Annotation) -> list[str]:
    """Feedback holds only while the clip shows what it was about. Gives the keys of the words that it calls wrong."""
    if not hasattr(clip, "feedback"):
        return []
    feedback = clip.feedback
    feedback.current = feedback.is_about(annotation.outcome, words_shown(annotation))
    Feedback.objects.filter(id=feedback.id).update(current=feedback.current)
    return feedback.words if feedback.disputes else []


def _is_inaccurate(said: Said) -> bool:
    return said.label is not None and said.label.inaccurate
