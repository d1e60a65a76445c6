import uuid
from typing import Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce
from buddybird.common.leases import Leased
from buddybird.households.models import Recording, Word
from buddybird.registry.models import ModelVersion


class VoiceQuerySet(models.QuerySet["Voice"]):
    def offered(self) -> Self:
        return self.filter(passed=True, withdrawn=False).select_related("version")

    def listed(self) -> Self:
        """The other voices on offer can be given only IPA."""
        from buddybird.voices.text.pronounce import readable_languages  # Slow to import, and seldom needed.

        return self.offered().filter(language__in=readable_languages())


class Voice(models.Model):
    """One speaker of one version, in one language and accent, with what its latest listening test found."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="voices", verbose_name=_("version"))
    speaker = models.CharField(_("speaker"), max_length=100)
    language = models.CharField(_("language"), max_length=12)
    accent = models.CharField(_("accent"), max_length=12)
    phrases_cer = models.FloatField(_("letters misheard in phrases, %"))
    held_out_cer = models.FloatField(_("letters misheard in held-out texts, %"), null=True)
    vocoded_cer = models.FloatField(_("letters misheard in their recordings, %"), null=True)
    passed = models.BooleanField(_("passed"))
    withdrawn = models.BooleanField(_("withdrawn"), default=False, help_text=_("Owners can no longer choose it."))
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    objects = VoiceQuerySet.as_manager()

    class Meta:
        verbose_name = _("voice")
        verbose_name_plural = _("voices")
        ordering = ["created_at", "id"]
        constraints = [
            models.UniqueConstraint(fields=["version", "speaker", "language", "accent"], name="one_voice_per_trial")
        ]

    def __str__(self) -> str:
        return f"{self.speaker} ({self.language}, {self.accent})"


class SpeechWork(Leased):
    """Something to be spoken. A failure has a stable code, and a message for the owner."""

    error_code = models.CharField(_("error code"), max_length=40, blank=True)
    error = models.TextField(_("error"), blank=True)
    error_values = models.JSONField(null=True, editable=False)  # Kept apart, so that `error` can be translated.

    class Meta:
        abstract = True


class Prompt(Recording, SpeechWork):
    """A word spoken by a voice, for the owner to play to the bird. It has audio once it is done."""

    word = models.ForeignKey(Word, models.CASCADE, related_name="prompts", verbose_name=_("word"))
    voice = models.ForeignKey(Voice, models.PROTECT, related_name="+", verbose_name=_("voice"))
    pronunciation = models.TextField(_("pronunciation"))
    pitch = models.FloatField(_("pitch"), default=0)
    pace = models.FloatField(_("pace"), default=1)

    class Meta:
        verbose_name = _("prompt")
        verbose_name_plural = _("prompts")
        indexes = [models.Index(fields=["status", "created_at"], name="prompt_queue")]


class ReferenceOrder(SpeechWork):
    """Asks for a word's synthetic references. It lasts only while the word has no recording."""

    word = models.OneToOneField(Word, models.CASCADE, primary_key=True, related_name="reference_order")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        indexes = [models.Index(fields=["status", "created_at"], name="reference_order_queue")]

    def __str__(self) -> str:
        return str(self.word)


class HeldOutSet(WrittenOnce):
    """A few recordings of a corpus, in storage so that any worker can test a voice against them."""

    name = models.CharField(_("name"), max_length=200)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    recordings = models.FileField(upload_to="voices", max_length=200)
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name


class SpokenSample(Recording):
    """Something that a listening test heard, kept for staff to hear too."""

    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="+")
