"""A household's progress report, read from the tallies alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.models import Period, SoundTally, Word, WordTally
from buddybird.progress.learning import NOT_YET, REMEMBERED_DAYS, Days, learning_state
from buddybird.progress.tallies import bestness
from buddybird.registry.models import Kind, Promotion
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES

USUAL_PERIODS = {Period.DAY: 30, Period.WEEK: 12, Period.MONTH: 12}
MAX_PERIODS = 400
_BEST = ("best_clip", "best_at", "best_score", "best_rank")


def periods_between(period: Period, since: date | None, until: date) -> list[tuple[date, date]]:
    """The first and last day of each whole period, the oldest first."""
    starts = [period.start_of(until)]
    while starts[-1] > since if since else len(starts) < USUAL_PERIODS[period]:
        if len(starts) == MAX_PERIODS:
            raise Refusal("too_many_periods", _("A report can cover up to %d periods.") % MAX_PERIODS)
        starts.append(period.start_of(starts[-1] - timedelta(1)))
    starts.reverse()
    following = period.start_of(starts[-1] + timedelta({Period.DAY: 1, Period.WEEK: 7, Period.MONTH: 31}[period]))
    return [(start, after - timedelta(1)) for start, after in zip(starts, [*starts[1:], following], strict=True)]


def by_period(
    *, birds: Sequence[UUID], words: Sequence[Word], period: Period, spans: Sequence[tuple[date, date]]
) -> list[dict[str, Any]]:
    wanted = {"bird__in": birds, "period": period, "start__range": (spans[0][0], spans[-1][0])}
    rows: dict[date, dict[str, Any]] = {
        start: {"start": start, "end": end, "parrot_sounds": 0, "mimics": 0, "best_clip": None, "words": []}
        for start, end in spans
    }
    for start, sounds, mimics in SoundTally.objects.filter(**wanted).values_list("start", "parrot_sounds", "mimics"):
        rows[start]["parrot_sounds"] += sounds
        rows[start]["mimics"] += mimics
    heard: dict[date, list[Any]] = defaultdict(list)
    counted = WordTally.objects.filter(**wanted, mimics__gt=0)
    for tally in counted.values_list("start", "key", "text", "mimics", *_BEST, named=True):
        heard[tally.start].append(tally)
    taught = {word.key: word.id for word in words}
    for start, tallies in heard.items():
        by_word: dict[str, dict[str, Any]] = {}
        for tally in tallies:
            empty = {"word": taught.get(tally.key), "word_text": tally.text, "mimics": 0}
            by_word.setdefault(tally.key, empty)["mimics"] += tally.mimics
        rows[start]["words"] = sorted(by_word.values(), key=lambda word: (-word["mimics"], word["word_text"]))
        rows[start]["best_clip"] = _best_clip(max(tallies, key=bestness))
    return list(rows.values())


def by_word(*, bird: UUID, words: Sequence[Word], zone: ZoneInfo) -> list[dict[str, Any]]:
    """Since the beginning: each taught word, then any other that the bird has said."""
    ever = {tally.key: tally for tally in WordTally.objects.filter(bird=bird, period=Period.EVER, mimics__gt=0)}
    taught = {word.key: word for word in words}
    states = learning_states(bird, zone)
    rows = []
    for key in [*taught, *sorted(ever.keys() - taught.keys())]:
        word, tally = taught.get(key), ever.get(key)
        rows.append(
            {
                "bird": bird,
                "word": word.id if word else None,
                "word_text": (word or ever[key]).text,
                "state": states.get(key, NOT_YET),
                "mimics": tally.mimics if tally else 0,
                "first_mimic": tally and {"id": tally.first_clip, "captured_at": tally.first_at},
                "best_clip": tally and _best_clip(tally),
            }
        )
    return rows


def learning_states(bird: UUID, zone: ZoneInfo) -> dict[str, str]:
    """By key, for the words that the bird was lately heard to say."""
    heard = SoundTally.objects.filter(bird=bird, period=Period.DAY, parrot_sounds__gt=0).order_by("-start")
    days = list(heard.values_list("start", "parrot_sounds", "mimics")[:REMEMBERED_DAYS])[::-1]
    if not days:
        return {}
    column = {day: index for index, (day, *_counts) in enumerate(days)}
    sounds, any_word = np.array([counts for _day, *counts in days]).T
    names = ("mimics", "praised", "tried", "margin", "confirmed", "inaccurate")
    by_key: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(names), len(days))))
    tallies = WordTally.objects.filter(bird=bird, period=Period.DAY, start__gte=days[0][0])
    for key, day, *counts in tallies.values_list("key", "start", *names):
        if day in column:  # A worker may have begun a new day since the first query.
            by_key[key][:, column[day]] = counts
    caps = _caps_on(list(column), zone)
    return {
        key: learning_state(Days(sounds, np.maximum(0, any_word - mimics), *evidence), **caps)
        for key, (mimics, *evidence) in by_key.items()
    }


def _caps_on(days: Sequence[date], zone: ZoneInfo) -> dict[str, np.ndarray]:
    """Those of the judge that was live as each day began, so that a promotion changes nothing that is past."""
    log = Promotion.objects.filter(kind=Kind.JUDGE).order_by("id").values_list("created_at", "point__policy__caps")
    since = [moment.astimezone(zone).date() for moment, _caps in log]
    usual = JUDGE_POLICIES[DEFAULT_JUDGE_POLICY]
    in_force = [log[max(bisect_left(since, day) - 1, 0)][1] if since else usual for day in days]
    return {name: np.array([caps.get(name, cap) for caps in in_force]) for name, cap in usual.items()}


def _best_clip(tally: WordTally) -> dict[str, Any]:
    return {"id": tally.best_clip, "captured_at": tally.best_at, "word_text": tally.text, "score": tally.best_score}
