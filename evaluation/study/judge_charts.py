"""The study's three figures, and ROC curves, as the numbers to draw."""

from collections.abc import Iterator, Sequence

import numpy as np

from buddybird.engine.results import MATCH_SCORE
from evaluation.study.items import Measures
from evaluation.study.judge_tables import ITEM_NAMES
from evaluation.study.metrics import MIN_CASES, roc_points
from evaluation.study.report import Block, Cell, chart, figure, line
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run

BINS = 40
CATEGORIES = {
    "positive": _("Mimics"),
    "non_speech": _("Non-speech"),
    "other_word": _("Other words"),
    "extended": _("Extended mimics"),
    "partial": _("Partial mimics"),
    "inaccurate": _("Inaccurate mimics"),
}


def comparison_charts(measures: Measures, runs: Sequence[Run]) -> Iterator[Block]:
    def intervals(title: Cell, series: dict[tuple[str, str], Cell]) -> Iterator[Block]:
        drawn = [
            {"label": label, "figures": [figure(measures.overall(run, pool)[item]) for run in runs]}
            for (pool, item), label in series.items()
        ]
        if any(measures.overall(run, pool)[item] is not None for run in runs for pool, item in series):
            yield chart("intervals", title, x="AUC", rows=[run.label for run in runs], series=drawn)

    yield from intervals(
        _("AUCs by method, pooled"), {("pooled", item): ITEM_NAMES[item] for item in ("1", "2", "3", "4a")}
    )
    yield from intervals(
        _("Item 4b and item 3"),
        {
            ("pooled", "4b"): _("4b, pooled"),
            ("own", "4b"): _("4b, own"),
            ("pooled", "3"): _("3, pooled"),
            ("own", "3"): _("3, own"),
        },
    )


def run_charts(measures: Measures, run: Run) -> Iterator[Block]:
    """A served run is drawn with own references, as it serves; the recipe with pooled ones, as it was published."""
    pool = "own" if "gate_score" in run.scores else "pooled"
    found = {relation: measures.cases(run.scores[pool], relation).scores for relation in CATEGORIES}
    found = {relation: scores for relation, scores in found.items() if len(scores) >= MIN_CASES}
    if "positive" not in found:
        return
    edges = np.histogram_bin_edges(np.concatenate(list(found.values())), BINS)
    middles = (edges[1:] + edges[:-1]) / 2
    shapes = [line(CATEGORIES[name], middles, np.histogram(s, edges)[0] / len(s)) for name, s in found.items()]
    title = _("Scores by category: %(method)s", method=run.label)
    yield chart("lines", title, x=_("Score"), y=_("Share of trials"), lines=shapes, filled=True)

    if against := [relation for relation in ("non_speech", "other_word") if relation in found]:
        curves = [line(CATEGORIES[name], *roc_points(found["positive"], found[name])) for name in against]
        marks = []
        for name in (name for name in run.scores if name.startswith("policy/")):
            recall, *fars = (
                np.mean(measures.cases(run.scores[name], r).scores >= MATCH_SCORE) for r in ["positive", *against]
            )
            marks.append(line(name.removeprefix("policy/"), fars, [recall] * len(fars)))
        title = _("ROC: %(where)s", where=run.label)
        yield chart("lines", title, x=_("False accepts"), y=_("Recall"), log_x=True, lines=curves, marks=marks)
