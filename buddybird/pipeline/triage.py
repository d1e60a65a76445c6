"""In which lane of the review queue a result belongs."""

import math

from buddybird.engine.results import MATCH_SCORE
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.models import Result
from buddybird.review.models import Reason
from buddybird.review.queue import enqueue

NEAR_SCORE = 0.1
NEAR_LOG_ODDS = 0.7


def queue_for_review(result: Result) -> None:
    if result.outcome == Outcome.FAILED:
        return
    if result.state == Result.State.CURRENT:
        enqueue(clip_id=result.clip_id, reason=reason_for(result))
    elif result.disagrees:
        enqueue(clip_id=result.clip_id, reason=Reason.SHADOW)


def undisputed_reason(clip: Clip) -> Reason:
    result = clip.results.filter(state=Result.State.CURRENT).first()
    return reason_for(result) if result else Reason.RANDOM


def reason_for(result: Result) -> Reason:
    if result.judgement and result.judgement.maybes:
        return Reason.MAYBE
    if result.judgement and abs(result.judgement.score - MATCH_SCORE) <= NEAR_SCORE:
        return Reason.NEAR_THRESHOLD
    if result.outcome != Outcome.MIMIC and result.gate and result.gate.score is not None:  # It overrules no match.
        gap = log_odds(result.gate.score) - log_odds(result.gate.point.values["parrot"])
        if abs(gap) <= NEAR_LOG_ODDS:
            return Reason.NEAR_THRESHOLD
    return Reason.RANDOM


def log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-9), 1 - 1e-9)
    return math.log(probability / (1 - probability))
