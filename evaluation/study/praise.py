"""What owners would be told: the gate, the judge and the whole pipeline at their thresholds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from buddybird.engine.results import MATCH_SCORE
from evaluation.study.event_tables import WANTED_RATES, rate_names
from evaluation.study.events import Events
from evaluation.study.items import Measures
from evaluation.study.metrics import MIN_CASES, Cases, Estimate, difference, interval, is_below_zero, ratio
from evaluation.study.report import TOO_FEW, Block, Cell, figure, share, table
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run

SQUAWKS_A_MIMIC = 25
MEASURE = _("Measure")
RIGHT_PRAISE = _("Praise that is right, at %(n)s squawks a mimic", n=SQUAWKS_A_MIMIC)


@dataclass(frozen=True)
class Rate:
    name: Cell
    cases: Cases
    wanted: bool


def gate_rates(measures: Measures, run: Run) -> dict[str, Rate]:
    def passed(*kinds: str) -> Cases:
        return measures.by_clip(run.scores["gate_passed"].astype(float), np.isin(measures.trials.kinds, kinds))

    return {
        "parrots": Rate(_("Parrots passed by the gate"), passed("mimic", "non_speech"), True),
        "mimics": Rate(_("Mimics passed by the gate"), passed("mimic"), True),
        "human": Rate(_("People passed by the gate"), passed("human"), False),
        "noise": Rate(_("Noises passed by the gate"), passed("noise"), False),
    }


def judge_rates(measures: Measures, run: Run) -> dict[str, Rate]:
    def accepted(relation: str) -> Cases:
        cases = measures.cases(run.scores["own"], relation)
        return Cases((cases.scores >= MATCH_SCORE).astype(float), cases.households)

    return {
        "positive": Rate(_("Mimics accepted"), accepted("positive"), True),
        "non_speech": Rate(_("Non-speech accepted"), accepted("non_speech"), False),
        "other_word": Rate(_("Wrong words accepted"), accepted("other_word"), False),
        "extended": Rate(_("Extended mimics accepted"), accepted("extended"), True),
        "partial": Rate(_("Partial mimics accepted"), accepted("partial"), False),
    }


def pipeline_rates(measures: Measures, run: Run, counted: np.ndarray | bool = True) -> dict[str, Rate]:
    def of(name: str, kind: str, chosen: np.ndarray | bool = True) -> Cases:
        return measures.by_clip(run.scores[name], (measures.trials.kinds == kind) & chosen & counted)

    says_a_word = np.array([bool(clip.word) for clip in measures.trials.clips])
    return {
        "recognised": Rate(_("Mimics recognised"), of("recognised", "mimic"), True),
        "named": Rate(_("Mimics recognised, word named"), of("recognised_named", "mimic"), True),
        "non_speech": Rate(_("False praise: non-speech"), of("false_praise", "non_speech"), False),
        "wrong_word": Rate(_("False praise: wrong word"), of("false_praise", "mimic"), False),
        "untaught": Rate(_("False praise: untaught word"), of("false_praise_untaught", "mimic"), False),
        "human": Rate(_("False praise: people"), of("false_praise", "human"), False),
        "owner": Rate(_("False praise: people saying the word"), of("false_praise", "human", says_a_word), False),
        "noise": Rate(_("False praise: noise"), of("false_praise", "noise"), False),
    }


def right_praise(measures: Measures, rates: dict[str, Rate]) -> Cell:
    right, wrong, squawks = (
        measures.bootstrap.rate(rates[name].cases) for name in ("recognised", "wrong_word", "non_speech")
    )
    if right is None or wrong is None or squawks is None:
        return TOO_FEW
    cell = figure(ratio(right, right + wrong + SQUAWKS_A_MIMIC * squawks), ".1%")
    if cell.get("low") is not None:
        # No resample can show a false praise that was never seen.
        most = share(measures.bootstrap, rates["non_speech"].cases)["high"]
        cell["low"] = min(cell["low"], float(right[0] / (right[0] + wrong[0] + SQUAWKS_A_MIMIC * most)))
    return cell


def threshold_tables(measures: Measures, runs: Sequence[Run], random_share: np.ndarray | None) -> Iterator[Block]:
    """`random_share` marks the clips that nobody picked for review, where only some were."""
    columns = [MEASURE, *(run.label for run in runs)]

    def rows(found: list[dict[str, Rate]]) -> list[list[Cell]]:
        return [
            [rate.name, *(share(measures.bootstrap, rates[key].cases) for rates in found)]
            for key, rate in found[0].items()
        ]

    def whole(name: str, title: Cell, counted: np.ndarray | bool) -> Block:
        found = [pipeline_rates(measures, run, counted) for run in runs]
        right = [RIGHT_PRAISE, *(right_praise(measures, rates) for rates in found)]
        about = _("For each clip, with own references. No word is named, unless the row says so.")
        return table(name, title, columns, [*rows(found), right], about)

    if random_share is None:
        yield whole("pipeline", _("The whole pipeline"), True)
    else:
        yield whole("pipeline", _("The whole pipeline, on the random share of labels"), random_share)
        yield whole("pipeline_all", _("The whole pipeline, with the clips that were picked as hard"), True)
    about = _("For each trial, with own references and the word named.")
    yield table("judge", _("The judge alone"), columns, rows([judge_rates(measures, run) for run in runs]), about)
    yield table("gate", _("The gate alone"), columns, rows([gate_rates(measures, run) for run in runs]))


def compare(
    measures: Measures, candidate: Run, live: Run, events: Mapping[str, Events] = {}
) -> tuple[Block, list[Cell]]:
    """The paired differences, and the measures on which the candidate is worse. `events` is by the run's title.

    That takes 95% confidence. Where the households are too few for an interval, any loss counts.
    """

    def measured(run: Run) -> Iterator[_Measured]:
        if run.title in events:
            yield from _measured_events(events[run.title])
        if not measures.trials.clips:
            return
        for pool, name in (("pooled", _("Item 4b, pooled")), ("own", _("Item 4b, own"))):
            estimate = measures.overall(run, pool)["4b"]
            yield _Measured(name, estimate, figure(estimate), True)
        stages = (pipeline_rates, judge_rates, gate_rates)
        for rate in (rate for rates in stages for rate in rates(measures, run).values()):
            estimate, cell = measures.bootstrap.rate(rate.cases), share(measures.bootstrap, rate.cases)
            yield _Measured(rate.name, estimate, cell, rate.wanted)

    rows = []
    worse: list[Cell] = []
    for new, old in zip(measured(candidate), measured(live), strict=True):
        gap = difference(new.estimate, old.estimate)
        gain = gap if gap is None or new.wanted else -gap
        if gain is None or interval(gain) is None:
            verdict = _("unknown")
            if gain is not None and gain[0] < 0:
                worse.append(_("%(measure)s (too few households to be sure)", measure=new.name))
        elif is_below_zero(gain):
            verdict = _("worse")
            worse.append(new.name)
        else:
            verdict = _("better") if is_below_zero(-gain) else _("no clear change")
        rows.append([new.name, new.cell, old.cell, figure(gap, "+" + new.cell.get("style", "")), verdict])
    columns = [MEASURE, _("Candidate"), _("Live"), _("Difference"), _("Verdict")]
    return table("comparison", _("The candidate against the live version"), columns, rows), worse


@dataclass(frozen=True)
class _Measured:
    name: Cell
    estimate: Estimate | None
    cell: dict[str, Any]
    wanted: bool


def _measured_events(events: Events) -> Iterator[_Measured]:
    """On clips, the pipeline's own rows already tell the words found and the people praised."""
    rates = events.rates()
    enough = rates["recall"].cell.get("cases", 0) >= MIN_CASES
    for key, name in rate_names(events).items():
        if not (events.are_clips and key.startswith(("recall", "people"))):
            counts = enough and rates[key].cell.get("cases", MIN_CASES) >= MIN_CASES
            yield _Measured(name, rates[key].estimate if counts else None, rates[key].cell, key in WANTED_RATES)
