"""The sentence that each kind of report opens with."""

from collections.abc import Sequence
from typing import Any

from evaluation.study.event_tables import experience
from evaluation.study.events import Events
from evaluation.study.items import Measures
from evaluation.study.report import Block, Cell, Report, brief, figure, find_table, finding
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run


def served_finding(events: Events) -> Block:
    if not (found := experience(events)):
        return finding(_("No bird here says a word that its household teaches, so there was nothing to find."))
    return finding(_("The engine finds %(experience)s.", experience=found))


def recipe_finding(measures: Measures, run: Run) -> Block:
    if (item_4b := measures.overall(run, "pooled")["4b"]) is None:
        return finding(_("There are too few cases to measure %(method)s.", method=run.label))
    return finding(_("%(method)s reaches a pooled 4b of %(figure)s.", method=run.label, figure=figure(item_4b)))


def adoption_finding(measures: Measures, run: Run, adopted: str | None) -> Block:
    if not adopted or (item_4b := measures.overall(run, "pooled")["4b"]) is None:
        return recipe_finding(measures, run)
    return finding(_("Adopt %(name)s, whose pooled 4b is %(figure)s.", name=adopted, figure=figure(item_4b)))


def comparison_finding(comparison: Block, worse: Sequence[Cell], candidate: Events, live: Events) -> Block:
    verdicts = [verdict for *_cells, verdict in comparison["rows"]]
    counts: dict[str, Any] = {"better": verdicts.count(_("better")), "worse": len(worse), "all": len(verdicts)}
    if counts["better"] or worse:
        verdict = _("Of %(all)s measures, the candidate is better on %(better)s and worse on %(worse)s", **counts)
    else:
        verdict = _("No measure tells the candidate from the live version")
    new, old = (experience(events, with_intervals=False) for events in (candidate, live))
    if not (new and old):
        return finding(_("%(verdict)s.", verdict=verdict))
    return finding(_("%(verdict)s: it finds %(new)s; live finds %(old)s.", verdict=verdict, new=new, old=old))


def protocol_finding(report: Report, embedder: str) -> Block:
    """By the strictest protocol that could run."""
    for protocol, _auc, _precision, recall, _mimics, people, _noises in (find_table(report, "protocols") or {})["rows"]:
        if "value" in recall and "value" in people:
            values = {"protocol": protocol, "embedder": embedder, "recall": brief(recall), "people": brief(people)}
            return finding(
                _("%(protocol)s: %(embedder)s passes %(recall)s of parrots and %(people)s of people.", **values)
            )
    return finding(_("There are too few cases to measure %(method)s.", method=embedder))
