"""A candidate judges live clips after the live version has, and changes nothing that owners see."""

import logging
import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from buddybird.common.outages import OUTAGES
from buddybird.deployment.promotion import check_servable
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.detect import detect
from buddybird.pipeline.models import Result
from buddybird.pipeline.publish import add_result, record
from buddybird.registry.loading import LoadedModels, deployed_points, load_models
from buddybird.registry.models import Deployment, Kind, OperatingPoint

logger = logging.getLogger(__name__)

# A shadow that falls further behind than this skips clips, and so its search stays short.
LONGEST_LAG = timedelta(hours=1)
CLIPS_A_LOOK = 20


def start_shadow(point: OperatingPoint) -> None:
    check_servable(point.version)
    since = {"point": point, "since": timezone.now()}
    Deployment.objects.update_or_create(kind=point.version.kind, role=Deployment.Role.SHADOW, defaults=since)


def stop_shadow(kind: str) -> None:
    Deployment.objects.filter(kind=kind, role=Deployment.Role.SHADOW).delete()


def shadow_since() -> datetime | None:
    """A gate and a judge in shadow run as a pair, so their results count from when the later one began."""
    return Deployment.objects.filter(role=Deployment.Role.SHADOW).aggregate(since=Max("since"))["since"]


def shadow_results() -> QuerySet[Result]:
    since = shadow_since()
    return Result.objects.filter(state=Result.State.SHADOW, created_at__gte=since) if since else Result.objects.none()


def run_shadow(seconds: float) -> bool:
    """Judge clips for about `seconds`. True if it stopped only because the time was up."""
    deadline = time.monotonic() + seconds
    while since := shadow_since():
        judged = Result.objects.filter(
            ~Exists(Result.objects.filter(clip=OuterRef("clip"), state=Result.State.SHADOW, created_at__gte=since)),
            state=Result.State.CURRENT,
            created_at__gte=max(since, timezone.now() - LONGEST_LAG),
            gate__isnull=False,
        )
        waiting = list(judged.exclude(clip__audio="").select_related("clip").order_by("created_at")[:CLIPS_A_LOOK])
        if not waiting:
            break
        points = deployed_points() | deployed_points(Deployment.Role.SHADOW)
        loaded = load_models(points[Kind.GATE], points[Kind.JUDGE])
        for live in waiting:
            _judge_in_shadow(live, loaded, since)
            if time.monotonic() > deadline:
                return True
    return False


def _judge_in_shadow(live: Result, loaded: LoadedModels, since: datetime) -> None:
    clip, detection, failure = live.clip, None, ""
    try:
        detection = detect(clip, loaded)
    except OUTAGES:
        raise
    except Exception as error:
        logger.exception("The shadow failed on clip %s", clip.id)
        failure = f"{type(error).__name__}: {error}"
    with transaction.atomic():
        # The clip may have been deleted, or taken by another worker.
        if not Clip.objects.select_for_update().filter(id=clip.id).exists():
            return
        if shadow_since() != since or shadow_results().filter(clip=clip).exists():
            return
        if not detection:
            add_result(clip, state=Result.State.SHADOW, outcome=Outcome.FAILED, error=failure, disagrees=True)
            return
        said = (detection.verdict.outcome, {match.word for match in detection.verdict.matches})
        record(clip, detection, state=Result.State.SHADOW, disagrees=said != (live.outcome, set(praised_words(live))))


def praised_words(result: Result) -> list[str]:
    return [match.word for match in result.judgement.matches] if result.judgement else []
