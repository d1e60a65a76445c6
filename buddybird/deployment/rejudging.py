"""Bringing old clips up to the live versions."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from buddybird.households.models import Clip
from buddybird.pipeline.models import Result
from buddybird.pipeline.queue import judge_again
from buddybird.registry.loading import deployed_points
from buddybird.registry.models import Kind

# Small enough that no upload waits long for the write lock.
CLIPS_A_WRITE = 500


def judge_outdated_again(*, days: int) -> int:
    """Queue, behind all new clips, those of the last days that another version or policy judged."""
    live = deployed_points()
    outdated = Result.objects.filter(
        ~Q(gate__point=live[Kind.GATE]) | (Q(judgement__isnull=False) & ~Q(judgement__point=live[Kind.JUDGE])),
        state=Result.State.CURRENT,
        gate__isnull=False,
        clip__created_at__gte=timezone.now() - timedelta(days=days),
    )
    ids = list(outdated.values_list("clip", flat=True))
    batches = (ids[first : first + CLIPS_A_WRITE] for first in range(0, len(ids), CLIPS_A_WRITE))
    return sum(judge_again(Clip.objects.filter(id__in=batch)) for batch in batches)
