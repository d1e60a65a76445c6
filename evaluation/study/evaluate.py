"""A whole evaluation in one call, for `buddybird evaluate` and for Python."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from buddybird.encoders.encoder import Encoder
from buddybird.engine.engine import Engine
from buddybird.engine.results import MATCH_SCORE
from buddybird.fitting.examples import Progress, quietly
from buddybird.manifests import Entry
from evaluation.study.items import Measures
from evaluation.study.judge_tables import about_data, judge_tables, word_tables
from evaluation.study.praise import threshold_tables
from evaluation.study.recipe import RecipeScorer, recipe_runs
from evaluation.study.report import Report
from evaluation.study.scoring import Cache, Run, score_clips, uncached
from evaluation.study.served import ServedScorer
from evaluation.study.trials import POOLS, Trials

TRIAL_COLUMNS = ("file", "word", "references", "score", "accepted", "gate_score", "gate_passed")


@dataclass(frozen=True)
class Evaluation:
    """The last of `runs` is the headline: subsequence DTW, or the served judge."""

    trials: Trials
    runs: Sequence[Run]

    @cached_property
    def measures(self) -> Measures:
        return Measures(self.trials)

    def report(self) -> Report:
        report = [about_data(self.trials.entries), *judge_tables(self.measures, self.runs)]
        if served := [run for run in self.runs if "gate_score" in run.scores]:
            report += threshold_tables(self.measures, served, None)
        return [*report, *word_tables(self.measures, self.runs[-1])]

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


def checked_trials(entries: Sequence[Entry]) -> Trials:
    trials = Trials(entries)
    if not trials.clips:
        raise ValueError("There is no clip to judge: every recording is a reference.")
    return trials


def evaluate_recipe(
    entries: Sequence[Entry], encoder: Encoder, *, cache: Cache = uncached, progress: Progress = quietly
) -> Evaluation:
    """The published recipe, in both modes."""
    trials = checked_trials(entries)
    if not trials.references:
        raise ValueError("There is no reference to align the clips with.")
    scorer = RecipeScorer([encoder], trials, cache)
    return Evaluation(trials, list(recipe_runs(score_clips(scorer, trials.clips, progress), scorer.costs())))


def evaluate_engine(
    entries: Sequence[Entry], engine: Engine, *, cache: Cache = uncached, progress: Progress = quietly
) -> Evaluation:
    """A gate and a judge, as they would be served."""
    trials = checked_trials(entries)
    scorer = ServedScorer(engine, trials, cache)
    scores = score_clips(scorer, trials.clips, progress)
    return Evaluation(trials, [Run(engine.judge.encoder.title, scores, scorer.cost())])
