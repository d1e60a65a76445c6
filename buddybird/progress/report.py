"""A household's progress report, read from the tallies and the stored states alone."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal
from buddybird.households.models import Bird, Household, Period, SoundTally, Word, WordTally
from buddybird.progress.learning import NOT_YET
from buddybird.progress.matches import today_in
from buddybird.progress.states import TITLES, state_text
from buddybird.progress.tallies import bestness

USUAL_PERIODS = {Period.DAY: 30, Period.WEEK: 12, Period.MONTH: 12}
MAX_PERIODS = 400
_BEST = ("best_clip", "best_at", "best_score", "best_rank")


def progress_report(
    *,
    household: Household,
    period: Period = Period.WEEK,
    bird: Bird | None = None,
    since: date | None = None,
    until: date | None = None,
) -> dict[str, Any]:
    """In the shape of `GET progress/`."""
    birds, words = [bird] if bird else list(household.birds.all()), list(household.words.all())
    spans = periods_between(period, since, until or today_in(household))
    rows = [row for each in birds for row in by_word(bird=each, words=words)]
    firsts = (_first_word(row) for row in rows if row["first_mimic"])
    return {
        "time_zone": household.time_zone,
        "period": period,
        "periods": by_period(birds=[each.id for each in birds], words=words, period=period, spans=spans),
        "words": rows,
        "first_words": sorted(firsts, key=lambda first: first["captured_at"]),
    }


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


def by_word(*, bird: Bird, words: Sequence[Word]) -> list[dict[str, Any]]:
    """Since the beginning: each taught word, then any other that the bird has said."""
    ever = {tally.key: tally for tally in WordTally.objects.filter(bird=bird, period=Period.EVER, mimics__gt=0)}
    taught = {word.key: word for word in words}
    stored = {row.key: row for row in bird.word_states.all()}
    rows = []
    for key in [*taught, *sorted(ever.keys() - taught.keys())]:
        word, tally = taught.get(key), ever.get(key)
        state, mimics = stored[key].state if key in stored else NOT_YET, tally.mimics if tally else 0
        rows.append(
            {
                "bird": bird.id,
                "word": word.id if word else None,
                "word_text": (word or ever[key]).text,
                "state": state,
                "state_title": str(TITLES[state]),
                "state_text": state_text(state, bird=bird.name, mimics=mimics),
                "state_since": stored[key].since if key in stored else None,
                "mimics": mimics,
                "first_mimic": tally and {"id": tally.first_clip, "captured_at": tally.first_at},
                "best_clip": tally and _best_clip(tally),
            }
        )
    return rows


def _first_word(row: dict[str, Any]) -> dict[str, Any]:
    first = {"clip": row["first_mimic"]["id"], "captured_at": row["first_mimic"]["captured_at"]}
    return {name: row[name] for name in ("bird", "word", "word_text")} | first


def _best_clip(tally: WordTally) -> dict[str, Any]:
    return {"id": tally.best_clip, "captured_at": tally.best_at, "word_text": tally.text, "score": tally.best_score}
