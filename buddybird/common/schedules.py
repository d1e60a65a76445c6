"""Periods that the clock cannot upset. By the clock, a step back of an hour would stop every sweep for an hour."""

import time
from datetime import UTC, datetime, timedelta

from celery.schedules import schedule

_STARTED, _STARTED_MONOTONIC = datetime.now(UTC), time.monotonic()


def every(seconds: float) -> schedule:
    return schedule(seconds, nowfun=_steady_now)


def _steady_now() -> datetime:
    return _STARTED + timedelta(seconds=time.monotonic() - _STARTED_MONOTONIC)
