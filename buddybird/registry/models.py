import hashlib

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce

HOURLY_CAP = "false_matches_an_hour"


def name_digest(household: str) -> str:
    """Stands for a household's name in a version, which outlives the household."""
    return hashlib.sha256(household.encode()).hexdigest()[:16]


class Kind(models.TextChoices):
    GATE = "gate", _("gate")
    JUDGE = "judge", _("judge")
    VOICE = "voice", _("voice")


class ModelVersion(WrittenOnce):
    """All that is needed to rebuild one model: its settings in `spec`, and its fitted arrays in storage."""

    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    title = models.CharField(_("title"), max_length=200)
    licence = models.CharField(_("licence"), max_length=200)
    servable = models.BooleanField(_("licence allows serving"))
    calibrated = models.BooleanField(_("calibrated"))
    spec = models.JSONField(_("specification"))
    arrays = models.FileField(_("arrays"), upload_to="versions", blank=True, max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)  # Of the kind, the spec and the arrays.
    # For one that came as a file: the `name_digest` of each household that it was fitted on.
    fitted_on = models.JSONField(default=list, db_default=models.Value([], models.JSONField()), editable=False)
    note = models.TextField(_("note"), blank=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("made by")
    )
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("model version")
        verbose_name_plural = _("model versions")
        permissions = [("promote_modelversion", "Can put a model version live, or roll it back")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}: {self.title}"


class ThresholdPolicy(WrittenOnce):
    """Caps on false accepts, such as {"human": 0.02}, from which each version derives its own thresholds."""

    kind = models.CharField(_("kind"), max_length=10, choices=Kind.choices[:2])
    name = models.CharField(_("name"), max_length=50)
    caps = models.JSONField(_("caps"))
    built_in = models.BooleanField(_("built in"), default=False, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("threshold policy")
        verbose_name_plural = _("threshold policies")
        ordering = ["kind", "id"]
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_policy_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def hourly_cap(self) -> float | None:
        """On false matches. Only a job can set thresholds for it, since that takes long recordings."""
        return self.caps.get(HOURLY_CAP)


class OperatingPoint(WrittenOnce):
    """One version's thresholds under one policy. This is what goes live, and what a result names."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="points", verbose_name=_("version"))
    policy = models.ForeignKey(ThresholdPolicy, models.PROTECT, related_name="points", verbose_name=_("policy"))
    values = models.JSONField(_("thresholds"))
    plain = models.JSONField(_("thresholds without a confidence bound"))
    proven = models.BooleanField(_("caps proven"))
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("operating point")
        verbose_name_plural = _("operating points")
        constraints = [models.UniqueConstraint(fields=["version", "policy"], name="one_point_per_policy")]

    def __str__(self) -> str:
        return f"{self.version}, {self.policy}"


class Deployment(models.Model):
    """Which gate and judge serve owners now, and which candidates run in their shadow."""

    class Role(models.TextChoices):
        LIVE = "live", _("live")
        SHADOW = "shadow", _("shadow")

    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.LIVE)
    point = models.ForeignKey(OperatingPoint, models.PROTECT, related_name="+", verbose_name=_("operating point"))
    since = models.DateTimeField(_("since"), default=timezone.now)

    class Meta:
        verbose_name = _("deployment")
        verbose_name_plural = _("deployments")
        constraints = [models.UniqueConstraint(fields=["kind", "role"], name="one_deployment_per_role")]

    def __str__(self) -> str:
        return f"{self.role} {self.kind}"


class Promotion(WrittenOnce):
    """The log of going live."""

    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    point = models.ForeignKey(OperatingPoint, models.PROTECT, related_name="promotions", verbose_name=_("went live"))
    replaced = models.ForeignKey(
        OperatingPoint, models.PROTECT, null=True, blank=True, related_name="+", verbose_name=_("replaced")
    )
    is_rollback = models.BooleanField(_("rollback"), default=False)
    reason = models.TextField(_("reason"), blank=True)
    evidence = models.JSONField(_("evidence"), default=dict, blank=True)
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("by")
    )
    created_at = models.DateTimeField(_("when"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("promotion")
        verbose_name_plural = _("promotions")

    def __str__(self) -> str:
        return str(self.point)
