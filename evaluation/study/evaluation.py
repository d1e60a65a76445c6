"""The result of an evaluation, as the command prints it and Python gets it."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from buddybird.engine.results import MATCH_SCORE
from buddybird.engine.saved import SavedModel, save_model
from evaluation.study.event_tables import event_blocks
from evaluation.study.events import Events
from evaluation.study.findings import recipe_finding, served_finding
from evaluation.study.items import Measures
from evaluation.study.judge_tables import about_data, judge_tables, word_tables
from evaluation.study.praise import threshold_tables
from evaluation.study.report import Report, as_rows, as_text, note
from evaluation.study.scoring import Run
from evaluation.study.trials import POOLS, Trials

if TYPE_CHECKING:
    from pandas import DataFrame

TRIAL_COLUMNS = ("file", "word", "references", "score", "accepted", "gate_score", "gate_passed")
EVENT_COLUMNS = ("recording", "household", "word", "start", "end", "decision", "score", "right", "labelled")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """It prints as its report. The last of `runs` is the headline: subsequence DTW, or the served judge.

    The published recipe has neither `events` nor a `model`.
    """

    trials: Trials
    runs: Sequence[Run]
    events: Events | None = None
    model: SavedModel | None = None
    notes: Sequence[str] = field(default=())

    def __str__(self) -> str:
        return as_text(self.report())

    def __repr__(self) -> str:
        return f"<Evaluation: {as_text(self.report()[:1])}>"

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.trials)

    def report(self) -> Report:
        return self._report

    def summary(self) -> dict[str, float]:
        """The event figures, and pooled 4b. One that has no case is NaN."""
        item_4b = self.measures.overall(self.runs[-1], "pooled")["4b"] if self.trials.clips else None
        rates = self.events.rates() if self.events else {}
        return {key: rate.value for key, rate in rates.items()} | {
            "4b": np.nan if item_4b is None else float(item_4b[0])
        }

    def to_frame(self, table: str = "events") -> "DataFrame":
        """One of the report's tables, with a row for each figure; or `trials`, or `detections` and missed words."""
        import pandas as pd

        if table == "detections":
            return pd.DataFrame(self.event_rows(), columns=EVENT_COLUMNS)
        columns, *rows = self.trial_rows() if table == "trials" else as_rows(self.report())
        if table == "trials":
            return pd.DataFrame(rows, columns=columns)
        frame = pd.DataFrame(rows, columns=columns)
        if table not in (names := [name for name in frame["table"].unique() if name != "note"]):
            raise ValueError(f"There is no table {table!r}. Choose from: detections, trials, {', '.join(names)}.")
        frame = frame[frame["table"] == table].drop(columns=["table", "title"]).set_index(["row", "column"])
        return frame.apply(pd.to_numeric, errors="coerce")

    def save(self, path: str | os.PathLike[str]) -> None:
        """The gate and the judge that were measured, as one file for `judge`, `Detector` and `register`."""
        if not self.model:
            raise ValueError("The published recipe has no model to save.")
        save_model(path, self.model)

    def event_rows(self) -> Iterator[dict[str, Any]]:
        return self.events.rows() if self.events else iter(())

    def trial_rows(self) -> Iterator[Sequence[object]]:
        scores = self.runs[-1].scores
        yield TRIAL_COLUMNS
        for row, clip in enumerate(self.trials.clips):
            for column, word in enumerate(self.trials.words):
                for pool in POOLS:
                    if np.isnan(score := float(scores[pool][row, column])):
                        continue
                    served: Sequence[object] = ("", "", "")
                    if "gate_score" in scores:
                        gate_score, passed = scores["gate_score"][row], scores["gate_passed"][row]
                        served = (int(score >= MATCH_SCORE), float(gate_score), int(passed))
                    yield (clip.file, word, pool, score, *served)

    @cached_property
    def _report(self) -> Report:
        run, about = self.runs[-1], [note(*self.notes)] if self.notes else []
        if not self.events:
            report = [recipe_finding(self.measures, run), *about, about_data(self.trials.entries)]
        else:
            report = [served_finding(self.events), *about, about_data(self.trials.entries)]
            report += event_blocks([(run.label, self.events)])
        if not self.trials.clips:
            return report
        report += judge_tables(self.measures, self.runs)
        if self.events:
            report += threshold_tables(self.measures, self.runs, None)
        return [*report, *word_tables(self.measures, run)]
