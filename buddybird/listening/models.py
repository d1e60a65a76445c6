import uuid
from datetime import datetime, time, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from buddybird.households.models import Bird, Household, Membership, Reference, Word
from buddybird.voices.models import Prompt

OFFLINE_AFTER = timedelta(seconds=60)


class ListenerState(models.TextChoices):
    UNPAIRED = "unpaired"
    LISTENING = "listening"
    SILENT = "silent"  # Its microphone gives nothing, or digital zeros.
    OFFLINE = "offline"
    STOPPED = "stopped"  # By a person.


class Listener(models.Model):
    """A phone, a laptop or `buddybird listen`. Only hashes of its token and its pairing code are kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="listeners")
    # Whoever paired it may hold its token, so it leaves with them.
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    bird = models.ForeignKey(Bird, models.SET_NULL, null=True, blank=True, related_name="+")
    # The hash of the code until `pairing_ends_at` is cleared, and then of the token.
    digest = models.CharField(max_length=64, unique=True, editable=False)
    pairing_ends_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    # From its latest heartbeat.
    reported = models.CharField(max_length=10, choices=ListenerState, default=ListenerState.STOPPED)
    reported_since = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(null=True)
    waiting = models.PositiveIntegerField(default=0)
    can_play = models.BooleanField(default=False)

    # See heartbeats.note_trouble.
    strikes = models.PositiveSmallIntegerField(default=0)
    trouble_since = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        ordering = ["created_at", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.pairing_ends_at:
            return ListenerState.UNPAIRED
        overdue = self.seen_at is not None and timezone.now() - self.seen_at > OFFLINE_AFTER
        return ListenerState.OFFLINE if overdue and self.reported != ListenerState.STOPPED else self.reported

    @property
    def state_since(self) -> datetime:
        return self.seen_at if self.seen_at and self.state == ListenerState.OFFLINE else self.reported_since


class ListeningSpell(models.Model):
    """A time in which a listener heard the room without a break. Outside these, no word does not mean no talk."""

    household = models.ForeignKey(Household, models.CASCADE, related_name="listening_spells", db_index=False)
    listener = models.ForeignKey(Listener, models.SET_NULL, null=True, related_name="spells", db_index=False)
    began_at = models.DateTimeField()
    ended_at = models.DateTimeField()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["household", "ended_at"], name="spell_by_household"),
            models.Index(fields=["listener", "ended_at"], name="spell_by_listener"),
        ]

    def __str__(self) -> str:
        return f"{self.began_at} to {self.ended_at}"


class QuietHours(models.Model):
    """Nothing is played between these times, in the household's zone. Equal times mean that there are none."""

    household = models.OneToOneField(Household, models.CASCADE, primary_key=True, related_name="+")
    start = models.TimeField(default=time(21))
    end = models.TimeField(default=time(7))

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.start:%H:%M}–{self.end:%H:%M}"

    def __contains__(self, moment: time) -> bool:
        if self.start <= self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end


def _count(default: int, least: int, most: int, help_text: str) -> "models.PositiveSmallIntegerField[int, int]":
    limits = [MinValueValidator(least), MaxValueValidator(most)]
    return models.PositiveSmallIntegerField(default=default, validators=limits, help_text=help_text)


class Routine(models.Model):
    """What is practised, and how."""

    class Sounds(models.TextChoices):
        ALL = "all"
        RECORDINGS = "recordings"
        PROMPTS = "prompts"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="%(class)ss")
    word = models.ForeignKey(Word, models.CASCADE, related_name="+")
    listener = models.ForeignKey(Listener, models.SET_NULL, null=True, blank=True, related_name="%(class)ss")
    sounds = models.CharField(max_length=10, choices=Sounds, default=Sounds.ALL)
    rounds = _count(3, 1, 20, "Each round plays the next of the word's sounds.")
    repeats = _count(10, 1, 30, "Plays in a round.")
    pause = _count(4, 1, 60, "Seconds after each play, for the bird to answer.")
    rest = _count(60, 1, 1800, "Seconds between rounds.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        abstract = True
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.word)


def every_weekday() -> list[int]:
    return list(range(7))


class Schedule(Routine):
    """Starts a session each day."""

    at = models.TimeField(help_text="In the household's time zone.")
    weekdays = models.JSONField(default=every_weekday)
    enabled = models.BooleanField(default=True)
    done_until = models.DateTimeField(default=timezone.now, editable=False)  # Nothing due by then is started.


class PracticeSession(Routine):
    class State(models.TextChoices):
        WAITING = "waiting"
        PLAYING = "playing"
        ENDED = "ended"

    schedule = models.ForeignKey(Schedule, models.SET_NULL, null=True, related_name="+")
    bird = models.ForeignKey(Bird, models.SET_NULL, null=True, related_name="+")  # Its listener's, at the time.
    started_at = models.DateTimeField(null=True)
    next_at = models.DateTimeField(default=timezone.now)  # When the first play that is not yet cued is due.
    ended_at = models.DateTimeField(null=True)  # It lies ahead once the last play is cued.
    cued = models.PositiveSmallIntegerField(default=0)
    plays = models.PositiveSmallIntegerField(default=0, help_text="Those that its listener has reported.")

    class Meta(Routine.Meta):
        constraints = [
            models.UniqueConstraint(fields=["household"], condition=Q(ended_at=None), name="one_session_at_a_time")
        ]
        indexes = [
            models.Index(fields=["household", "created_at", "id"], name="session_by_household"),
            models.Index(fields=["household", "next_at"], name="session_by_next_play"),
        ]

    @property
    def state(self) -> str:
        if self.ended_at and self.ended_at <= timezone.now():
            return self.State.ENDED
        return self.State.PLAYING if self.started_at else self.State.WAITING


class Playback(models.Model):
    """A time at which we make a sound in the home. A session's is written before its listener is told to play it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="playbacks", db_index=False)
    session = models.ForeignKey(PracticeSession, models.SET_NULL, null=True, related_name="cues")
    starts_at = models.DateTimeField(db_index=True)
    # That stretch of one of these. A page's playback has neither.
    reference = models.ForeignKey(Reference, models.SET_NULL, null=True, related_name="+")
    prompt = models.ForeignKey(Prompt, models.SET_NULL, null=True, related_name="+")
    start = models.FloatField(default=0)
    end = models.FloatField()
    reported = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["household", "starts_at"], name="playback_by_household")]

    def __str__(self) -> str:
        return str(self.starts_at)

    @property
    def seconds(self) -> float:
        return self.end - self.start
