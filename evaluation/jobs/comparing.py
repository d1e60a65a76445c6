"""A candidate beside the live version, on the same test data: the ground for a promotion."""

from collections.abc import Iterator

from buddybird.fitting.caps import Threshold
from buddybird.fitting.examples import Progress
from buddybird.registry.loading import load_gate, operating_point
from buddybird.registry.models import Kind, ModelVersion, ThresholdPolicy
from buddybird.registry.versions import Storable, register_version
from evaluation.jobs.stored_models import CANDIDATE, LIVE, StoredModelsWork
from evaluation.jobs.work import Step
from evaluation.models import FittedOn, Job, Side
from evaluation.study.gate_tables import GateScores, policy_tables, species_table
from evaluation.study.judge_charts import comparison_charts, run_charts
from evaluation.study.judge_tables import about_data, judge_tables, word_tables
from evaluation.study.praise import compare, threshold_tables
from evaluation.study.report import Block, Report, note
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run


class ComparisonWork(StoredModelsWork):
    """Params: `version` and `policy`, by id."""

    def plan(self) -> Iterator[Step]:
        self.propose(ModelVersion.objects.get(pk=self.params["version"]))
        return self.scoring_steps(1, CANDIDATE, LIVE)

    def propose(self, version: ModelVersion) -> None:
        if not version.calibrated:
            raise ValueError("This version has not been calibrated.")
        policy = ThresholdPolicy.objects.get(pk=self.params["policy"])
        self.job.candidate = operating_point(version=version, policy=policy)
        Job.objects.filter(pk=self.job.pk).update(candidate=self.job.candidate)

    def register(self, kind: str, model: Storable) -> None:
        """For a model that was fitted on the dev side."""
        version = register_version(kind=kind, model=model, created_by=self.job.created_by)
        seen = {entry.item.household_id for entry in self.entries if self.job.unsplit or entry.item.side == Side.DEV}
        rows = [FittedOn(version=version, household_id=household) for household in seen]
        FittedOn.objects.bulk_create(rows, batch_size=2000, ignore_conflicts=True)
        self.propose(version)

    def report(self, progress: Progress) -> Report:
        point, measures = self.job.candidate, self.measures
        assert point
        candidate, live = runs = [self.run_of(CANDIDATE), self.run_of(LIVE)]
        comparison, worse = compare(measures, candidate, live)
        self.job.findings = {"worse": worse}
        sentences = [
            _("Candidate: %(name)s.", name=str(point)),
            _("Live: %(name)s.", name=str(self.job.live_point(point.version.kind))),
        ]
        if not point.proven:
            sentences.append(
                _("The candidate saw too few negatives to prove its caps, and takes the strictest thresholds.")
            )
        report = [about_data(self.test.entries), self.about_split(), note(*sentences), comparison]
        report += threshold_tables(measures, runs, self.random_share())
        if point.version.kind == Kind.GATE:
            return [*report, *self._gate_blocks(point.version, candidate)]
        report += [*comparison_charts(measures, runs), *run_charts(measures, candidate), *judge_tables(measures, runs)]
        return [*report, *self.anti_models(CANDIDATE), *word_tables(measures, candidate), *word_tables(measures, live)]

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
