"""Keeping the tallies in step with the clips. Callers hold the household's lock."""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import date, datetime, time, timedelta
from functools import reduce
from itertools import groupby
from statistics import fmean
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import Count, F, Min, Q, QuerySet, Sum

from buddybird.common.spelling import word_key
from buddybird.engine.results import MATCH_SCORE
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip, Household, Mimic, Outcome, Period, SoundTally, WordTally
from buddybird.progress.learning import MAX_MARGIN, MAX_TRIED

# Not a maybe, which may be a person.
PARROT_OUTCOMES = (Outcome.NO_REFERENCE, Outcome.NO_MIMIC, Outcome.MIMIC)
_SUMS = ("mimics", "praised", "tried", "margin", "confirmed", "inaccurate")
_FIRST = ("first_clip", "first_at")
_BEST = ("best_clip", "best_at", "best_score", "best_rank")
# Each period is summed from the one beside it, and holds no more days than this.
_PARTS = {
    Period.WEEK: (Period.DAY, 7),
    Period.MONTH: (Period.DAY, 31),
    Period.EVER: (Period.MONTH, date.max.toordinal() - 1),
}


def follow_clip(clip: Clip, *, outcome: str, utterances: int) -> None:
    """`clip` is as it was. Call it once its Mimic rows are written or gone. A deleted clip is now `pending`."""
    if clip.bird_id is None or not {clip.outcome, outcome} & set(PARROT_OUTCOMES):
        return
    zone = ZoneInfo(clip.household.time_zone)
    day = clip.captured_at.astimezone(zone).date()
    sounds = (outcome in PARROT_OUTCOMES) - (clip.outcome in PARROT_OUTCOMES)
    if sounds or utterances != clip.utterances:
        _add_sounds(clip.bird_id, day, sounds, utterances - clip.utterances)
    if clip.outcome == Outcome.MIMIC:  # A first or a best cannot be subtracted.
        that_day = Mimic.objects.filter(household=clip.household_id, clip__bird=clip.bird_id, **_during(day, zone))
        _recount_words(clip.bird_id, day, _each_word(_facts_of(that_day), zone))
    elif outcome == Outcome.MIMIC:
        _add_words(clip.bird_id, day, _spread(_each_word(_facts_of(clip.mimics.all()), zone), Period))


def recount(household: Household) -> None:
    """From the clips themselves, as when the household's days begin at another hour."""
    with lock_household(household.id, must_exist=False):
        zone = ZoneInfo(household.time_zone)
        birds = list(household.birds.values_list("id", flat=True))
        SoundTally.objects.filter(bird__in=birds).delete()
        WordTally.objects.filter(bird__in=birds).delete()
        for bird in birds:
            SoundTally.objects.bulk_create(_count_sounds(bird, zone), batch_size=1000)
        days = _merge(_each_word(_facts_of(household.mimics.exclude(clip__bird=None)).iterator(), zone))
        WordTally.objects.bulk_create(_spread(days, Period), batch_size=500)


def _during(day: date, zone: ZoneInfo) -> dict[str, datetime]:
    begin = datetime.combine(day, time.min, zone)
    return {"captured_at__gte": begin, "captured_at__lt": begin + timedelta(days=1)}


def _containing(day: date) -> Q:
    starts = {period.value: period.start_of(day) for period in Period}
    # Each pair of the product is looked up in the index, where an OR of pairs would scan the bird's rows.
    pairs = (Q(period=period, start=start) for period, start in starts.items())
    return Q(period__in=list(starts), start__in=list(starts.values())) & reduce(operator.or_, pairs)


def _add_sounds(bird: UUID, day: date, sounds: int, mimics: int) -> None:
    tallies = SoundTally.objects.filter(_containing(day), bird=bird)
    raised = tallies.update(parrot_sounds=F("parrot_sounds") + sounds, mimics=F("mimics") + mimics)
    if raised < len(Period) and sounds > 0:
        new = (
            SoundTally(bird_id=bird, period=period, start=period.start_of(day), parrot_sounds=sounds, mimics=mimics)
            for period in Period
        )
        SoundTally.objects.bulk_create(new, ignore_conflicts=True)


def _count_sounds(bird: UUID, zone: ZoneInfo) -> Iterable[SoundTally]:
    tallies: dict[tuple[str, date], SoundTally] = {}
    later = clips = Clip.objects.filter(bird=bird)
    while moment := later.aggregate(first=Min("captured_at"))["first"]:
        day = moment.astimezone(zone).date()
        counts = clips.filter(outcome__in=PARROT_OUTCOMES, **_during(day, zone)).aggregate(
            sounds=Count("outcome"), mimics=Sum("utterances", default=0)
        )
        for period in Period:
            start = period.start_of(day)
            tally = tallies.setdefault((period, start), SoundTally(bird_id=bird, period=period, start=start))
            tally.parrot_sounds += counts["sounds"]
            tally.mimics += counts["mimics"]
        later = clips.filter(captured_at__gt=moment, captured_at__gte=_during(day, zone)["captured_at__lt"])
    return tallies.values()


def _add_words(bird: UUID, day: date, added: list[WordTally]) -> None:
    stored = list(WordTally.objects.filter(_containing(day), bird=bird, key__in={tally.key for tally in added}))
    WordTally.objects.bulk_create(tally for tally in _merge([*stored, *added]) if not tally.pk)
    for tally in stored:
        tally.save(update_fields=[*_SUMS, *_FIRST, *_BEST])


def _recount_words(bird: UUID, day: date, mimics: Iterable[WordTally]) -> None:
    tallies = WordTally.objects.filter(bird=bird)
    tallies.filter(_containing(day)).delete()
    WordTally.objects.bulk_create(_merge(mimics))
    for period, (part, days) in _PARTS.items():
        start = period.start_of(day)
        parts = tallies.filter(period=part, start__gte=start, start__lt=start + timedelta(days))
        WordTally.objects.bulk_create(tally for tally in _spread(parts, [period]) if tally.start == start)


def _facts_of(mimics: QuerySet[Mimic]) -> QuerySet[Mimic, Any]:
    """Those of one clip come together."""
    columns = ("clip", "clip__bird", "captured_at", "word_text", "score", "tried", "inaccurate", "reviewed", "denied")
    return mimics.order_by("captured_at", "clip", "id").values_list(*columns, named=True)


def _each_word(facts: Iterable[Any], zone: ZoneInfo) -> Iterator[WordTally]:
    """A day's tally of each word in each clip."""
    for _clip, mimics in groupby(facts, lambda mimic: mimic.clip):
        by_key = defaultdict(list)
        for mimic in mimics:
            by_key[word_key(mimic.word_text)].append(mimic)
        yield from (_tally_of(key, said, zone) for key, said in by_key.items())


def _tally_of(key: str, said: list[Any], zone: ZoneInfo) -> WordTally:
    """Each utterance counts, but as evidence a burst is one sound, with the mean margin: a lucky squawk repeats."""

    def rank(mimic: Any) -> float:
        return (mimic.score or 0) + mimic.reviewed - 2 * mimic.inaccurate - 3 * mimic.denied

    best = max(said, key=rank)
    margins = [
        0 if mimic.inaccurate or mimic.denied else min(mimic.score - MATCH_SCORE, MAX_MARGIN)
        for mimic in said
        if mimic.score is not None
    ]
    return WordTally(
        bird_id=best.clip__bird,
        period=Period.DAY,
        start=best.captured_at.astimezone(zone).date(),
        key=key,
        text=best.word_text,
        mimics=sum(not mimic.denied for mimic in said),
        praised=int(bool(margins)),
        tried=min(best.tried, MAX_TRIED) if margins else 0,
        margin=fmean(margins or [0]),
        confirmed=int(any(mimic.reviewed and not mimic.inaccurate for mimic in said)),
        inaccurate=int(any(mimic.inaccurate for mimic in said)),
        first_clip=best.clip,
        first_at=best.captured_at,
        best_clip=best.clip,
        best_at=best.captured_at,
        best_score=best.score,
        best_rank=rank(best),
    )


def _spread(parts: Iterable[WordTally], periods: Iterable[Period]) -> list[WordTally]:
    def moved(part: WordTally, period: Period) -> WordTally:
        tally = copy(part)
        tally.pk, tally.period, tally.start = None, period, period.start_of(part.start)
        return tally

    return _merge(moved(part, period) for part in parts for period in periods)


def _merge(parts: Iterable[WordTally]) -> list[WordTally]:
    """One tally for each bird, period and word: the first of its parts, with the others added to it."""
    merged: dict[tuple[object, ...], WordTally] = {}
    for part in parts:
        whole = merged.setdefault((part.bird_id, part.period, part.start, part.key), part)
        if whole is part:
            continue
        earlier = _FIRST if firstness(part) < firstness(whole) else ()
        better = _BEST if bestness(part) > bestness(whole) else ()
        for name in (*earlier, *better):
            setattr(whole, name, getattr(part, name))
        for name in _SUMS:
            setattr(whole, name, getattr(whole, name) + getattr(part, name))
    return list(merged.values())


def firstness(tally: WordTally) -> tuple[bool, datetime, UUID]:
    return not tally.mimics, tally.first_at, tally.first_clip


def bestness(tally: WordTally) -> tuple[float, datetime, UUID]:
    """What staff confirmed comes first and what they call inaccurate last; then the score, then the newer."""
    return tally.best_rank, tally.best_at, tally.best_clip
