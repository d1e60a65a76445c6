"""Finding what is new, and deciding once who is to hear of it. News is read from rows, so no restart loses any."""

from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from buddybird.households.locks import lock_household
from buddybird.households.models import LearningEvent
from buddybird.listening.models import Listener
from buddybird.notifications.models import Notice, NoticeDelivery, Preferences

EVENING = time(19)
NEWS_FOR = timedelta(days=7)
NOTICES_KEPT = timedelta(days=30)
_KINDS = {"first_word": "first_word", "learned": "word_learned"}


def collect_news() -> None:
    events = LearningEvent.objects.filter(news=True, kind__in=_KINDS, created_at__gt=timezone.now() - NEWS_FOR)
    for event in events.filter(notice=None).order_by("created_at"):
        _add_notice(event.household_id, _KINDS[event.kind], event, event=event)
    told = Notice.objects.filter(listener=OuterRef("id"), trouble_since=OuterRef("trouble_since"))
    for listener in Listener.objects.filter(~Exists(told), trouble_since__isnull=False):
        about = {"listener": listener, "trouble_since": listener.trouble_since}
        _add_notice(listener.household_id, "listener_dead", listener, **about)


def _add_notice(household_id: UUID, kind: str, subject: LearningEvent | Listener, **about: Any) -> None:
    with lock_household(household_id, must_exist=False):
        if Notice.objects.filter(**about).exists() or not type(subject).objects.filter(id=subject.id).exists():
            return
        notice = Notice.objects.create(kind=kind, **about)
        wanting = Preferences.objects.filter(member__household=household_id, **{kind: True})
        for preferences in wanting.select_related("member__household"):
            member = preferences.member
            for subscription in member.push_subscriptions.all():
                NoticeDelivery.objects.create(
                    notice=notice, member=member, subscription=subscription, due_at=timezone.now()
                )
            if preferences.evening_mail:
                NoticeDelivery.objects.create(
                    notice=notice, member=member, due_at=next_evening(member.household.time_zone)
                )


def next_evening(time_zone: str) -> datetime:
    now = timezone.now().astimezone(ZoneInfo(time_zone))
    return datetime.combine(now.date() + timedelta(days=now.time() >= EVENING), EVENING, now.tzinfo)


def forget_old_notices(now: datetime) -> None:
    """Not that of a listener that is still dead, which would be news again."""
    old = Notice.objects.filter(created_at__lt=now - NOTICES_KEPT)
    old.exclude(id__in=old.filter(trouble_since=F("listener__trouble_since"))).delete()
