import uuid
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.leases import Leased
from buddybird.households.models.accounts import Household
from buddybird.households.models.birds import Bird
from buddybird.households.models.recordings import Recording
from buddybird.households.models.words import Word


class Outcome(models.TextChoices):
    PENDING = "pending", _("pending")
    TOO_QUIET = "too_quiet", _("too quiet")
    NOT_PARROT = "not_parrot", _("not a parrot")
    NO_REFERENCE = "no_reference", _("no reference")
    NO_MIMIC = "no_mimic", _("no mimic")
    MAYBE = "maybe", _("maybe")
    MIMIC = "mimic", _("mimic")
    FAILED = "failed", _("failed")


class ClipQuerySet(models.QuerySet["Clip"]):
    def from_homes(self) -> Self:
        return self.filter(household__kind=Household.Kind.HOME)

    def audible_to_staff(self) -> Self:
        return self.filter(Q(household__research=True) | Q(submitted=True)).exclude(audio="")


class Clip(Recording, Leased):
    """A sound from beside the cage. Change one with `update()` or `update_fields`: workers write to it too."""

    class Priority(models.IntegerChoices):
        NEW = 0, _("new")
        AGAIN = 1, _("judged again")
        RECORDING = 2, _("from a long recording")

    class BirdSource(models.TextChoices):
        NAMED = "named"  # By the upload, or by moving the clip.
        VOICE = "voice"
        ANSWER = "answer"

    household = models.ForeignKey(
        Household, models.CASCADE, related_name="clips", db_index=False, verbose_name=_("household")
    )
    # Empty for imported people and noises, and while we cannot tell which of several birds it is.
    bird = models.ForeignKey(
        Bird, models.CASCADE, null=True, blank=True, related_name="clips", db_index=False, verbose_name=_("bird")
    )
    bird_source = models.CharField(max_length=6, choices=BirdSource, default=BirdSource.NAMED, editable=False)
    # The bird that was named, while answers give the clip to another.
    overruled_bird = models.ForeignKey(
        Bird, models.SET_NULL, null=True, related_name="+", db_index=False, editable=False
    )
    moved = models.BigIntegerField(default=0, editable=False)  # The change that moved it. It outranks earlier answers.
    named_word = models.ForeignKey(
        Word, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("named word")
    )
    client_id = models.CharField(_("client id"), max_length=255, blank=True)
    captured_at = models.DateTimeField(_("captured"), default=timezone.now)
    size = models.PositiveIntegerField(default=0, editable=False)  # In bytes, for the quota.
    overheard = models.BooleanField(default=False, editable=False)  # A listener cut it, so it expires sooner.
    listener_id = models.UUIDField(null=True, editable=False)  # No foreign key: it outlives the listener.
    # [start, end] of each stretch in which the microphone heard what we played. No model hears these.
    played = models.JSONField(default=list, editable=False)

    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NEW, editable=False)

    # What the owner sees: the result, overridden by answers and labels. Only pipeline/publish.py writes these.
    outcome = models.CharField(_("outcome"), max_length=12, choices=Outcome, default=Outcome.PENDING)
    word = models.ForeignKey(
        Word, models.SET_NULL, null=True, blank=True, related_name="+", db_index=False, verbose_name=_("word")
    )
    word_text = models.CharField(_("word"), max_length=100, blank=True)
    score = models.FloatField(_("score"), null=True, blank=True)
    start = models.FloatField(_("start"), null=True, blank=True)
    end = models.FloatField(_("end"), null=True, blank=True)
    inaccurate = models.BooleanField(_("inaccurate"), default=False)
    reviewed = models.BooleanField(_("set by staff"), default=False)
    answered = models.BooleanField(default=False, editable=False)  # An answer of its household's is in force.
    teaches_voice = models.BooleanField(default=False, editable=False)  # By an answer, so its audio is spared.
    reason = models.CharField(_("reason"), max_length=40, blank=True)  # Why it is no mimic: see pipeline/reasons.py.
    # The newest label that was not undone, even if it is `unsure`, or about one stretch.
    label = models.ForeignKey(
        "households.Label", models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("label")
    )
    change = models.BigIntegerField(default=0, editable=False)  # See ChangeCounter.

    kept = models.BooleanField(_("kept by the owner"), default=False)
    submitted = models.BooleanField(_("submitted to staff"), default=False)
    expires_at = models.DateTimeField(_("audio expires"), null=True, blank=True)

    objects = ClipQuerySet.as_manager()

    class Meta:
        verbose_name = _("clip")
        verbose_name_plural = _("clips")
        constraints = [
            models.UniqueConstraint(
                fields=["household", "client_id", "sha256"], condition=~Q(client_id=""), name="one_clip_per_upload"
            )
        ]
        # Each list is read newest first, straight off one of these.
        indexes = [
            models.Index(fields=["household", "captured_at", "id"], name="clip_by_household"),
            models.Index(fields=["household", "outcome", "captured_at", "id"], name="clip_by_household_outcome"),
            models.Index(fields=["bird", "captured_at", "id"], name="clip_by_bird"),
            models.Index(fields=["bird", "outcome", "captured_at", "id"], name="clip_by_bird_outcome"),
            models.Index(fields=["word", "outcome", "captured_at", "id"], name="clip_by_word"),
            models.Index(fields=["named_word", "outcome", "captured_at", "id"], name="clip_by_named_word"),
            models.Index(fields=["bird", "word", "outcome", "captured_at", "id"], name="clip_by_bird_word"),
            models.Index(fields=["bird", "named_word", "outcome", "captured_at", "id"], name="clip_by_bird_named_word"),
            models.Index(fields=["word_text", "created_at", "id"], name="clip_by_word_text"),
            models.Index(fields=["created_at", "id"], name="clip_by_arrival"),
            models.Index(fields=["outcome", "created_at", "id"], name="clip_by_outcome"),
            models.Index(fields=["household", "change"], name="clip_by_change"),
            models.Index(fields=["status", "priority", "household", "created_at"], name="clip_queue"),
            models.Index(fields=["expires_at"], condition=Q(expires_at__isnull=False), name="clip_by_expiry"),
            models.Index(fields=["household", "captured_at", "id"], condition=Q(kept=True), name="clip_kept"),
            models.Index(fields=["household", "outcome", "score", "id"], name="clip_by_score"),
            models.Index(fields=["bird", "outcome", "score", "id"], name="clip_by_bird_score"),
            models.Index(fields=["word", "outcome", "score", "id"], name="clip_by_word_score"),
            models.Index(fields=["bird", "word", "outcome", "score", "id"], name="clip_by_bird_word_score"),
            models.Index(fields=["overruled_bird"], condition=Q(overruled_bird__isnull=False), name="clip_overruled"),
        ]


class ShownUtterance(models.Model):
    """One utterance of one word, as the clip's owner sees it. Reports and filters by word read these rows."""

    # The rows are written anew with each result. This is handed on, from a maybe to a match too.
    uid = models.UUIDField(default=uuid.uuid4, unique=True)
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="%(class)ss")
    # Copied from the clip, so that an index alone orders them. An answer may give one to another bird.
    household = models.ForeignKey(Household, models.CASCADE, related_name="%(class)ss", db_index=False)
    bird = models.ForeignKey(Bird, models.CASCADE, null=True, related_name="%(class)ss", db_index=False)
    captured_at = models.DateTimeField()
    # Empty when the word is not taught.
    word = models.ForeignKey(Word, models.SET_NULL, null=True, related_name="%(class)ss", db_index=False)
    word_text = models.CharField(max_length=100, blank=True)
    # Empty when staff or the owner heard a word that the judge did not.
    score = models.FloatField(null=True)
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    skipped = models.BooleanField(default=False)  # Its owner was asked about it, and could not tell.

    class Meta:
        abstract = True
        ordering = ["id"]
        indexes = [
            models.Index(fields=["household", "captured_at"], name="%(class)s_by_household"),
            models.Index(fields=["word", "captured_at", "clip"], name="%(class)s_by_word"),
            models.Index(fields=["bird", "word", "captured_at", "clip"], name="%(class)s_by_bird_word"),
        ]

    def __str__(self) -> str:
        return self.word_text


class MimicQuerySet(models.QuerySet["Mimic"]):
    def counted(self) -> Self:
        return self.filter(denied=False, duplicate=False)


class Mimic(ShownUtterance):
    """A match: the bird said the word."""

    inaccurate = models.BooleanField(default=False)
    reviewed = models.BooleanField(default=False)  # Staff heard it.
    answered = models.BooleanField(default=False)  # Its owner heard it.
    favourite = models.BooleanField(default=False)
    denied = models.BooleanField(default=False)  # Its owner calls it wrong, so it is shown but not counted.
    duplicate = models.BooleanField(default=False)  # Another listener's match of this utterance is counted.
    tried = models.PositiveSmallIntegerField(default=1)  # How many words the clip was judged for.

    objects = MimicQuerySet.as_manager()

    class Meta(ShownUtterance.Meta):
        indexes = [
            *ShownUtterance.Meta.indexes,
            models.Index(fields=["bird", "captured_at"], name="mimic_by_bird"),
            models.Index(fields=["household", "captured_at"], condition=Q(favourite=True), name="mimic_favourite"),
            models.Index(fields=["household", "score", "uid"], name="mimic_by_score"),
            models.Index(fields=["bird", "score", "uid"], name="mimic_by_bird_score"),
            models.Index(fields=["word", "score", "uid"], name="mimic_by_word_score"),
            models.Index(fields=["bird", "word", "score", "uid"], name="mimic_by_bird_word_score"),
        ]


class Maybe(ShownUtterance):
    """The word or the voice is in doubt. It is never counted."""

    reason = models.CharField(max_length=40, blank=True)


class KnownVoice(models.Model):
    """A stretch of a clip in which staff or its owner heard a bird talk, or a person. It teaches that home alone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="voices")
    household = models.ForeignKey(Household, models.CASCADE, related_name="+", db_index=False)
    bird = models.ForeignKey(Bird, models.CASCADE, null=True, related_name="+")  # Empty for a person.
    start = models.FloatField()
    end = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["household", "bird", "created_at"], name="known_voice_by_speaker")]

    def __str__(self) -> str:
        return f"{self.clip_id} from {self.start} s"
