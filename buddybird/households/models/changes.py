import uuid

from django.db import models
from django.db.models import F
from django.utils import timezone

from buddybird.households.models.accounts import Household


class ChangeCounter(models.Model):
    """Numbers the changes to a household's clips, for a phone that asks what is new since a cursor.

    It has a row of its own so that saving a stale Household cannot wind it back.
    """

    household = models.OneToOneField(Household, models.CASCADE, primary_key=True, related_name="+")
    value = models.BigIntegerField(default=0)
    epoch = models.CharField(max_length=8, blank=True)  # Part of each cursor. A restore changes it.
    forgotten = models.BigIntegerField(default=0)  # Deletions up to this number are no longer on record.
    most_bytes = models.BigIntegerField(default=0)  # See households/quota.py.
    stale = models.BooleanField(default=False)  # A migration has left it to ops/upgrade.py to count it again.

    def __str__(self) -> str:
        return str(self.value)

    @classmethod
    def advance(cls, household_id: uuid.UUID, by: int = 1) -> int:
        """The next number. Taking one is also the household's lock: see `lock_household`.

        The row stays locked until the commit, so numbers become visible in order and a reader skips none.
        A household that has been deleted has no numbers, and gets 0.
        """
        counter = cls.objects.filter(pk=household_id)
        if not counter.update(value=F("value") + by):
            if not Household.objects.filter(id=household_id).exists():
                return 0
            cls.objects.get_or_create(pk=household_id)
            counter.update(value=F("value") + by)
        return counter.values_list("value", flat=True).get()


class DeletedClip(models.Model):
    """All that remains of a deleted clip, so that the household's other phones drop it too."""

    household = models.ForeignKey(Household, models.CASCADE, related_name="deleted_clips", db_index=False)
    clip_id = models.UUIDField()
    change = models.BigIntegerField()
    deleted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["household", "change"], name="deleted_clip_by_change")]

    def __str__(self) -> str:
        return str(self.clip_id)
