"""How much was practised, and how long anything listened, by the household's days."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Q

from buddybird.households.models import Bird, Household, Word
from buddybird.listening.models import PracticeSession

DAY = timedelta(days=1)


@dataclass(frozen=True)
class PracticeDay:
    day: date
    word_id: UUID
    sessions: int
    plays: int


def practice_by_day(*, household: Household, since: date, until: date, bird: Bird | None = None) -> list[PracticeDay]:
    """Both days are included. A session whose listener named no bird counts for every bird."""
    zone = ZoneInfo(household.time_zone)
    during = {"created_at__gte": _midnight(since, zone), "created_at__lt": _midnight(until + DAY, zone)}
    sessions = household.practicesessions.filter(Q(bird=bird) | Q(bird=None) if bird else Q(), plays__gt=0, **during)
    plays = defaultdict(list)
    for created_at, word_id, count in sessions.order_by("created_at").values_list("created_at", "word", "plays"):
        plays[created_at.astimezone(zone).date(), word_id].append(count)
    return [PracticeDay(day, word_id, len(counts), sum(counts)) for (day, word_id), counts in plays.items()]


def listening_by_day(*, household: Household, since: date, until: date) -> dict[date, int]:
    """Seconds, for each day that has any. Two listeners at once count as one."""
    zone = ZoneInfo(household.time_zone)
    reached, last = _midnight(since, zone), _midnight(until + DAY, zone)
    spells = household.listening_spells.filter(ended_at__gt=reached, began_at__lt=last).order_by("began_at")
    seconds: Counter[date] = Counter()
    for began_at, ended_at in spells.values_list("began_at", "ended_at"):
        reached = max(reached, began_at)
        while reached < min(ended_at, last):
            day = reached.astimezone(zone).date()
            step = min(ended_at, _midnight(day + DAY, zone)) - reached
            seconds[day] += round(step.total_seconds())
            reached += step
    return dict(seconds)


def add_past_practice(*, word: Word, bird: Bird | None, started_at: datetime, plays: int = 30) -> None:
    """For a demo. The same again adds nothing."""
    ended_at = started_at + timedelta(seconds=6 * plays)
    rest = {"started_at": started_at, "next_at": ended_at, "ended_at": ended_at, "cued": plays, "plays": plays}
    PracticeSession.objects.get_or_create(
        household=word.household, word=word, bird=bird, created_at=started_at, defaults=rest
    )


def add_past_listening(*, household: Household, began_at: datetime, ended_at: datetime) -> None:
    """For a demo. The same again adds nothing."""
    household.listening_spells.get_or_create(began_at=began_at, defaults={"ended_at": ended_at})


def _midnight(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone).astimezone(UTC)
