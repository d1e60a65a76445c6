"""Keeping the tallies in step with the clips. Callers hold the household's lock."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from datetime import date, datetime, time, timedelta
from functools import reduce
from itertools import groupby, product
from statistics import fmean
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db.models import F, Min, Q, QuerySet

from buddybird.common.spelling import word_key
from buddybird.engine.results import MATCH_SCORE
from buddybird.households.locks import lock_household
from buddybird.households.models import Clip, Household, Mimic, Outcome, Period, SoundTally, WordTally
from buddybird.households.stretches import count_utterances
from buddybird.progress.learning import MAX_MARGIN, MAX_TRIED
from buddybird.progress.states import follow_tallies

# Not a maybe, which may be a person.
PARROT_OUTCOMES = (Outcome.NO_REFERENCE, Outcome.NO_MIMIC, Outcome.MIMIC)
_SUMS = ("mimics", "praised", "tried", "margin", "confirmed", "inaccurate", "agreed")
_FIRST = ("first_clip", "first_at")
_BEST = ("best_clip", "best_at", "best_score", "best_rank")
# Each period is summed from the one beside it, and holds no more days than this.
_PARTS = {
    Period.WEEK: (Period.DAY, 7),
    Period.MONTH: (Period.DAY, 31),
    Period.EVER: (Period.MONTH, date.max.toordinal() - 1),
}


def follow_clip(before: Clip, after: Clip | None) -> None:
    """Call it once the clip's Mimic rows are written or gone. `after` is None for a deleted clip."""
    household, zone = before.household, ZoneInfo(before.household.time_zone)
    day = before.captured_at.astimezone(zone).date()
    sounds: Counter[UUID] = Counter()
    for clip, step in ((before, -1), (after, 1)):
        if clip and clip.bird_id and clip.outcome in PARROT_OUTCOMES:
            sounds[clip.bird_id] += step
    if before.outcome == Outcome.MIMIC:  # A first or a best cannot be subtracted.
        mimics = _recount_day(household, day, zone)
    elif after and after.outcome == Outcome.MIMIC:
        mimics = _add_clip(after, day, zone)
    else:
        mimics = {}
    answered = before.answered or (after and after.answered)
    for bird in {*sounds, *mimics}:
        new_day = _add_sounds(bird, day, sounds[bird], mimics.get(bird, 0))
        # More squawks weigh against a word too, but slowly: that can wait for the next mimic or the next day.
        if bird in mimics or new_day or answered:
            follow_tallies(household, bird, captured_at=before.captured_at)


def recount(household: Household) -> None:
    """From the clips themselves, as when the household's days begin at another hour."""
    with lock_household(household.id, must_exist=False):
        zone = ZoneInfo(household.time_zone)
        birds = list(household.birds.values_list("id", flat=True))
        SoundTally.objects.filter(bird__in=birds).delete()
        WordTally.objects.filter(bird__in=birds).delete()
        facts = _facts_of(household.mimics.all())
        WordTally.objects.bulk_create(_spread(_merge(_each_word(facts.iterator(), zone)), Period), batch_size=500)
        mimics = _utterances(facts.iterator(), zone)
        for bird in birds:
            SoundTally.objects.bulk_create(_count_sounds(bird, mimics[bird], zone), batch_size=1000)
            follow_tallies(household, bird, captured_at=None)


def during(day: date, zone: ZoneInfo) -> dict[str, datetime]:
    begin = datetime.combine(day, time.min, zone)
    return {"captured_at__gte": begin, "captured_at__lt": begin + timedelta(days=1)}


def _add_clip(clip: Clip, day: date, zone: ZoneInfo) -> dict[UUID, int]:
    """Gives each bird's new utterances."""
    facts = list(_facts_of(Mimic.objects.filter(clip=clip)))
    utterances = _utterances(facts, zone)
    for bird in utterances:
        _add_words(bird, day, _spread(_each_word((each for each in facts if each.bird == bird), zone), Period))
    return {bird: by_day[day] for bird, by_day in utterances.items()}


def _recount_day(household: Household, day: date, zone: ZoneInfo) -> dict[UUID, int]:
    """For every bird, since the clip may have held several. Gives the change in each one's utterances."""
    facts = list(_facts_of(Mimic.objects.filter(household=household, **during(day, zone))))
    utterances = _utterances(facts, zone)
    that_day = {"bird__in": household.birds.values("id"), "period": Period.DAY, "start": day}
    counted = dict(SoundTally.objects.filter(**that_day).values_list("bird", "mimics"))
    birds = {*utterances, *WordTally.objects.filter(**that_day).values_list("bird", flat=True)}
    for bird in birds:
        _recount_words(bird, day, _each_word((each for each in facts if each.bird == bird), zone))
    return {bird: utterances[bird][day] - counted.get(bird, 0) for bird in birds}


def _containing(day: date) -> Q:
    starts = {period.value: period.start_of(day) for period in Period}
    # Each pair of the product is looked up in the index, where an OR of pairs would scan the bird's rows.
    pairs = (Q(period=period, start=start) for period, start in starts.items())
    return Q(period__in=list(starts), start__in=list(starts.values())) & reduce(operator.or_, pairs)


def _add_sounds(bird: UUID, day: date, sounds: int, mimics: int) -> bool:
    """True if they are the day's first."""
    if not (sounds or mimics):
        return False
    tallies = SoundTally.objects.filter(_containing(day), bird=bird)
    raised = tallies.update(parrot_sounds=F("parrot_sounds") + sounds, mimics=F("mimics") + mimics)
    if raised == len(Period) or max(sounds, mimics) <= 0:
        return False
    new = (
        SoundTally(bird_id=bird, period=period, start=period.start_of(day), parrot_sounds=sounds, mimics=mimics)
        for period in Period
    )
    SoundTally.objects.bulk_create(new, ignore_conflicts=True)
    return True


def _count_sounds(bird: UUID, mimics: Counter[date], zone: ZoneInfo) -> Iterable[SoundTally]:
    sounds: Counter[date] = Counter()
    later = clips = Clip.objects.filter(bird=bird)
    while moment := later.aggregate(first=Min("captured_at"))["first"]:
        day = moment.astimezone(zone).date()
        sounds[day] = clips.filter(outcome__in=PARROT_OUTCOMES, **during(day, zone)).count()
        later = clips.filter(captured_at__gt=moment, captured_at__gte=during(day, zone)["captured_at__lt"])
    tallies: dict[tuple[str, date], SoundTally] = {}
    for day, period in product({*sounds, *mimics}, Period):
        start = period.start_of(day)
        tally = tallies.setdefault((period, start), SoundTally(bird_id=bird, period=period, start=start))
        tally.parrot_sounds += sounds[day]
        tally.mimics += mimics[day]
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
    """Those of one bird in one clip come together. A match of no known bird is in no tally."""
    said = ("clip", "bird", "captured_at", "word_text", "score", "start", "end", "tried")
    ordered = mimics.filter(duplicate=False).exclude(bird=None).order_by("captured_at", "clip", "bird", "id")
    return ordered.values_list(*said, "inaccurate", "reviewed", "answered", "denied", named=True)


def _by_clip(facts: Iterable[Any]) -> Iterator[list[Any]]:
    return (list(mimics) for _key, mimics in groupby(facts, lambda mimic: (mimic.clip, mimic.bird)))


def _utterances(facts: Iterable[Any], zone: ZoneInfo) -> dict[UUID, Counter[date]]:
    """By bird and day."""
    counts: dict[UUID, Counter[date]] = defaultdict(Counter)
    for mimics in _by_clip(facts):
        day = mimics[0].captured_at.astimezone(zone).date()
        counts[mimics[0].bird][day] += count_utterances(mimic for mimic in mimics if not mimic.denied)
    return counts


def _each_word(facts: Iterable[Any], zone: ZoneInfo) -> Iterator[WordTally]:
    """A day's tally of each word in each clip."""
    for mimics in _by_clip(facts):
        by_key = defaultdict(list)
        for mimic in mimics:
            by_key[word_key(mimic.word_text)].append(mimic)
        yield from (_tally_of(key, said, zone) for key, said in by_key.items())


def rank_of(mimic: Any) -> float:
    """How good an example it is. One that only its owner heard ranks with the judge's narrowest match."""
    score = mimic.score or (MATCH_SCORE if mimic.answered else 0)
    return score + mimic.reviewed - 2 * mimic.inaccurate - 3 * mimic.denied


def _tally_of(key: str, said: list[Any], zone: ZoneInfo) -> WordTally:
    """Each utterance counts, but as evidence a burst is one sound, with the mean margin: a lucky squawk repeats."""
    best = max(said, key=rank_of)
    margins = [
        0 if mimic.inaccurate or mimic.denied else min(mimic.score - MATCH_SCORE, MAX_MARGIN)
        for mimic in said
        if mimic.score is not None
    ]
    return WordTally(
        bird_id=best.bird,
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
        agreed=int(any(mimic.answered for mimic in said)),
        first_clip=best.clip,
        first_at=best.captured_at,
        best_clip=best.clip,
        best_at=best.captured_at,
        best_score=best.score,
        best_rank=rank_of(best),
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
