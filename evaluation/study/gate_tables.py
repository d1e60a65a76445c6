"""The tables of a gate's report."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from buddybird.common.spelling import word_key
from buddybird.fitting.caps import Threshold, threshold_for_cap
from buddybird.fitting.examples import PARROT_KINDS
from evaluation.study.items import Measures
from evaluation.study.metrics import MIN_CASES, ratio, roc_points
from evaluation.study.protocols import OutOfFold
from evaluation.study.report import PRECISE, TOO_FEW, Block, Cell, chart, clips, figure, line, share, table
from evaluation.study.report import phrase as _

Caps = Mapping[str, float]

MISSED_CLIPS = 40
PROTOCOL_NAMES = {
    "species": _("Leave one species out"),
    "individual": _("Leave one individual out"),
    "stratified": _("Stratified 5-fold (optimistic)"),
}
RATE_NAMES = [_("Recall"), _("Recall on mimics"), _("Human FAR"), _("Noise FAR")]
RATE_KINDS = [PARROT_KINDS, ("mimic",), ("human",), ("noise",)]


class GateScores:
    """A gate's score for each clip of `measures`."""

    def __init__(self, measures: Measures, scores: np.ndarray) -> None:
        self.measures, self.scores, self.kinds = measures, scores, measures.trials.kinds
        self.parrots = np.isin(self.kinds, PARROT_KINDS)
        members: dict[str, list[int]] = defaultdict(list)
        for index in np.flatnonzero(self.parrots).tolist():
            members[word_key(measures.trials.clips[index].species)].append(index)
        self.species = {
            measures.trials.clips[rows[0]].species: np.isin(np.arange(len(scores)), rows)
            for _key, rows in sorted(members.items())
        }

    def threshold(self, caps: Caps, among: np.ndarray | bool = True) -> Threshold | None:
        """None where a capped kind has no clip at all."""
        negatives = {kind: self.scores[(self.kinds == kind) & among] for kind in caps}
        if not all(map(len, negatives.values())):
            return None
        thresholds = [threshold_for_cap(negatives[kind], cap) for kind, cap in caps.items()]
        return Threshold(
            max(c.bounded for c in thresholds), max(c.plain for c in thresholds), all(c.proven for c in thresholds)
        )

    def passed_by_fold(self, caps: Caps, folds: np.ndarray) -> np.ndarray:
        """1 or 0 under a threshold set anew for each fold, from the other folds' scores."""
        passed = np.full(len(folds), np.nan)
        for held in (folds == fold for fold in np.unique(folds)):
            if threshold := self.threshold(caps, ~held):
                passed[held] = self.scores[held] >= threshold.bounded
        return passed

    def share(self, passed: np.ndarray, chosen: np.ndarray) -> Cell:
        return share(self.measures.bootstrap, self.measures.by_clip(passed.astype(float), chosen))

    def rates(self, passed: np.ndarray) -> list[Cell]:
        return [self.share(passed, np.isin(self.kinds, kinds)) for kinds in RATE_KINDS]

    def precision(self, passed: np.ndarray) -> Cell:
        return self.share(self.parrots, passed == 1)

    def auc(self, chosen: np.ndarray) -> Cell:
        parrots, others = (self.measures.by_clip(self.scores, mask) for mask in (chosen, ~self.parrots))
        return figure(self.measures.bootstrap.separation(parrots, others).auc)

    def worst_species(self, passed: np.ndarray) -> list[Cell]:
        enough = {name: mask for name, mask in self.species.items() if mask.sum() >= MIN_CASES}
        if not enough:
            return [TOO_FEW, ""]
        worst = min(enough, key=lambda name: passed[enough[name]].mean())
        return [self.share(passed, enough[worst]), _species_name(worst)]


def protocol_tables(
    measures: Measures, results: Mapping[str, OutOfFold | None], policies: Mapping[str, Caps], policy: str
) -> Iterator[Block]:
    """The first protocol that could run is the headline, and gets the tables of policies and species."""
    rows: list[list[Cell]] = []
    headline = None
    for protocol, result in results.items():
        cells: list[Cell] = [TOO_FEW] * 6
        if result:
            gate = GateScores(measures, result.scores)
            passed = gate.passed_by_fold(policies[policy], result.folds)
            cells = [gate.auc(gate.parrots), gate.precision(passed), *gate.rates(passed)]
            headline = headline or (PROTOCOL_NAMES[protocol], gate, passed)
        rows.append([PROTOCOL_NAMES[protocol], *cells])
    about = _("The study's probe, under %(policy)s, with the threshold chosen anew in each fold.", policy=policy)
    yield table("protocols", _("Protocols"), [_("Protocol"), _("ROC-AUC"), _("Precision"), *RATE_NAMES], rows, about)
    if headline:
        where, gate, passed = headline
        yield from policy_tables("folds", where, gate, {name: gate.threshold(caps) for name, caps in policies.items()})
        yield species_table("folds", where, gate, passed)


def policy_tables(
    name: str, where: Cell, gate: GateScores, thresholds: Mapping[str, Threshold | None]
) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    marks = []
    for policy, threshold in thresholds.items():
        if threshold is None:
            rows.append([policy, *[TOO_FEW] * 9])
            continue
        passed = gate.scores >= threshold.bounded
        figures = [
            figure(threshold.bounded, PRECISE),
            figure(threshold.plain, PRECISE),
            _("proven") if threshold.proven else _("unproven"),
        ]
        rows.append([policy, *figures, *gate.rates(passed), *gate.worst_species(passed)])
        point = [ratio(passed[mask].sum(), mask.sum()) for mask in (gate.kinds == "human", gate.parrots)]
        marks.append(line(policy, point[:1], point[1:]))
    columns: list[Cell] = [_("Policy"), "τ", _("Plain τ"), _("Cap"), *RATE_NAMES, _("Worst species"), _("Species")]
    about = _("τ holds each cap with 95% confidence. With too few negatives, it lies above them all and is unproven.")
    yield table(f"policies/{name}", _("Policies: %(where)s", where=where), columns, rows, about)
    people = gate.scores[gate.kinds == "human"]
    if min(len(people), gate.parrots.sum()) >= MIN_CASES:
        curve = line(_("Parrots against people"), *roc_points(gate.scores[gate.parrots], people))
        title = _("ROC: %(where)s", where=where)
        yield chart("lines", title, x=_("Human FAR"), y=_("Recall"), log_x=True, lines=[curve], marks=marks)


def species_table(name: str, where: Cell, gate: GateScores, passed: np.ndarray) -> Block:
    def missed(chosen: np.ndarray) -> Cell:
        rows = np.flatnonzero(chosen & (passed == 0))
        worst = rows[np.argsort(gate.scores[rows])][:MISSED_CLIPS]
        return clips(len(rows), (gate.measures.trials.clips[row].file for row in worst), gate.scores[worst])

    rows = [
        [_species_name(species), int(mask.sum()), gate.auc(mask), gate.share(passed, mask), missed(mask)]
        for species, mask in gate.species.items()
    ]
    columns = [_("Species"), _("Clips"), _("ROC-AUC"), _("Recall"), _("Missed")]
    return table(f"species/{name}", _("By species: %(where)s", where=where), columns, rows)


def _species_name(species: str) -> Cell:
    return species or _("not given")
