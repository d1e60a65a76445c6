"""Opting in and out."""

from typing import Any

from django.utils.translation import get_language, get_supported_language_variant

from buddybird.households.locks import lock_household, require
from buddybird.households.models import Membership
from buddybird.notifications.models import Preferences, PushSubscription
from buddybird.notifications.push import check_keys, service_of


def preferences_of(member: Membership) -> Preferences:
    """Until the member chooses anything, the defaults, in the active language."""
    stored = Preferences.objects.filter(member=member).first()
    return stored or Preferences(member=member, language=get_supported_language_variant(get_language() or "en"))


def change_preferences(*, member: Membership, **choices: Any) -> None:
    with lock_household(member.household_id):
        require(member)
        preferences = preferences_of(member)
        for name, value in choices.items():
            setattr(preferences, name, value)
        preferences.save()


def subscribe(
    *, member: Membership, token: Any, endpoint: str, p256dh: str, auth: str
) -> tuple[PushSubscription, bool]:
    """The subscription of the device that holds `token`, and whether it is new."""
    service_of(endpoint)
    check_keys(p256dh=p256dh, auth=auth)
    browser: dict[str, Any] = {"endpoint": endpoint, "p256dh": p256dh, "auth": auth}
    with lock_household(member.household_id):
        require(token)
        change_preferences(member=member)
        # A browser keeps its subscription when someone else signs in.
        PushSubscription.objects.filter(**browser).exclude(token=token).delete()
        PushSubscription.objects.filter(token=token).exclude(**browser).delete()
        return PushSubscription.objects.get_or_create(member=member, token=token, **browser)


def preferences_with_key(key: str) -> Preferences | None:
    return Preferences.objects.filter(unsubscribe_key=key).first() if key.isprintable() else None


def stop_mail(*, preferences: Preferences) -> None:
    Preferences.objects.filter(pk=preferences.pk).update(evening_mail=False)
    preferences.evening_mail = False
