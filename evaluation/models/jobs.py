from datetime import timedelta

from django.conf import settings
from django.db import models
from django.db.models import F, Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.leases import Leased
from buddybird.households.models import Clip
from buddybird.registry.models import Deployment, OperatingPoint
from evaluation.jobs.kinds import KINDS
from evaluation.models.datasets import Dataset


class Job(models.Model):
    class State(models.TextChoices):
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("running")
        DONE = "done", _("done")
        FAILED = "failed", _("failed")
        CANCELLED = "cancelled", _("cancelled")

    OPEN = (State.WAITING, State.RUNNING)

    kind = models.CharField(_("kind"), max_length=20)
    title = models.CharField(_("title"), max_length=300)
    dataset = models.ForeignKey(Dataset, models.SET_NULL, null=True, related_name="jobs", verbose_name=_("dataset"))
    unsplit = models.BooleanField(_("all data unsplit"), default=False)
    params = models.JSONField(default=dict)
    urgent = models.BooleanField(default=False)

    state = models.CharField(_("state"), max_length=10, choices=State, default=State.WAITING, db_index=True)
    error = models.TextField(_("error"), blank=True)
    # Set when the work is planned: the dataset's Extent, and what was live.
    size = models.PositiveIntegerField(null=True)
    household_words = models.PositiveIntegerField(null=True)
    live_gate = models.ForeignKey(OperatingPoint, models.PROTECT, null=True, related_name="+")
    live_judge = models.ForeignKey(OperatingPoint, models.PROTECT, null=True, related_name="+")
    candidate = models.ForeignKey(OperatingPoint, models.PROTECT, null=True, related_name="jobs")
    report = models.JSONField(default=list)
    # What later steps and the dashboard act on, such as `version`, `adopted`, `worse`, `over_cap` and `erased`.
    findings = models.JSONField(default=dict)

    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", verbose_name=_("by")
    )
    created_at = models.DateTimeField(_("created"), default=timezone.now)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("job")
        verbose_name_plural = _("jobs")
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"#{self.pk} {KINDS[self.kind].title}: {self.title}"

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    def live_point(self, kind: str) -> OperatingPoint | None:
        return self.live_gate if kind == "gate" else self.live_judge

    @property
    def measured_live(self) -> bool:
        """Whether its report has figures for the versions that were live."""
        has_figures = self.state == self.State.DONE and self.kind != "promote" and not self.findings.get("erased")
        return has_figures and bool(self.live_judge_id) and bool(self.candidate_id or self.params.get("with_live"))

    @property
    def may_run_again(self) -> bool:
        """A promotion is asked for again on its comparison's page, which checks the grounds anew."""
        has_ended_badly = self.state in (self.State.FAILED, self.State.CANCELLED) or self.findings.get("erased")
        return bool(has_ended_badly and self.kind != "promote" and (self.dataset_id or not KINDS[self.kind].on_dataset))

    def share_done(self) -> float:
        if self.state == self.State.DONE:
            return 1.0
        sums = self.chunks.aggregate(done=Sum(F("weight") * F("progress")), total=Sum("weight"))
        return sums["done"] / sums["total"] if sums["total"] else 0.0

    def time_left(self) -> timedelta | None:
        """At the pace so far."""
        if self.state != self.State.RUNNING or not self.started_at or (done := self.share_done()) < 0.01:
            return None
        return (timezone.now() - self.started_at) * (1 - done) / done


class Chunk(Leased):
    """One call of a job's `action`. It waits until every chunk of an earlier stage is done."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    stage = models.PositiveSmallIntegerField()
    action = models.CharField(max_length=50)
    arguments = models.JSONField(default=dict)
    weight = models.FloatField(default=0)  # About the number of encoder passes.
    progress = models.FloatField(default=0)
    output = models.BinaryField(default=b"")

    class Meta:
        indexes = [models.Index(fields=["status"], name="chunk_by_status")]

    def __str__(self) -> str:
        return f"{self.action} of job {self.job_id}"


class ShadowClip(Leased):
    """A clip that a shadow has begun on, and not yet given a result."""

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.clip_id)


class LiveModel(Deployment):
    """Gives the page of live models its place in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
        verbose_name = _("live model")
        verbose_name_plural = _("live models")
