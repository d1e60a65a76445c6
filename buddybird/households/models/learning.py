"""What each bird has learned, and when. Only progress/states.py writes these."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from buddybird.common.spelling import MAX_KEY_LENGTH
from buddybird.households.models.accounts import Household
from buddybird.households.models.birds import Bird


class WordState(models.Model):
    """One for each word that a bird has a match of. Like the tallies, it goes by spelling."""

    bird = models.ForeignKey(Bird, models.CASCADE, related_name="word_states", db_index=False)
    key = models.CharField(max_length=MAX_KEY_LENGTH)
    state = models.CharField(max_length=10)
    since = models.DateTimeField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["bird", "key"], name="one_word_state")]

    def __str__(self) -> str:
        return f"{self.key}: {self.state}"


class LearningEvent(models.Model):
    """A bird's first match of a word, or a change of the word's state."""

    class Kind(models.TextChoices):
        FIRST_WORD = "first_word"
        NOT_YET = "not_yet"
        EMERGING = "emerging"
        LEARNED = "learned"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="learning_events", db_index=False)
    bird = models.ForeignKey(Bird, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=MAX_KEY_LENGTH)
    word_text = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    clip_id = models.UUIDField(null=True)  # Of a first word.
    happened_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)
    # Worth telling the owner: the first time that the bird gets so far, and not found by counting old clips again.
    news = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["household", "happened_at", "id"], name="learning_event_by_household"),
            models.Index(fields=["bird", "key"], name="learning_event_by_word"),
            models.Index(fields=["created_at"], condition=Q(news=True), name="learning_news"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["bird", "key", "kind"], condition=Q(news=True), name="news_is_told_once")
        ]

    def __str__(self) -> str:
        return f"{self.word_text}: {self.kind}"
