"""What a clip worker does when it is woken: claim a clip, detect, publish, and again."""

import logging
import time
from uuid import UUID

from django.utils import timezone

from buddybird.audio.decode import AudioError
from buddybird.common.outages import OUTAGES
from buddybird.households.models import Clip
from buddybird.pipeline.detect import detect
from buddybird.pipeline.models import Heartbeat
from buddybird.pipeline.publish import ReferencesChanged, publish_failure, publish_result
from buddybird.pipeline.queue import RoundRobin
from buddybird.registry.loading import LoadedModels, live_models

logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 4
# A few unreadable files should not hold up the rest, but many mean that the storage is down.
OUTAGES_A_SHIFT = 5


def judge_claimed(clip: Clip, loaded: LoadedModels) -> None:
    """Take a claimed clip to its result, back to the queue, or to failure."""
    with clip.attempt(fail=publish_failure, hopeless=(AudioError,)):
        detection = detect(clip, loaded)
        try:
            publish_result(clip, detection)
        except ReferencesChanged:
            clip.give_back()
        else:
            facts = {"clip": clip.id, "outcome": clip.outcome, "attempt": clip.attempts, "seconds": detection.seconds}
            logger.info("Clip %s: %s", clip.id, clip.outcome, extra={"facts": facts})


def requeue_overdue() -> None:
    Clip.requeue_overdue(fail=publish_failure)


class ClipWorker:
    def __init__(self, name: str) -> None:
        self.name = name
        self._queue = RoundRobin(name)
        self._next_heartbeat = 0.0

    def work(self, seconds: float) -> bool:
        """Judge waiting clips for about `seconds`. True if it stopped only because the time was up."""
        deadline = time.monotonic() + seconds
        out_of_reach: set[UUID] = set()
        # Models load before a clip is claimed, so a model that will not load costs no clip an attempt.
        while len(out_of_reach) < OUTAGES_A_SHIFT and (loaded := live_models()):
            self._beat()
            if not (clip := self._queue.claim(skip=out_of_reach)):
                break
            try:
                judge_claimed(clip, loaded)
            except OUTAGES as error:
                logger.warning("Clip %s waits for the database or the storage: %s", clip.id, error)
                out_of_reach.add(clip.id)
            else:
                if time.monotonic() > deadline:
                    return True
        return False

    def _beat(self) -> None:
        if time.monotonic() >= self._next_heartbeat:
            Heartbeat(worker=self.name, seen_at=timezone.now()).save()
            self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
