"""Where a job keeps training that is under way. It has learned from the dataset, so it goes when any of that does."""

import shutil
from pathlib import Path

from django.conf import settings

from evaluation.models import Job


def checkpoint_of(job: Job) -> Path:
    """A job that starts over, as after an erasure, gets another."""
    return (
        settings.HOME_DIR / "checkpoints" / f"{job.pk}-{job.size}-{job.live_gate_id}-{job.live_judge_id}" / "tuning.pt"
    )


def drop_stale_checkpoints() -> None:
    if folders := set(settings.HOME_DIR.glob("checkpoints/*")):
        wanted = {checkpoint_of(job).parent for job in Job.objects.filter(state__in=Job.OPEN).defer("report")}
        for folder in folders - wanted:
            shutil.rmtree(folder, ignore_errors=True)
