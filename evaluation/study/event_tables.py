"""The event figures of a report: what owners would experience."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from buddybird.engine.results import MATCH_SCORE
from evaluation.study.event_trials import CONFIRMED_COUNTS
from evaluation.study.events import CAUSES, Events
from evaluation.study.metrics import MIN_HOUSEHOLDS
from evaluation.study.report import TOO_FEW, Block, Cell, brief, chart, figure, line, note, table
from evaluation.study.report import phrase as _

# Each run's label and its events. All are of the same recordings.
EventRuns = Sequence[tuple[Cell, Events]]

RATE_NAMES = {
    "recall": _("Words found"),
    "false_matches_an_hour": _("False matches an hour"),
    "people_praised": _("People praised"),
    "people_saying_a_word_praised": _("People praised for a taught word"),
    "maybes_an_hour": _("Maybes an hour"),
    "maybes_right": _("Maybes that are right"),
    "found_or_asked": _("Words found or asked about"),
    "start_error_ms": _("Error of the start (ms)"),
    "end_error_ms": _("Error of the end (ms)"),
}
WANTED_RATES = ("recall", "maybes_right", "found_or_asked")
CAUSE_NAMES = {
    "mimic": _("The bird's other words, or a word twice"),
    "human": _("People"),
    "non_speech": _("Non-speech"),
    "noise": _("Noises"),
    "": _("Unlabelled sound"),
}
LEAST_SCORES = (0.8, 0.7, 0.6, 0.55, MATCH_SCORE, 0.45, 0.4, 0.0)
CURVE_POINTS = 300
_CHANCE_ALONE = _(
    "With under three households, an interval allows for chance alone, and not for how households differ."
)
_ON_THE_CURVE = ("recall", "false_matches_an_hour")
_LEARNED = (*_ON_THE_CURVE, "people_praised", "maybes_an_hour", "found_or_asked")


def rate_names(events: Events) -> dict[str, Any]:
    """A clip's label has no times to miss."""
    return {key: name for key, name in RATE_NAMES.items() if not (events.are_clips and key.endswith("_ms"))}


def experience(events: Events, *, with_intervals: bool = True) -> Cell | None:
    """The words found and the false matches, to go into a sentence."""
    rates = events.rates()
    if rates["recall"].estimate is None:
        return None
    unsaid = {} if with_intervals else {"low": None, "high": None}
    recall, false = (brief(rates[key].cell) | unsaid for key in _ON_THE_CURVE)
    values: dict[str, Any] = {"recall": recall, "false": false}
    if events.are_clips:
        return _("%(recall)s of the words, with %(false)s false matches in an hour of clips", **values)
    return _("%(recall)s of the words, with %(false)s false matches an hour", **values)


def event_blocks(runs: EventRuns) -> Iterator[Block]:
    first = runs[0][1]
    if not first.recordings:
        return
    found = [events.rates() for _label, events in runs]
    rows = [[name, *(rates[key].cell for rates in found)] for key, name in rate_names(first).items()]
    columns = [_("Measure"), *(label for label, _events in runs)]
    yield table("events", _("What owners would be told"), columns, rows, _about(first))
    if len(set(first.households)) < MIN_HOUSEHOLDS:
        yield note(_CHANCE_ALONE)
    points = list(_learning_points(runs))
    if found[0]["recall"].estimate is not None:
        yield _curve_chart(runs)
        yield from _learning_chart(runs, points)
    yield _curve_table(runs)
    yield from _learning_table(runs, points)
    causes: list[list[Cell]] = [
        [CAUSE_NAMES[cause], *(_false_matches(events, cause) for _label, events in runs)] for cause in (*CAUSES, "")
    ]
    yield table("events/false", _("False matches, by what was labelled there"), columns, causes) | {"folded": True}
    yield from _breakdowns(runs)


def _about(events: Events) -> Cell:
    values: dict[str, Any] = {"count": len(events.recordings), "hours": figure(events.hours.sum(), ".3g")}
    if events.are_clips:
        return _(
            "Each of %(count)s clips was heard alone, with its household's words and none named: %(hours)s hours."
            " An hour of clips holds far more sounds than an hour in a home, which takes long recordings to measure.",
            **values,
        )
    return _(
        "The engine listened to %(count)s long recordings, %(hours)s hours, for each household's words. A match is"
        " right if its middle lies in a label of its word that no other has claimed.",
        **values,
    )


def _false_matches(events: Events, cause: str) -> int:
    judged = events.judged
    return int(np.count_nonzero(judged["is_match"] & ~judged["right"] & (judged["cause"] == cause)))


def _curve_chart(runs: EventRuns) -> Block:
    lines, marks = [], []
    for label, events in runs:
        false, found = events.curve()
        rates, served = events.rates(), np.count_nonzero(events.judged["is_match"])
        kept = np.union1d(np.linspace(0, len(false) - 1, CURVE_POINTS).round().astype(int), [served])
        lines.append(line(label, false[kept], found[kept]))
        name = _("%(method)s, as served", method=label)
        marks.append(line(name, [rates["false_matches_an_hour"].value], [rates["recall"].value]))
    axes = {"x": RATE_NAMES["false_matches_an_hour"], "y": RATE_NAMES["recall"], "shares": True}
    return chart("lines", _("Words found against false matches"), **axes, lines=lines, marks=marks) | {"name": "curve"}


def _curve_table(runs: EventRuns) -> Block:
    names = {MATCH_SCORE: _("%(score)s, as served", score=str(MATCH_SCORE)), 0.0: _("Every maybe")}
    rows = [
        [names.get(least, str(least)), *_cells((events.rates(least=least) for _label, events in runs), _ON_THE_CURVE)]
        for least in LEAST_SCORES
    ]
    columns = [_("Least score praised"), *_columns(runs, _ON_THE_CURVE)]
    return table("events/curve", _("The curve's points"), columns, rows) | {"folded": True}


def _learning_points(runs: EventRuns) -> Iterator[tuple[int, int, list[dict[str, Any]]]]:
    """The clips of each word, how many those are in all, and each run's rates. It ends where the clips do."""
    sizes = [len(clips) for words in runs[0][1].trials.set_aside.values() for clips in words.values()]
    for count in (0, *CONFIRMED_COUNTS) if any(sizes) else ():
        if count <= max(sizes):
            total = sum(min(size, count) for size in sizes)
            yield count, total, [events.after_confirming(count).rates() for _label, events in runs]


def _learning_table(runs: EventRuns, points: Sequence[tuple[int, int, list[dict[str, Any]]]]) -> Iterator[Block]:
    title = _("The learning curve")
    if not runs[0][1].trials.learning_curve:
        return
    if not points:
        yield note(_("Too few cases: it takes two mimics of a taught word in one household."), title=title)
        return
    about = _(
        "The owner has confirmed a word's first mimics: so many, or all but one. Every row is measured on the mimics"
        " that none of them uses."
    )
    columns = [_("Confirmed clips a word"), _("Confirmed in all"), *(RATE_NAMES[key] for key in _LEARNED)]
    for number, (label, _events) in enumerate(runs):
        rows: list[list[Cell]] = [[count, total, *_cells([found[number]], _LEARNED)] for count, total, found in points]
        rows += [[count, "", *[TOO_FEW] * len(_LEARNED)] for count in CONFIRMED_COUNTS[len(points) - 1 :]]
        titled = _("%(measure)s: %(method)s", measure=title, method=label)
        yield table("events/learning" + "/live" * number, titled, columns, rows, about) | {"folded": bool(number)}


def _learning_chart(runs: EventRuns, points: Sequence[tuple[int, int, list[dict[str, Any]]]]) -> Iterator[Block]:
    if not points or points[0][2][0]["recall"].estimate is None:
        return
    counts, lines = [count for count, _total, _found in points], []
    for index, (label, _events) in enumerate(runs):
        cells = [found[index]["recall"].cell for _count, _total, found in points]
        band = {end: [cell[end] for cell in cells] for end in ("low", "high")}
        lines.append(line(label, counts, (cell["value"] for cell in cells)) | band)
    axes = {"x": _("Confirmed clips a word"), "y": RATE_NAMES["recall"], "shares": True, "ticks": counts}
    yield chart("lines", _("The learning curve"), **axes, lines=lines)


def _breakdowns(runs: EventRuns) -> Iterator[Block]:
    first = runs[0][1]
    names, words = rate_names(first), first.trials.trials.words
    groups: dict[str, tuple[Cell, list[tuple[Cell, np.ndarray, int | None]]]] = {
        "species": (
            _("Species"),
            [(name or _("not given"), first.species == name, None) for name in np.unique(first.species).tolist()],
        ),
        "household": (
            _("Household"),
            [(name, first.households == name, None) for name in np.unique(first.households).tolist()],
        ),
        "word": (_("Word"), [(word, first.teaching(column), column) for column, word in enumerate(words)]),
    }
    for key, (heading, members) in groups.items():
        for number, (label, events) in enumerate(runs):
            rows = [[name, *_cells([events.rates(among, word)], names)] for name, among, word in members if among.any()]
            title = _("What owners would be told. %(group)s: %(method)s", group=heading, method=label)
            name = f"events/{key}" + "/live" * number
            yield table(name, title, [heading, *names.values()], rows, _CHANCE_ALONE) | {"folded": True}


def _cells(found: Iterable[Mapping[str, Any]], keys: Iterable[str]) -> list[Cell]:
    each_run = list(found)
    return [rates[key].cell for key in keys for rates in each_run]


def _columns(runs: EventRuns, keys: Iterable[str]) -> list[Cell]:
    if len(runs) == 1:
        return [RATE_NAMES[key] for key in keys]
    return [
        _("%(measure)s: %(method)s", measure=RATE_NAMES[key], method=label) for key in keys for label, _events in runs
    ]
