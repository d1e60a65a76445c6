"""Taking out of jobs what their datasets have lost.

A recording's own score can be cut from a report. A household or a word is in every mean and curve, so when one
of those goes, so does the report.
"""

from functools import cache

from django.db import transaction
from django.db.models import QuerySet

from evaluation.jobs.queue import begin_anew
from evaluation.models import Dataset, Item, Job
from evaluation.models.datasets import Extent
from evaluation.study.report import Report, note
from evaluation.study.report import phrase as _

ERASED = note(_("This report has been deleted, because data that it was made from has been withdrawn or erased."))


def follow_erasure(jobs: QuerySet[Job]) -> None:
    """Running jobs start over, and finished ones forget."""
    extent_of = cache(_extent_of)
    for job in jobs.exclude(size=None).defer("report").select_related("dataset"):
        if (extent := extent_of(job.dataset)) == (job.size, job.household_words):
            continue
        if job.is_open:
            begin_anew(job)
        else:
            _forget(job, extent)


def forget_erased(job: Job) -> None:
    """Bring a finished job's report, stored and in hand, up to date. Whatever shows a report calls this first."""
    if job.size is not None and (extent := _extent_of(job.dataset)) != (job.size, job.household_words):
        _forget(job, extent)


def _extent_of(dataset: Dataset | None) -> Extent:
    return dataset.extent() if dataset else Extent(0, 0)


@transaction.atomic
def _forget(job: Job, extent: Extent) -> None:
    if job.state != Job.State.DONE:
        return
    # Read again under the lock, so that one request cannot write back what another has just deleted.
    job.refresh_from_db(from_queryset=Job.objects.select_for_update(), fields=["report", "household_words"])
    if extent.household_words == job.household_words:
        held = Item.objects.held().filter(dataset=job.dataset_id).values_list("pk", flat=True)
        _keep_scores_of(job.report, set(map(str, held)))
        job.size = extent.recordings
    else:
        job.report, job.findings, job.size, job.household_words = [ERASED], {"erased": True}, None, None
    job.save(update_fields=["report", "findings", "size", "household_words"])


def _keep_scores_of(report: Report, items: set[str]) -> None:
    for cell in (cell for block in report for row in block.get("rows", ()) for cell in row):
        if isinstance(cell, dict) and "clips" in cell:
            cell["clips"] = [[item, score] for item, score in cell["clips"] if item in items]
