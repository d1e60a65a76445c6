import uuid
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.spelling import MAX_KEY_LENGTH, spoken_language, tidy, word_key
from buddybird.households.models.accounts import Household
from buddybird.households.models.birds import Bird
from buddybird.households.models.recordings import Recording


class Word(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(
        Household,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="words",
        verbose_name=_("household"),
        help_text=_("Empty for a preset word, which staff keep."),
    )
    text = models.CharField(_("text"), max_length=100)
    key = models.CharField(max_length=MAX_KEY_LENGTH, db_index=True, editable=False)
    language = models.CharField(_("language"), max_length=12, blank=True)
    spoken_in = models.CharField(
        max_length=12, default="", editable=False
    )  # The language's bare code, stated or guessed.
    pronunciation = models.CharField(_("pronunciation"), max_length=200, blank=True)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False, db_index=True)

    class Meta:
        verbose_name = _("word")
        verbose_name_plural = _("words")
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(fields=["household", "key"], name="one_word_per_household"),
            models.UniqueConstraint(fields=["key"], condition=Q(household=None), name="one_preset_word"),
        ]

    def __str__(self) -> str:
        return self.text

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.text = tidy(self.text)
        self.key = word_key(self.text)
        self.spoken_in = spoken_language(self.text, self.language)
        super().save(*args, **kwargs)


class ReferenceQuerySet(models.QuerySet["Reference"]):
    def active(self) -> Self:
        """Those that may serve a live clip. Imported ones do not, until staff turn their sharing on."""
        return self.exclude(word__household__kind=Household.Kind.IMPORTED, word__household__sharing=False)


class Reference(Recording):
    """An example of how a word sounds."""

    class Origin(models.TextChoices):
        RECORDED = "recorded", _("recorded")
        SYNTHETIC = "synthetic", _("synthetic")
        MIMIC = "mimic", _("confirmed mimic")

    word = models.ForeignKey(Word, models.CASCADE, related_name="references", verbose_name=_("word"))
    origin = models.CharField(_("origin"), max_length=10, choices=Origin, default=Origin.RECORDED)
    cut_from = models.ForeignKey(
        "households.Clip", models.CASCADE, null=True, blank=True, related_name="cuts", verbose_name=_("cut from")
    )
    bird = models.ForeignKey(Bird, models.CASCADE, null=True, editable=False, related_name="+")  # Whose mimic it is.
    cut_start = models.FloatField(null=True, editable=False)  # Seconds into that clip, where they are known.
    size = models.PositiveIntegerField(default=0, editable=False)  # In bytes, for the quota.
    # [start, end] of each saying of the word in a recording. Null until it is searched: see enrolment/takes.py.
    takes = models.JSONField(null=True, editable=False)
    corrected = models.BooleanField(default=False, editable=False)  # Its owner set the takes.
    warnings = models.JSONField(default=list, blank=True, editable=False)  # Codes.
    pool_key = models.CharField(max_length=MAX_KEY_LENGTH, blank=True, editable=False)  # See households/pool.py.

    objects = ReferenceQuerySet.as_manager()

    class Meta:
        verbose_name = _("reference")
        verbose_name_plural = _("references")
        ordering = ["created_at", "id"]
        indexes = [
            models.Index(fields=["pool_key"], name="reference_by_pool"),
            models.Index(fields=["created_at", "id"], name="reference_by_arrival"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(origin="mimic", cut_from__isnull=False) | (~Q(origin="mimic") & Q(cut_from=None)),
                name="only_mimics_are_cut_from_clips",
            )
        ]


class AlikeWord(models.Model):
    """Two words of a household that sound alike have a row each way. See teaching/likeness.py."""

    word = models.ForeignKey(Word, models.CASCADE, related_name="alike", db_index=False)
    other = models.ForeignKey(Word, models.CASCADE, related_name="+")

    class Meta:
        default_permissions = ()
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["word", "other"], name="one_row_per_alike_pair")]

    def __str__(self) -> str:
        return f"{self.word} is like {self.other}"


class Loan(models.Model):
    """Whether a stranger's take sounds like the borrower's word. See enrolment/shared_takes.py."""

    word = models.ForeignKey(Word, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    agrees = models.BooleanField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["word", "digest"], name="one_answer_per_loan")]

    def __str__(self) -> str:
        return self.digest[:8]
