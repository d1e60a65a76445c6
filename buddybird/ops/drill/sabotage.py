"""Makes a worker obey the drill's switches. Only the drill's settings import it."""

import os
import signal
import time
from typing import Any

from buddybird.celery import app
from buddybird.households.models import Clip
from buddybird.ops.drill import switches
from buddybird.pipeline import worker
from buddybird.pipeline.queue import RoundRobin

DWELL_SECONDS = 0.25
_real_detect, _real_claim = worker.detect, RoundRobin.claim


def _detect(clip: Clip, loaded: Any) -> Any:
    if clip.client_id == switches.FATAL_CLIENT_ID and switches.CRASH:
        os.kill(os.getpid(), signal.SIGKILL)
    if switches.SLOW:
        time.sleep(DWELL_SECONDS)
    return _real_detect(clip, loaded)


def _claim(self: RoundRobin, skip: Any = ()) -> Clip | None:
    return None if switches.HOLD else _real_claim(self, skip)


worker.detect = _detect
RoundRobin.claim = _claim  # type: ignore[method-assign]


@app.task(name="drill.long_job")
def long_job() -> None:
    """Goes where an evaluation goes, and stays until it is told to stop."""
    switches.BUSY.set(True)
    while switches.BUSY:
        time.sleep(0.1)
