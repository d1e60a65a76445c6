"""From a finished comparison to a live version."""

from collections.abc import Iterator

from django.utils.translation import gettext

from buddybird.common.refusal import Refusal
from buddybird.deployment.promotion import check_servable, go_live
from buddybird.fitting.examples import Progress
from buddybird.households.models import User
from buddybird.registry.loading import deployed_points
from buddybird.registry.models import name_digest
from evaluation.jobs.forgetting import forget_erased
from evaluation.jobs.queue import close_job, start_job
from evaluation.jobs.work import Step, Work
from evaluation.models import FittedOn, Item, Job, Side
from evaluation.study.report import Report, find_table, note
from evaluation.study.report import phrase as _


def check_grounds(job: Job) -> None:
    """Raises Refusal unless the job may put its candidate live."""
    forget_erased(job)
    if job.state != Job.State.DONE or not job.candidate or not (comparison := find_table(job.report, "comparison")):
        raise Refusal("no_comparison", gettext("Only a finished comparison with the live version can promote."))
    check_servable(job.candidate.version)
    if job.unsplit:
        raise Refusal("unsplit", gettext("This job used all data unsplit, so it is no ground for promotion."))
    tested = Item.objects.filter(dataset=job.dataset, side=Side.TEST).order_by()
    names = {name_digest(name) for name in tested.values_list("household_name", flat=True).distinct()}
    fitted_here = FittedOn.objects.filter(version=job.candidate.version, household__in=tested.values("household"))
    if fitted_here.exists() or not names.isdisjoint(job.candidate.version.fitted_on):
        raise Refusal("not_held_out", gettext("The candidate was fitted on households of this test side."))
    if job.findings.get("over_cap"):
        raise Refusal("over_cap", gettext("The candidate makes more false matches an hour than the policy allows."))
    if not any("value" in difference for *_cells, difference, _verdict in comparison["rows"]):
        raise Refusal("too_few_cases", gettext("The test side has too few cases to compare anything."))
    live = deployed_points()
    if live[job.candidate.version.kind] == job.candidate:
        raise Refusal("already_live", gettext("This candidate is live."))
    if (live["gate"], live["judge"]) != (job.live_gate, job.live_judge):
        raise Refusal("stale", gettext("The live models have changed since this comparison. Compare again."))


def promote(*, job: Job, by: User | None = None, reason: str = "") -> Job:
    """Check the grounds, and start the job that makes the switch."""
    check_grounds(job)
    if job.findings["worse"] and not reason.strip():
        raise Refusal("reason_needed", gettext("The candidate is worse on some measure. Write why it should go live."))
    under_way = Job.objects.filter(kind="promote", state__in=Job.OPEN, candidate=job.candidate).first()
    evidence = {
        "job": job.pk,
        "dataset": str(job.dataset or ""),
        "simulated": bool(job.dataset and job.dataset.simulated),
        "worse": job.findings["worse"],
        "comparison": find_table(job.report, "comparison"),
    }
    assert job.candidate
    compared_with = job.live_gate_id if job.candidate.version.kind == "gate" else job.live_judge_id
    params = {"reason": reason.strip(), "evidence": evidence, "replacing": compared_with}
    return under_way or start_job(
        kind="promote", title=str(job.candidate), by=by, urgent=True, candidate=job.candidate, params=params
    )


class GoingLive(Work):
    """The job closes in the switch's transaction, so one that says it was cancelled has changed nothing."""

    def plan(self) -> Iterator[Step]:
        return iter(())

    def report(self, progress: Progress) -> Report:
        point = self.job.candidate
        assert point

        def close() -> None:
            if not close_job(self.job, Job.State.DONE, report=report):
                raise Refusal("cancelled", "The promotion was cancelled.")

        report = [note(_("Went live: %(name)s.", name=str(point)))]
        go_live(point=point, by=self.job.created_by, progress=progress, along_with=close, **self.params)
        return report
