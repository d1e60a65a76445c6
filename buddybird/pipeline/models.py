from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.households.models import Bird, Clip, Outcome
from gating.models import GateResult
from judging.models import Judgement


class Result(models.Model):
    """One run of the models on a clip. Each stage that it reached names its version and policy."""

    class State(models.TextChoices):
        CURRENT = "current", _("current")
        SUPERSEDED = "superseded", _("superseded")
        SHADOW = "shadow", _("shadow")

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="results", verbose_name=_("clip"))
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.CURRENT)
    outcome = models.CharField(_("outcome"), max_length=12, choices=Outcome)
    reason = models.CharField(_("reason"), max_length=40, blank=True)  # The engine's code for why it is no mimic.
    gate = models.OneToOneField(
        GateResult, models.CASCADE, null=True, blank=True, related_name="result", verbose_name=_("gate result")
    )
    judgement = models.OneToOneField(
        Judgement, models.CASCADE, null=True, blank=True, related_name="result", verbose_name=_("judgement")
    )
    # Whose voice it was, where the clip names no bird.
    bird = models.ForeignKey(Bird, models.SET_NULL, null=True, editable=False, related_name="+", db_index=False)
    disagrees = models.BooleanField(_("disagrees with the live result"), default=False)  # For shadow results.
    error = models.TextField(_("error"), blank=True)
    seconds = models.FloatField(_("seconds of computation"), null=True, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("result")
        verbose_name_plural = _("results")
        constraints = [
            models.UniqueConstraint(fields=["clip"], condition=Q(state="current"), name="one_current_result")
        ]
        indexes = [
            # With the state first, SQLite would walk every current result to find a few clips' own.
            models.Index(fields=["created_at", "state"], name="result_by_time"),
            models.Index(fields=["created_at"], condition=Q(disagrees=True), name="result_by_disagreement"),
            models.Index(fields=["created_at"], condition=Q(state="shadow"), name="shadow_result_by_time"),
            models.Index(fields=["bird"], condition=Q(bird__isnull=False), name="result_by_bird"),
        ]

    def __str__(self) -> str:
        return self.get_outcome_display()


class Heartbeat(models.Model):
    """When a clip worker last had the live models loaded and was ready for work."""

    worker = models.CharField(max_length=200, primary_key=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.worker

    @classmethod
    def alive(cls) -> list[str]:
        # After the clock steps back, a dead worker's last beat lies in the future.
        now, lately = timezone.now(), timedelta(seconds=45)
        return list(cls.objects.filter(seen_at__range=(now - lately, now + lately)).values_list("worker", flat=True))

    @classmethod
    def forgotten(cls) -> models.QuerySet["Heartbeat"]:
        return cls.objects.filter(seen_at__lt=timezone.now() - timedelta(days=1))


class ClockReading(models.Model):
    """What the clock showed, and for how long the installation had been seen to run by then."""

    shown = models.DateTimeField()
    running = models.DurationField()

    def __str__(self) -> str:
        return self.shown.isoformat()
