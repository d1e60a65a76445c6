import uuid
from functools import cache
from typing import Any, ClassVar
from zoneinfo import available_timezones

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

_time_zones = cache(available_timezones)


def validate_time_zone(name: str) -> None:
    if name not in _time_zones():
        raise ValidationError(_("Give a time zone by its IANA name, such as Asia/Seoul."), code="unknown_time_zone")


class UserManager(BaseUserManager["User"]):
    @classmethod
    def normalize_email(cls, email: str | None) -> str:
        return (email or "").strip().lower()

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=self.normalize_email(username))

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=self.normalize_email(email), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(_("email"), unique=True)
    is_active = models.BooleanField(_("active"), default=True)
    is_staff = models.BooleanField(_("staff"), default=False)
    date_joined = models.DateTimeField(_("joined"), default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        constraints = [models.UniqueConstraint(Lower("email"), name="one_user_per_email")]

    def clean(self) -> None:
        self.email = UserManager.normalize_email(self.email)


class Household(models.Model):
    class Kind(models.TextChoices):
        HOME = "home", _("home")
        # A manifest's household. It has no members, so no owner can reach its data.
        IMPORTED = "imported", _("imported")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(_("name"), max_length=200, blank=True)
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.HOME)
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC", validators=[validate_time_zone])
    sharing = models.BooleanField(
        _("sharing"),
        default=False,
        help_text=_("Its references may serve other households, who can never hear or list them."),
    )
    research = models.BooleanField(
        _("research"), default=False, help_text=_("Staff may hear its clips, and datasets may hold them.")
    )
    erasing = models.BooleanField(default=False, editable=False)  # Deleted by its owner, and on its way out.
    created_at = models.DateTimeField(_("created"), default=timezone.now, editable=False, db_index=True)

    class Meta:
        verbose_name = _("household")
        verbose_name_plural = _("households")

    def __str__(self) -> str:
        return self.name or str(self.id)[:8]


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner", _("owner")
        HOUSEMATE = "housemate", _("housemate")

    user = models.OneToOneField(User, models.CASCADE, related_name="membership", verbose_name=_("user"))
    household = models.ForeignKey(
        Household,
        models.CASCADE,
        related_name="memberships",
        limit_choices_to={"kind": Household.Kind.HOME},
        verbose_name=_("household"),
    )
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.HOUSEMATE)
    created_at = models.DateTimeField(_("joined"), default=timezone.now, editable=False)

    class Meta:
        verbose_name = _("member")
        verbose_name_plural = _("members")

    def __str__(self) -> str:
        return str(self.user)


class Invitation(models.Model):
    """Lets one email address join a household, once. Only a hash of its code is kept."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    household = models.ForeignKey(Household, models.CASCADE, related_name="invitations")
    # Null where it was not recorded.
    sender = models.ForeignKey(Membership, models.CASCADE, null=True, editable=False, related_name="+")
    email = models.EmailField()
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField(editable=False)

    def __str__(self) -> str:
        return self.email
