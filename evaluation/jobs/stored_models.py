"""Jobs that measure stored versions: the live gate and judge, and a candidate in the place of one."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from buddybird.engine.engine import Engine
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.registry.loading import load_engine
from buddybird.registry.models import Kind, ThresholdPolicy
from evaluation.datasets.features import stored_features
from evaluation.jobs.work import DatasetWork, Step
from evaluation.models import Side
from evaluation.study.anti_models import anti_model_blocks
from evaluation.study.event_trials import DETECTION, EventTrials
from evaluation.study.events import Events
from evaluation.study.items import Measures
from evaluation.study.report import Block
from evaluation.study.scoring import Run, score_clips
from evaluation.study.served import ServedScorer

LIVE, CANDIDATE = "live", "candidate"
SECONDS_A_CHUNK = 900
PASSES_A_SECOND = 0.3


class StoredModelsWork(DatasetWork):
    @cached_property
    def measures(self) -> Measures:
        return Measures(self.test)

    @cached_property
    def event_trials(self) -> EventTrials:
        return EventTrials(self.test, self.recordings(Side.TEST), learning_curve=True)

    def check_live(self) -> None:
        if not (self.job.live_gate and self.job.live_judge):
            raise ValueError("No gate and judge are live yet. Run `buddybird prepare` first.")

    def scoring_steps(self, stage: int, *roles: str) -> Iterator[Step]:
        self.check_live()
        for role in roles:
            yield from self.in_chunks(stage, "score_models", self.test, 1.5, role=role)
            yield from listening_steps(stage, "listen", self.event_trials, role=role)

    def score_models(self, progress: Progress, role: str, first: int, last: int) -> Arrays:
        scorer = self._scorer(role)
        scorer.prepare(lambda *_: progress(0, 1))
        scores = score_clips(scorer, self.test.clips[first:last], progress)
        return scores | {"cost": np.array([] if first else [scorer.cost()])}

    def listen(self, progress: Progress, role: str, first: int, last: int) -> Arrays:
        return heard_by(self._scorer(role), range(first, last), progress)

    def run_of(self, role: str) -> Run:
        scores = self.outputs("score_models", role=role)
        heard = (each["detections"] for each in (scores, self.outputs("listen", role=role)) if each)
        scores["detections"] = np.concatenate([np.empty(0, DETECTION), *heard])
        return Run(role, scores, float(scores.pop("cost")[0]) if "cost" in scores else None)

    def events_of(self, run: Run) -> Events:
        return Events(self.event_trials, run.scores)

    def anti_models(self, role: str) -> Iterator[Block]:
        return anti_model_blocks(self.measures, self._scorer(role))

    def random_share(self) -> np.ndarray | None:
        """The clips that nobody picked as hard, unless that is all of them."""
        picked = {entry.file for entry in self.entries if entry.item.picked}
        fair = np.array([clip.file not in picked for clip in self.test.clips])
        return None if fair.all() else fair

    def engine_of(self, role: str) -> Engine:
        points = {Kind.GATE: self.job.live_gate, Kind.JUDGE: self.job.live_judge}
        if role == CANDIDATE and self.job.candidate:
            points[Kind(self.job.candidate.version.kind)] = self.job.candidate
        gate, judge = points.values()
        assert gate and judge
        return load_engine(gate, judge)

    @cached_property
    def _scorers(self) -> dict[str, ServedScorer]:
        return {}

    def _scorer(self, role: str) -> ServedScorer:
        if role not in self._scorers:
            engine = self.engine_of(role)
            # Only the candidate's ROC, or else the live judge's, has the policies marked on it.
            is_drawn = role == CANDIDATE or "policy" not in self.params
            policies = ThresholdPolicy.objects.filter(kind=Kind.JUDGE, created_at__lte=self.job.created_at)
            marked = [policy for policy in policies if is_drawn and policy.hourly_cap is None]
            thresholds = {policy.name: engine.judge.thresholds(policy.caps) for policy in marked}
            self._scorers[role] = ServedScorer(engine, self.event_trials, stored_features, thresholds)
        return self._scorers[role]


def listening_steps(stage: int, action: str, events: EventTrials, **arguments: str) -> Iterator[Step]:
    """The action also gets the `first` and `last` of its recordings, as a slice takes them."""
    first, seconds = 0, 0.0
    for last, recording in enumerate(events.recordings, 1):
        seconds += recording.seconds
        if seconds >= SECONDS_A_CHUNK or last == len(events.recordings):
            yield Step(stage, action, PASSES_A_SECOND * seconds, {"first": first, "last": last, **arguments})
            first, seconds = last, 0.0


def heard_by(scorer: ServedScorer, recordings: range, progress: Progress) -> Arrays:
    def hear(before: int, number: int) -> np.ndarray:
        return scorer.hear_recording(
            number, lambda done, total: progress(before * total + done, len(recordings) * total)
        )

    return {"detections": np.concatenate([hear(*each) for each in enumerate(recordings)])}
