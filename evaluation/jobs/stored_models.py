"""Jobs that measure stored versions: the live gate and judge, and a candidate in the place of one."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.registry.loading import load_engine
from buddybird.registry.models import Kind, ThresholdPolicy
from evaluation.datasets.features import stored_features
from evaluation.jobs.work import DatasetWork, Step
from evaluation.study.anti_models import anti_model_blocks
from evaluation.study.items import Measures
from evaluation.study.report import Block
from evaluation.study.scoring import Run, score_clips
from evaluation.study.served import ServedScorer

LIVE, CANDIDATE = "live", "candidate"


class StoredModelsWork(DatasetWork):
    @cached_property
    def measures(self) -> Measures:
        return Measures(self.test)

    def scoring_steps(self, stage: int, *roles: str) -> Iterator[Step]:
        if not (self.job.live_gate and self.job.live_judge):
            raise ValueError("No gate and judge are live yet. Run `buddybird prepare` first.")
        for role in roles:
            yield from self.in_chunks(stage, "score_models", self.test, 1.5, role=role)

    def score_models(self, progress: Progress, role: str, first: int, last: int) -> Arrays:
        scorer = self._scorer(role)
        scores = score_clips(scorer, self.test.clips[first:last], progress)
        return scores | {"cost": np.array([] if first else [scorer.cost()])}

    def run_of(self, role: str) -> Run:
        scores = self.outputs("score_models", role=role)
        return Run(role, scores, float(scores.pop("cost")[0]))

    def anti_models(self, role: str) -> Iterator[Block]:
        return anti_model_blocks(self.measures, self._scorer(role))

    def random_share(self) -> np.ndarray | None:
        """The clips that nobody picked as hard, unless that is all of them."""
        picked = {entry.file for entry in self.entries if entry.item.picked}
        fair = np.array([clip.file not in picked for clip in self.test.clips])
        return None if fair.all() else fair

    @cached_property
    def _scorers(self) -> dict[str, ServedScorer]:
        return {}

    def _scorer(self, role: str) -> ServedScorer:
        if role not in self._scorers:
            points = {Kind.GATE: self.job.live_gate, Kind.JUDGE: self.job.live_judge}
            if role == CANDIDATE and self.job.candidate:
                points[Kind(self.job.candidate.version.kind)] = self.job.candidate
            gate, judge = points.values()
            assert gate and judge
            engine = load_engine(gate, judge)
            policies = ThresholdPolicy.objects.filter(kind=Kind.JUDGE, created_at__lte=self.job.created_at)
            thresholds = {policy.name: engine.judge.thresholds(policy.caps) for policy in policies}
            self._scorers[role] = ServedScorer(engine, self.test, stored_features, thresholds)
        return self._scorers[role]
