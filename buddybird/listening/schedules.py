"""Practice at the same time each day. A listener's heartbeat starts what is due, so none starts unheard."""

from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.locks import lock_household, require
from buddybird.households.models import Household
from buddybird.listening.models import Listener, Schedule
from buddybird.listening.quiet_hours import local_time, quiet_hours_of, refuse_if_quiet
from buddybird.listening.sessions import running
from buddybird.listening.sounds import require_sounds

MAX_SCHEDULES = 50
LATEST_START = timedelta(hours=1)  # It may have to wait for another session, or for its listener.
ROUTINE = ("word_id", "sounds", "rounds", "repeats", "pause", "rest")


def add_schedule(*, household: Household, **fields: Any) -> Schedule:
    schedule = Schedule(household=household, **fields)
    with lock_household(household.id):
        if household.schedules.count() >= MAX_SCHEDULES:
            message = _("A household can have up to %d schedules. Delete one first.")
            raise Refusal("too_many_schedules", message % MAX_SCHEDULES)
        _check(schedule)
        schedule.save()
    return schedule


def change_schedule(*, schedule: Schedule, **fields: Any) -> None:
    """A time that has passed today first comes tomorrow."""
    if any(fields[name] != getattr(schedule, name) for name in fields.keys() & {"at", "weekdays", "enabled"}):
        fields["done_until"] = timezone.now()
    with lock_household(schedule.household_id):
        require(schedule)
        for name, value in fields.items():
            setattr(schedule, name, value)
        _check(schedule)
        schedule.save(update_fields=fields)


def delete_schedule(*, schedule: Schedule) -> None:
    with lock_household(schedule.household_id):
        Schedule.objects.filter(id=schedule.id).delete()


def start_due_session(*, listener: Listener) -> None:
    now, household = timezone.now(), listener.household
    schedules = household.schedules.filter(Q(listener=listener) | Q(listener=None), enabled=True)
    zone = ZoneInfo(household.time_zone)
    due = [(moment, each) for each in schedules.order_by("created_at") if (moment := due_at(each, now, zone))]
    if not due or running(household, now).exists() or local_time(household, now) in quiet_hours_of(household):
        return
    moment, schedule = min(due, key=lambda pair: pair[0])
    with lock_household(household.id):  # Another listener's heartbeat may be doing the same.
        require(listener, listener.bird)
        unstarted = schedules.filter(id=schedule.id, done_until__lt=moment)
        if not running(household, now).exists() and unstarted.update(done_until=now):
            routine = {name: getattr(schedule, name) for name in ROUTINE}
            household.practicesessions.create(schedule=schedule, listener=listener, bird=listener.bird, **routine)


def due_at(schedule: Schedule, now: datetime, zone: ZoneInfo) -> datetime | None:
    """A time that a change of clocks repeats comes once, and one that it skips comes an hour later."""
    today = now.astimezone(zone).date()
    for day in (today, today - timedelta(days=1)):
        moment = datetime.combine(day, schedule.at, zone).astimezone(UTC)
        if day.weekday() in schedule.weekdays and max(schedule.done_until, now - LATEST_START) < moment <= now:
            return moment
    return None


def _check(schedule: Schedule) -> None:
    require(schedule.word, schedule.listener)
    if schedule.enabled:
        refuse_if_quiet(schedule.household, schedule.at)
        require_sounds(schedule.word, schedule.sounds)
