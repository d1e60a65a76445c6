"""What the birds said, utterance by utterance: lists, and a day at a glance."""

from collections import Counter, defaultdict
from datetime import date, datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils import timezone

from buddybird.common.spelling import word_key
from buddybird.households.models import Bird, Household, Mimic, Word
from buddybird.households.stretches import count_utterances, overlap
from buddybird.progress.tallies import during, rank_of

BEST_OF_THE_DAY = 6


def today_in(household: Household) -> date:
    return timezone.localdate(timezone=ZoneInfo(household.time_zone))


def matches_of(
    *,
    household: Household,
    bird: Bird | None = None,
    word: Word | None = None,
    day: date | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    favourite: bool | None = None,
) -> QuerySet[Mimic]:
    """`bird` and `word` are known to be the household's, which is then left out so that their own index is used."""
    wanted = {"bird": bird, "word": word, "captured_at__gte": since, "captured_at__lt": until, "favourite": favourite}
    listed = Mimic.objects.filter(denied=False) if favourite else Mimic.objects.counted()  # She may star a duplicate.
    matches = listed.filter(**{name: value for name, value in wanted.items() if value is not None})
    if favourite or not (bird or word):
        matches = matches.filter(household=household)
    return matches.filter(**during(day, ZoneInfo(household.time_zone))) if day else matches


def day_summary(*, household: Household, day: date | None = None, bird: Bird | None = None) -> dict[str, Any]:
    """It counts the matches of no known bird too, which the tallies cannot."""
    day = day or today_in(household)
    matches = list(matches_of(household=household, bird=bird, day=day).order_by("captured_at", "id"))
    by_clip, by_word = defaultdict(list), defaultdict(list)
    for match in matches:
        by_clip[match.clip_id].append(match)
        by_word[word_key(match.word_text)].append(match)
    words = [
        {"word": said[0].word_id, "word_text": said[0].word_text, "mimics": len(said)} for said in by_word.values()
    ]
    return {
        "day": day,
        "time_zone": household.time_zone,
        "mimics": sum(map(count_utterances, by_clip.values())),
        "words": sorted(words, key=lambda word: (-word["mimics"], word["word_text"])),
        "best": _best(matches),
    }


def _best(matches: list[Mimic]) -> list[Mimic]:
    """Each word's best, then each word's second best, and so on. One sound appears once, as its longest word."""
    turns: Counter[str] = Counter()
    by_clip: dict[UUID, list[Mimic]] = defaultdict(list)
    places = {}
    for match in sorted(matches, key=lambda match: -len(match.word_text)):
        if not any(overlap(match, other) for other in by_clip[match.clip_id]):
            by_clip[match.clip_id].append(match)
    for match in sorted((match for said in by_clip.values() for match in said), key=rank_of, reverse=True):
        turns[key := word_key(match.word_text)] += 1
        places[match] = turns[key]
    return sorted(places, key=places.__getitem__)[:BEST_OF_THE_DAY]
