"""Running totals, so that a report takes no longer for a million clips. Only progress/tallies.py writes them."""

from datetime import date, timedelta

from django.db import models

from buddybird.households.models.birds import Bird


class Period(models.TextChoices):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    EVER = "ever"

    def start_of(self, day: date) -> date:
        """Weeks begin on Monday."""
        starts = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1), "ever": date.min}
        return starts[self.value]


class Tally(models.Model):
    bird = models.ForeignKey(Bird, models.CASCADE, related_name="+", db_index=False)
    period = models.CharField(max_length=5, choices=Period)
    start = models.DateField()  # In the household's time zone.

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.period} from {self.start}"


class SoundTally(Tally):
    """How many of a bird's clips in one period were a parrot, and how many utterances of words they held."""

    parrot_sounds = models.IntegerField(default=0)
    mimics = models.IntegerField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["bird", "period", "start"], name="one_sound_tally")]


class WordTally(Tally):
    """A bird's mimics of one word in one period. It goes by spelling, so it outlives a word that is deleted."""

    key = models.CharField(max_length=300)
    text = models.CharField(max_length=100)
    mimics = models.IntegerField(default=0)
    # The evidence that progress/learning.py weighs.
    praised = models.IntegerField(default=0)
    tried = models.IntegerField(default=0)
    margin = models.FloatField(default=0)
    confirmed = models.IntegerField(default=0)
    inaccurate = models.IntegerField(default=0)
    agreed = models.IntegerField(default=0)

    # These mean nothing while `mimics` is 0: all that is left then is evidence, from mimics that were denied.
    first_clip = models.UUIDField()
    first_at = models.DateTimeField()
    best_clip = models.UUIDField()
    best_at = models.DateTimeField()
    best_score = models.FloatField(null=True)
    best_rank = models.FloatField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["bird", "period", "start", "key"], name="one_word_tally")]
