import secrets
import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from buddybird.common.leases import Leased
from buddybird.households.models import LearningEvent, Membership
from buddybird.listening.models import Listener


class Preferences(models.Model):
    member = models.OneToOneField(Membership, models.CASCADE, primary_key=True, related_name="preferences")
    language = models.CharField(max_length=10, choices=settings.LANGUAGES, default="en")
    evening_mail = models.BooleanField(default=False)
    # One for each kind of notice, by mail and by push alike.
    first_word = models.BooleanField(default=True)
    word_learned = models.BooleanField(default=True)
    listener_dead = models.BooleanField(default=True)
    site = models.TextField(blank=True)  # Where the member reached us: a mail's links go there.
    # Stored, not signed, so that old mails' links outlive a change of the secret key.
    unsubscribe_key = models.CharField(max_length=64, unique=True, default=secrets.token_urlsafe)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"preferences of member {self.member_id}"


class PushKey(models.Model):
    """The VAPID key. Every subscription is bound to it, so it is a row, which machines and backups share."""

    pem = models.TextField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "push key"


class PushSubscription(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    member = models.ForeignKey(Membership, models.CASCADE, related_name="push_subscriptions")
    token = models.OneToOneField("knox.AuthToken", models.CASCADE, related_name="+")
    endpoint = models.CharField(max_length=2000)
    p256dh = models.CharField(max_length=100)
    auth = models.CharField(max_length=100, db_index=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.id)


class Notice(models.Model):
    """One piece of news. It holds no text, so it goes with whatever it is about."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    kind = models.CharField(max_length=20)  # The name of a field of Preferences.
    event = models.OneToOneField(LearningEvent, models.CASCADE, null=True, related_name="notice")
    listener = models.ForeignKey(Listener, models.CASCADE, null=True, related_name="+", db_index=False)
    trouble_since = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["listener", "trouble_since"], name="one_notice_per_trouble")]

    def __str__(self) -> str:
        return self.kind


class NoticeDelivery(Leased):
    """A notice on its way to one device, or with no `subscription`, into one member's evening mail."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    member = models.ForeignKey(Membership, models.CASCADE, related_name="+")
    subscription = models.ForeignKey(PushSubscription, models.CASCADE, null=True, related_name="+")
    due_at = models.DateTimeField()
    failing_since = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["status", "due_at"], name="delivery_queue")]
        constraints = [
            models.UniqueConstraint(fields=["notice", "subscription"], name="one_push_per_notice"),
            models.UniqueConstraint(
                fields=["notice", "member"], condition=Q(subscription=None), name="one_mail_per_notice"
            ),
        ]

    def __str__(self) -> str:
        return f"delivery {self.pk}"
