"""A claimed clip's way to its result, and each way in which that can go wrong."""

import logging
from collections import deque
from collections.abc import Iterator, Sequence

from buddybird.audio.decode import AudioError
from buddybird.common.leases import MAX_ATTEMPTS, Status
from buddybird.common.outages import OUTAGES, once_database_is_back
from buddybird.enrolment.vocabulary import choose_vocabulary
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.detect import Assessment, add_result, assess, gather, record
from buddybird.pipeline.models import Result
from buddybird.pipeline.publish import publishing
from buddybird.registry.loading import LoadedModels

logger = logging.getLogger(__name__)


class ClaimLost(Exception):
    """The clip was deleted, or another worker has it now."""


class ReferencesChanged(Exception):
    pass


def judge_claimed(clips: Sequence[Clip], loaded: LoadedModels) -> Clip | None:
    """Take claimed clips to their results, back to the queue, or to failure. Gives the one that an outage stopped.

    They take each step in turn, which finds that step's code still in the processor's cache.
    """
    journeys = deque((clip, _journey(clip, loaded)) for clip in clips)
    while journeys:
        clip, steps = journeys[0]
        try:
            next(steps)
            journeys.rotate(-1)
        except StopIteration:
            journeys.popleft()
        except OUTAGES as error:
            logger.warning("Clip %s waits for the database or the storage: %s", clip.id, error)
            for unfinished, _steps in journeys:
                once_database_is_back(unfinished.give_back)
            return clip
    return None


def _journey(clip: Clip, loaded: LoadedModels) -> Iterator[None]:
    try:
        case = gather(clip, loaded)
        yield
        assessment = assess(case)
        yield
        commit(clip, assessment)
        facts = {"clip": clip.id, "outcome": clip.outcome, "attempt": clip.attempts, "seconds": assessment.seconds}
        logger.info("Clip %s: %s", clip.id, clip.outcome, extra={"facts": facts})
    except ClaimLost:
        pass
    except ReferencesChanged:
        clip.give_back()
    except OUTAGES:
        raise
    except AudioError as error:
        fail(clip, str(error))
    except Exception as error:
        if clip.while_claimed().exists():  # Otherwise it was deleted, with its audio, or is another worker's.
            logger.exception("Attempt %d at clip %s failed", clip.attempts, clip.id)
            retry_or_fail(clip, f"{type(error).__name__}: {error}")


def commit(clip: Clip, assessment: Assessment) -> None:
    with publishing(clip):
        if not clip.finish():
            raise ClaimLost
        if choose_vocabulary(clip) != assessment.vocabulary:
            raise ReferencesChanged
        record(clip, assessment)


def retry_or_fail(clip: Clip, error: str) -> None:
    if clip.attempts >= MAX_ATTEMPTS:
        fail(clip, error)
    else:
        # The token stays: a worker that was only slow may still commit, until someone else claims the clip.
        clip.while_claimed().update(status=Status.QUEUED, lease_until=None)


def fail(clip: Clip, error: str) -> None:
    try:
        with publishing(clip):
            if not clip.finish(Status.FAILED):
                raise ClaimLost
            # Failing to judge a clip again must not take away the verdict that it has.
            judged = clip.results.filter(state=Result.State.CURRENT).exclude(outcome=Outcome.FAILED).exists()
            state = Result.State.SUPERSEDED if judged else Result.State.CURRENT
            add_result(clip, state=state, outcome=Outcome.FAILED, error=error)
    except ClaimLost:
        pass


def requeue_overdue() -> None:
    for clip in Clip.overdue():
        retry_or_fail(clip, "The worker died or stalled on this clip at every attempt.")
