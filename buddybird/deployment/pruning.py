"""Deleting what versions leave behind once they no longer run."""

from datetime import datetime, timedelta

from django.db import transaction

from buddybird.deployment.promotion import previous_point
from buddybird.pipeline.models import Result
from buddybird.registry.models import Deployment, Kind, ModelVersion
from gating.models import GateResult
from judging.models import Encoding, Judgement

SHADOW_RESULTS_KEPT = timedelta(days=30)
# A new version's references are encoded before it goes live.
NEW_VERSIONS_SPARED = timedelta(days=1)
# Small enough that no upload waits long for the write lock.
ROWS_A_WRITE = 200


def prune_encodings(now: datetime) -> None:
    """Those of each version that is not live, in shadow or one rollback away. They are made again if needed."""
    needed = [
        *Deployment.objects.values_list("point__version", flat=True),
        *(point.version_id for kind in (Kind.GATE, Kind.JUDGE) if (point := previous_point(kind))),
    ]
    retired = ModelVersion.objects.filter(created_at__lt=now - NEW_VERSIONS_SPARED).exclude(id__in=needed)
    while batch := list(Encoding.objects.filter(version__in=retired).values_list("id", flat=True)[:ROWS_A_WRITE]):
        Encoding.objects.filter(id__in=batch).delete()


def prune_shadow_results(now: datetime) -> None:
    old = Result.objects.filter(state=Result.State.SHADOW, created_at__lt=now - SHADOW_RESULTS_KEPT)
    while batch := list(old.values_list("id", "gate", "judgement")[:ROWS_A_WRITE]):
        results, gates, judgements = zip(*batch, strict=True)
        with transaction.atomic():
            Result.objects.filter(id__in=results).delete()
            GateResult.objects.filter(id__in=gates).delete()
            Judgement.objects.filter(id__in=judgements).delete()
