"""What a clip worker does when it is woken."""

import time
from uuid import UUID

from django.utils import timezone

from buddybird.pipeline.journey import judge_claimed
from buddybird.pipeline.models import Heartbeat
from buddybird.pipeline.queue import RoundRobin
from buddybird.registry.loading import live_models

HEARTBEAT_SECONDS = 4
# A few unreadable files should not hold up the rest, but many mean that the storage is down.
OUTAGES_A_SHIFT = 5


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
            if not (clips := self._queue.claim(skip=out_of_reach)):
                break
            if stopped := judge_claimed(clips, loaded):
                out_of_reach.add(stopped.id)
            elif time.monotonic() > deadline:
                return True
        return False

    def _beat(self) -> None:
        if time.monotonic() >= self._next_heartbeat:
            Heartbeat(worker=self.name, seen_at=timezone.now()).save()
            self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
