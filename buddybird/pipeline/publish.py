"""Storing a result, and showing it to the owner unless they or staff have said otherwise."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from buddybird.common.leases import Status
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.detect import Detection, as_spoken_by, given_bird
from buddybird.pipeline.models import Result
from buddybird.pipeline.showing import show
from buddybird.pipeline.triage import queue_for_review
from gating.models import GateResult
from judging.models import Judgement, as_json

KEPT_RUNNERS_UP = 5


class ReferencesChanged(Exception):
    """The household's words or voices changed while the models ran."""


def publish_result(clip: Clip, detection: Detection) -> None:
    """For a claimed clip. All of it happens, or none."""
    with publishing(clip):
        clip.finish()
        clip.refresh_from_db(fields=["bird", "bird_source"])  # Its owner may have moved it.
        bird_id = given_bird(clip) or (detection.speaker.bird_id if detection.speaker else None)
        if choose_vocabulary(as_spoken_by(clip, bird_id)) != detection.vocabulary:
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
def publishing(clip: Clip) -> Iterator[int]:
    """A transaction, under the household's lock, at whose end the clip shows its newest result, answers and labels.

    Its expiry and the tallies follow, so the owner's feedback and keeping come through here too. Yields the number
    of this change.
    """
    with lock_household(clip.household_id, must_exist=False) as change:
        yield change
        show(clip, change)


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
    said: dict[str, Any] = {"outcome": verdict.outcome, "reason": verdict.reason}
    if detection.speaker and detection.speaker.sure:
        said["bird_id"] = detection.speaker.bird_id
    return add_result(clip, **said, gate=gate, judgement=judgement, seconds=detection.seconds, **fields)


def add_result(clip: Clip, *, state: str = Result.State.CURRENT, **fields: Any) -> Result:
    if state == Result.State.CURRENT:
        clip.results.filter(state=state).update(state=Result.State.SUPERSEDED)
    result = Result.objects.create(clip=clip, state=state, **fields)
    queue_for_review(result)
    return result
