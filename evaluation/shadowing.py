"""The queue of clips for a shadow. A clip that kills the worker is tried three times, as a live one is."""

import logging
import time
from contextlib import suppress
from datetime import datetime

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from buddybird.common.leases import Status
from buddybird.deployment import shadow
from buddybird.encoders.download import ModelError
from buddybird.pipeline.models import Result
from evaluation.models import ShadowClip

logger = logging.getLogger(__name__)

CLIPS_A_LOOK = 20


def run_shadow(seconds: float, worker: str = "") -> bool:
    """Judge clips for about `seconds`. True if it stopped only because the time was up."""
    deadline = time.monotonic() + seconds
    ShadowClip.requeue_overdue(fail=_fail)
    while since := shadow.shadow_since():
        taken = ShadowClip.objects.filter(status=Status.RUNNING).values("clip")
        if not (waiting := list(shadow.awaiting_shadow(since).exclude(clip__in=taken)[:CLIPS_A_LOOK])):
            break
        for live in waiting:
            if shadow.has_given_up() or not _judge(live, since, worker):
                return False
            if time.monotonic() > deadline:
                return True
    return False


def drop_stale_attempts() -> None:
    ShadowClip.objects.filter(created_at__lt=timezone.now() - shadow.LONGEST_LAG).delete()


def _judge(live: Result, since: datetime, worker: str) -> bool:
    """False if the models cannot be had yet."""
    row = None
    with suppress(IntegrityError):  # The clip has just been deleted.
        row = ShadowClip.objects.get_or_create(clip=live.clip)[0]
    if row and row.claim(worker=worker, lease=settings.CLIP_LEASE):
        with row.attempt(fail=_fail, hopeless=(Exception,)):
            try:
                shadow.judge_in_shadow(live, since)
            except ModelError as error:
                logger.warning("The shadow has to wait: %s", error)
                row.give_back()
                return False
            row.while_claimed().delete()
    return True


@transaction.atomic
def _fail(row: ShadowClip, error: Exception) -> None:
    # The clip's row first, as in deleting it, so that the two cannot deadlock.
    if (since := shadow.shadow_since()) and since <= row.created_at and row.while_claimed().exists():
        shadow.record_shadow_failure(row.clip, since, str(error) or type(error).__name__)
    row.while_claimed().delete()
