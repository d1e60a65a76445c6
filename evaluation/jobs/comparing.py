"""A candidate beside the live version, on the same test data: the ground for a promotion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from buddybird.fitting.caps import Threshold
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.registry.loading import load_gate, load_judge, operating_point
from buddybird.registry.models import Kind, ModelVersion, OperatingPoint, ThresholdPolicy
from buddybird.registry.versions import Storable, register_version
from evaluation.datasets.features import stored_features
from evaluation.jobs.stored_models import CANDIDATE, LIVE, StoredModelsWork, heard_by, listening_steps
from evaluation.jobs.work import Step
from evaluation.models import FittedOn, Job, Side
from evaluation.study.event_rates import held_to_hourly_cap
from evaluation.study.event_tables import event_blocks
from evaluation.study.event_trials import EventTrials
from evaluation.study.events import Events
from evaluation.study.findings import comparison_finding
from evaluation.study.gate_tables import GateScores, policy_tables, species_table
from evaluation.study.judge_charts import comparison_charts, run_charts
from evaluation.study.judge_tables import about_data, judge_tables, word_tables
from evaluation.study.praise import compare, threshold_tables
from evaluation.study.report import Block, Cell, Report, brief, note
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run
from evaluation.study.served import ServedScorer
from evaluation.study.trials import Trials


class ComparisonWork(StoredModelsWork):
    """Params: `version` and `policy`, by id."""

    @cached_property
    def policy(self) -> ThresholdPolicy:
        return ThresholdPolicy.objects.get(pk=self.params["policy"])

    def plan(self) -> Iterator[Step]:
        version = ModelVersion.objects.get(pk=self.params["version"])
        self.propose(version)
        yield from self.scoring_steps(1, LIVE)
        yield from self.candidate_steps(1, has_point=version.points.filter(policy=self.policy).exists())

    def candidate_steps(self, stage: int, *, has_point: bool = False) -> Iterator[Step]:
        """Once a version has been proposed. Under a cap an hour, it first gets its thresholds on the dev side."""
        if self.policy.hourly_cap is not None:
            if not (self.event_trials.recordings and (has_point or self._dev_events.recordings)):
                raise ValueError(
                    f"{self.policy} caps false matches an hour, which takes long recordings on both sides."
                )
            if not has_point:
                yield from listening_steps(stage, "listen_to_dev", self._dev_events)
                yield Step(stage + 1, "hold_hourly_cap", 1)
                stage += 2
        yield from self.scoring_steps(stage, CANDIDATE)

    def propose(self, version: ModelVersion) -> None:
        if not version.calibrated:
            raise ValueError("This version has not been calibrated.")
        self.note_findings(version=version.pk)
        if self.policy.hourly_cap is None or version.points.filter(policy=self.policy).exists():
            self._take(operating_point(version=version, policy=self.policy))

    def stored(self, kind: str, model: Storable) -> ModelVersion:
        """For a model that was fitted on the dev side."""
        version = register_version(kind=kind, model=model, created_by=self.job.created_by)
        seen = {entry.item.household_id for entry in self.entries if self.job.unsplit or entry.item.side == Side.DEV}
        rows = [FittedOn(version=version, household_id=household) for household in seen]
        FittedOn.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)
        return version

    def register(self, kind: str, model: Storable) -> None:
        self.propose(self.stored(kind, model))

    def listen_to_dev(self, progress: Progress, first: int, last: int) -> Arrays:
        return heard_by(self._dev_scorer, range(first, last), progress)

    def hold_hourly_cap(self, progress: Progress) -> None:
        events, cap = Events(self._dev_events, self.outputs("listen_to_dev")), self.policy.hourly_cap
        assert cap
        margins = events.judged["margin"][events.judged["is_match"] & ~events.judged["right"]]
        thresholds = held_to_hourly_cap(self._dev_scorer.engine.judge_thresholds, margins, events.hours.sum(), cap)
        self._take(operating_point(version=self._version, policy=self.policy, thresholds=thresholds))

    def report(self, progress: Progress) -> Report:
        point, measures = self.job.candidate, self.measures
        assert point
        candidate, live = runs = [self.run_of(CANDIDATE), self.run_of(LIVE)]
        events = {run.title: self.events_of(run) for run in runs}
        comparison, worse = compare(measures, candidate, live, events)
        self.job.findings |= {"worse": worse}
        report = [comparison_finding(comparison, worse, events[CANDIDATE], events[LIVE])]
        if sentences := list(self._about_caps(point, events[CANDIDATE])):
            report.append(note(*sentences))
        report += [about_data(self.test.entries), self.about_split(), comparison]
        report += event_blocks([(run.label, events[run.title]) for run in runs])
        if not self.test.clips:
            return report
        report += threshold_tables(measures, runs, self.random_share())
        if point.version.kind == Kind.GATE:
            return [*report, *self._gate_blocks(point.version, candidate)]
        report += [*comparison_charts(measures, runs), *run_charts(measures, candidate), *judge_tables(measures, runs)]
        return [*report, *self.anti_models(CANDIDATE), *word_tables(measures, candidate), *word_tables(measures, live)]

    @property
    def _version(self) -> ModelVersion:
        return ModelVersion.objects.get(pk=self.job.findings["version"])

    @cached_property
    def _dev_events(self) -> EventTrials:
        recordings = self.recordings(Side.DEV)
        return EventTrials(self.dev if recordings else Trials([]), recordings)

    @cached_property
    def _dev_scorer(self) -> ServedScorer:
        judge = load_judge(self._version).model
        engine = replace(self.engine_of(LIVE), judge=judge, judge_thresholds=judge.thresholds(self.policy.caps))
        return ServedScorer(engine, self._dev_events, stored_features)

    def _take(self, point: OperatingPoint) -> None:
        self.job.candidate = point
        Job.objects.filter(pk=self.job.pk).update(candidate=point)

    def _about_caps(self, point: OperatingPoint, events: Events) -> Iterator[Cell]:
        """A candidate gate must keep the live judge's cap an hour, where there are long recordings to tell."""
        if not point.proven:
            yield _("The candidate saw too few negatives to prove its caps, and takes the strictest thresholds.")
        judge = point if point.version.kind == Kind.JUDGE else self.job.live_judge
        if judge and (cap := judge.policy.hourly_cap) is not None and not events.are_clips:
            false = events.rates()["false_matches_an_hour"]
            self.job.findings["over_cap"] = false.value > cap
            yield _(
                "The policy %(policy)s allows %(cap)s false matches an hour. The candidate makes %(false)s.",
                policy=judge.policy.name,
                cap=f"{cap:g}",
                false=brief(false.cell),
            )

    def _gate_blocks(self, version: ModelVersion, run: Run) -> Iterator[Block]:
        gate, scores = load_gate(version), GateScores(self.measures, run.scores["gate_score"])

        def threshold(caps: dict[str, float]) -> Threshold | None:
            try:
                found = gate.thresholds(caps)
            except ValueError:  # It saw no clip of a capped kind.
                return None
            return Threshold(found.values["parrot"], found.plain["parrot"], found.proven)

        thresholds = {policy.name: threshold(policy.caps) for policy in ThresholdPolicy.objects.filter(kind=Kind.GATE)}
        yield from policy_tables("test", _("the candidate on the test side"), scores, thresholds)
        yield species_table("test", _("the candidate on the test side"), scores, run.scores["gate_passed"])
