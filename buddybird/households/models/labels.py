from collections.abc import Set
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce
from buddybird.households.models.accounts import User
from buddybird.households.models.clips import Clip, Outcome
from buddybird.households.models.words import Word


class LabelQuerySet(models.QuerySet["Label"]):
    def standing(self) -> Self:
        return self.filter(undo__isnull=True)


class Label(WrittenOnce):
    """What staff, or an imported manifest, say a clip or a stretch of it is. See `labelling.labels.add_label`."""

    class Kind(models.TextChoices):
        MIMIC = "mimic", _("mimic")
        NON_SPEECH = "non_speech", _("non-speech")
        HUMAN = "human", _("human")
        NOISE = "noise", _("noise")
        UNSURE = "unsure", _("unsure")

    class QueueReason(models.TextChoices):
        DISPUTED = "disputed", _("disputed by the owner")
        MAYBE = "maybe", _("a maybe")
        NEAR_THRESHOLD = "near_threshold", _("near a threshold")
        SHADOW = "shadow", _("shadow disagreement")
        RANDOM = "random", _("random share")
        CHOSEN = "chosen", _("chosen by staff")
        IMPORTED = "imported", _("imported")

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="labels", verbose_name=_("clip"))
    kind = models.CharField(_("kind"), max_length=10, choices=Kind)
    # The text says what was spoken, by the bird or a person; the link is set when the household teaches it.
    word_text = models.CharField(_("word"), max_length=100, blank=True)
    word = models.ForeignKey(
        Word, models.SET_NULL, null=True, blank=True, related_name="labels", verbose_name=_("taught word")
    )
    inaccurate = models.BooleanField(_("inaccurate"), default=False)
    # Seconds into the clip. pipeline/annotation.py says what a label without them is about.
    start = models.FloatField(_("start"), null=True, blank=True)
    end = models.FloatField(_("end"), null=True, blank=True)
    queue_reason = models.CharField(_("why queued"), max_length=16, choices=QueueReason, default=QueueReason.CHOSEN)
    reviewer = models.ForeignKey(
        User, models.SET_NULL, null=True, blank=True, related_name="labels", verbose_name=_("reviewer")
    )
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False, db_index=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        verbose_name = _("label")
        verbose_name_plural = _("labels")
        constraints = [
            models.CheckConstraint(condition=Q(kind="mimic") | Q(inaccurate=False), name="only_mimics_are_inaccurate"),
            models.CheckConstraint(
                condition=Q(start=None, end=None) | Q(start__isnull=False, end__isnull=False, start__lt=F("end")),
                name="a_label_has_a_whole_stretch_or_none",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.word_text}".strip()


class LabelUndo(WrittenOnce):
    """Withdraws a label, which stays on record."""

    label = models.OneToOneField(Label, models.CASCADE, related_name="undo")
    reviewer = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return str(self.label)


class Feedback(models.Model):
    """An owner's opinion of one verdict. "Wrong" raises review priority, and takes a mimic out of the counts."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="feedback", verbose_name=_("clip"))
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("user"))
    right = models.BooleanField(_("right"))
    outcome = models.CharField(_("outcome shown"), max_length=12, choices=Outcome, blank=True)
    words = models.JSONField(_("words shown"), default=list, blank=True)  # The keys of its matches, or else its maybes.
    current = models.BooleanField(_("still shown"), default=True)  # False while the clip shows another verdict.
    note = models.CharField(_("note"), max_length=500, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("feedback")
        verbose_name_plural = _("feedback")
        indexes = [models.Index(fields=["right", "created_at"], name="feedback_by_opinion")]

    def __str__(self) -> str:
        return str(_("right") if self.right else _("wrong"))

    @property
    def disputes(self) -> bool:
        """Whether it calls wrong what the clip shows now."""
        return self.current and not self.right

    def is_about(self, outcome: str, words: Set[str]) -> bool:
        """A word that was called wrong stays so whatever joins it; "right" vouches for nothing new."""
        if outcome != self.outcome:
            return False
        return words == set(self.words) or (not self.right and not words.isdisjoint(self.words))
