"""A candidate judges live clips after the live version has, and changes nothing that owners see."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from buddybird.deployment.promotion import check_servable
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.detect import detect
from buddybird.pipeline.models import Result
from buddybird.pipeline.publish import add_result, record
from buddybird.registry.loading import deployed_points, load_models
from buddybird.registry.models import Deployment, Kind, OperatingPoint

# A shadow that falls further behind than this skips clips, and so its search stays short.
LONGEST_LAG = timedelta(hours=1)
# A candidate that fails on so many clips in a row may be killing the worker, which has jobs to do.
MOST_FAILURES = 3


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


def has_given_up() -> bool:
    latest = shadow_results().order_by("-created_at").values_list("outcome", flat=True)[:MOST_FAILURES]
    return list(latest) == [Outcome.FAILED] * MOST_FAILURES


def awaiting_shadow(since: datetime) -> QuerySet[Result]:
    """Live results, the oldest first."""
    judged = Result.objects.filter(
        ~Exists(Result.objects.filter(clip=OuterRef("clip"), state=Result.State.SHADOW, created_at__gte=since)),
        state=Result.State.CURRENT,
        created_at__gte=max(since, timezone.now() - LONGEST_LAG),
        gate__isnull=False,
    )
    return judged.exclude(clip__audio="").select_related("clip").order_by("created_at")


def judge_in_shadow(live: Result, since: datetime) -> None:
    points = deployed_points() | deployed_points(Deployment.Role.SHADOW)
    detection = detect(live.clip, load_models(points[Kind.GATE], points[Kind.JUDGE]))
    said = (detection.verdict.outcome, {match.word for match in detection.verdict.matches})
    with transaction.atomic():
        if _is_wanted(live.clip, since):
            disagrees = said != (live.outcome, set(praised_words(live)))
            record(live.clip, detection, state=Result.State.SHADOW, disagrees=disagrees)


@transaction.atomic
def record_shadow_failure(clip: Clip, since: datetime, error: str) -> None:
    if _is_wanted(clip, since):
        add_result(clip, state=Result.State.SHADOW, outcome=Outcome.FAILED, error=error, disagrees=True)


def _is_wanted(clip: Clip, since: datetime) -> bool:
    """The clip may have been deleted or taken by another worker, and the shadow stopped."""
    exists = Clip.objects.select_for_update().filter(id=clip.id).exists()
    return exists and shadow_since() == since and not shadow_results().filter(clip=clip).exists()


def praised_words(result: Result) -> list[str]:
    return [match.word for match in result.judgement.matches] if result.judgement else []
