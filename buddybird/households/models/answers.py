import uuid
from typing import Self

from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce
from buddybird.common.spelling import MAX_KEY_LENGTH
from buddybird.households.models.accounts import Household, User
from buddybird.households.models.birds import Bird
from buddybird.households.models.clips import Clip
from buddybird.households.models.labels import Label
from buddybird.households.models.words import Word


class Sound(models.TextChoices):
    """What an owner heard."""

    WORD = "word", _("a taught word")
    OTHER_WORD = "other_word", _("another word")
    SQUAWK = "squawk", _("a squawk")
    PERSON = "person", _("a person")
    NOISE = "noise", _("a noise")


_KINDS: dict[str, str] = {
    Sound.WORD: Label.Kind.MIMIC,
    Sound.OTHER_WORD: Label.Kind.NON_SPEECH,
    Sound.SQUAWK: Label.Kind.NON_SPEECH,
    Sound.PERSON: Label.Kind.HUMAN,
    Sound.NOISE: Label.Kind.NOISE,
}


class AnswerQuerySet(models.QuerySet["Answer"]):
    def standing(self) -> Self:
        return self.filter(undo__isnull=True)


class Answer(WrittenOnce):
    """What an owner says a clip or a stretch of it is. It is never a research label. See `labelling.answers`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="answers")
    household = models.ForeignKey(Household, models.CASCADE, related_name="answers", db_index=False)
    change = models.BigIntegerField()  # See ChangeCounter. It orders answers whatever the clock does.
    said = models.CharField(max_length=10, choices=Sound)
    word = models.ForeignKey(Word, models.SET_NULL, null=True, related_name="answers")
    word_text = models.CharField(max_length=100, blank=True)
    bird = models.ForeignKey(Bird, models.CASCADE, null=True, related_name="+")  # Empty for the clip's own.
    # Seconds into the clip. Without them, it is about all of it.
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)
    # What the clip showed there: whether it was a question, and the key of a word that this says was not spoken.
    was_question = models.BooleanField(default=False)
    was_match = models.BooleanField(default=False)
    denies = models.CharField(max_length=MAX_KEY_LENGTH, blank=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        default_permissions = ()
        ordering = ["change"]
        indexes = [models.Index(fields=["household", "created_at"], name="answer_by_household")]
        constraints = [
            models.CheckConstraint(
                condition=Q(start=None, end=None) | Q(start__isnull=False, end__isnull=False, start__lt=F("end")),
                name="an_answer_has_a_whole_stretch_or_none",
            ),
            models.CheckConstraint(
                condition=(Q(said="word") & ~Q(word_text="")) | (~Q(said="word") & Q(word_text="")),
                name="only_a_word_answer_names_a_word",
            ),
        ]

    def __str__(self) -> str:
        return self.word_text or self.get_said_display()

    @property
    def kind(self) -> str:
        """Of the label that would show the same outcome."""
        return _KINDS[self.said]


class AnswerUndo(WrittenOnce):
    """Withdraws an answer, which stays on record."""

    answer = models.OneToOneField(Answer, models.CASCADE, related_name="undo")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.answer)


class Favourite(models.Model):
    """A match as it was when its owner starred it. No later result takes it away, though an answer or a label can."""

    id = models.UUIDField(primary_key=True)  # The match's `uid`.
    clip = models.ForeignKey(Clip, models.CASCADE, related_name="favourites")
    word_text = models.CharField(max_length=100)
    score = models.FloatField(null=True)
    start = models.FloatField(null=True)
    end = models.FloatField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.word_text
