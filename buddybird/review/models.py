from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.common.immutable import WrittenOnce
from buddybird.households.models import Clip, Household, Label, Outcome, Reference, User, Word
from buddybird.registry.models import ModelVersion

Reason = Label.QueueReason


class QueueItem(models.Model):
    """A judged clip's place in the review queue.

    `state` repeats what the clip's consent and labels say, so that the queue is read and counted off an index.
    It never grants access: consent is checked again on the clip itself.
    """

    class State(models.TextChoices):
        WAITING = "waiting"
        WITHHELD = "withheld"
        LABELLED = "labelled"

    clip = models.OneToOneField(Clip, models.CASCADE, primary_key=True, related_name="queue_item")
    household = models.ForeignKey(Household, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=16, choices=Reason)
    state = models.CharField(max_length=8, choices=State)
    queued_at = models.DateTimeField(default=timezone.now)
    drawn_at = models.DateTimeField(null=True)  # When it fell into the random share.
    holder = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    held_until = models.DateTimeField(null=True)

    class Meta:
        db_table = "review_ticket"
        default_permissions = ()
        indexes = [
            models.Index(fields=["state", "reason", "queued_at", "clip"], name="ticket_by_reason"),
            models.Index(fields=["state", "drawn_at", "clip"], name="ticket_by_lot"),
        ]

    def __str__(self) -> str:
        return f"{self.reason}, {self.state}"


class Comparison(models.Model):
    """A clip's standing label beside what the models had said when it was given."""

    clip = models.OneToOneField(Clip, models.CASCADE, related_name="comparison")
    kind = models.CharField(max_length=10, choices=Label.Kind)
    inaccurate = models.BooleanField()
    outcome = models.CharField(max_length=12, choices=Outcome)
    word = models.CharField(max_length=300, blank=True)  # The key of the word heard, or else of the word praised.
    # Empty unless the clip is a mimic of a word that it was judged for.
    recognised = models.BooleanField(null=True)
    wrongly_praised = models.BooleanField()
    species = models.CharField(max_length=100, blank=True)
    gate = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+", db_index=False)
    judge = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="+", db_index=False)
    judged_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.kind}, judged {self.outcome}"


class Listen(WrittenOnce):
    """One time that a recording was sent to a member of staff."""

    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", verbose_name=_("staff"))
    email = models.EmailField(_("staff"))  # The log must still name someone whose account is gone.
    household = models.ForeignKey(Household, models.CASCADE, related_name="listens", verbose_name=_("household"))
    clip = models.ForeignKey(Clip, models.SET_NULL, null=True, related_name="listens", verbose_name=_("clip"))
    reference = models.ForeignKey(
        Reference, models.SET_NULL, null=True, related_name="listens", verbose_name=_("reference")
    )
    created_at = models.DateTimeField(_("when"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("listen")
        verbose_name_plural = _("listening log")
        indexes = [models.Index(fields=["household", "created_at", "id"], name="listen_by_household")]

    def __str__(self) -> str:
        return self.email


class PresetWord(Word):
    class Meta:
        proxy = True
        verbose_name = _("preset word")
        verbose_name_plural = _("preset words")
