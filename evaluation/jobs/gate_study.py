"""The gate's three protocols on any embedder, and a candidate gate."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.features import ClipFeatures
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from buddybird.manifests import Entry
from buddybird.registry.models import Kind, ThresholdPolicy
from evaluation.datasets.features import stored_features
from evaluation.jobs.comparing import ComparisonWork
from evaluation.jobs.stored_models import CANDIDATE, LIVE
from evaluation.jobs.work import Step
from evaluation.study.findings import protocol_finding
from evaluation.study.gate_tables import protocol_tables
from evaluation.study.items import Measures
from evaluation.study.judge_tables import about_data
from evaluation.study.protocols import PROTOCOLS, OutOfFold, cross_validate
from evaluation.study.report import PRECISE, Report, figure, note
from evaluation.study.report import phrase as _
from gating.embedders import Embedder
from gating.fitting import check_fittable, fit_gate, gate_from, inner_c
from gating.training import published_training

AUGMENTED_PASSES = 5
PRACTICE_PASSES = 1400


class GateStudy(ComparisonWork):
    """Params: `embedder`, `recipe` (`published` or `augmented`), `policy`. An unsplit job makes no candidate."""

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder.named(self.params["embedder"])

    def plan(self) -> Iterator[Step]:
        check_fittable(self.dev.clips)
        self.embedder.embed(ClipFeatures(np.random.default_rng(0).standard_normal(SAMPLE_RATE, np.float32)))
        size = len(self.dev.clips)
        yield from self.in_chunks(1, "embed", self.dev)
        yield Step(2, "choose_c", size / 5)
        yield from (Step(3, "validate", size / 10, {"protocol": protocol}) for protocol in PROTOCOLS)
        if not self.job.unsplit:
            augmented = AUGMENTED_PASSES * len(self.dev.entries) + PRACTICE_PASSES
            yield Step(3, "fit", size / 10 if self.params["recipe"] == "published" else augmented)
            yield from self.scoring_steps(4, CANDIDATE, LIVE)

    def embed(self, progress: Progress, first: int, last: int) -> None:
        """Only fills the cache."""
        for done, clip in enumerate(self.dev.clips[first:last], 1):
            self._embedding(clip)
            progress(done, last - first)

    def choose_c(self, progress: Progress) -> Arrays:
        return {"c": np.array([inner_c(published_training(self.dev.clips, list(self._embeddings)), self.dev.clips)])}

    def validate(self, progress: Progress, protocol: str) -> Arrays:
        result = cross_validate(self.dev.clips, self._embeddings, protocol, self._c, progress)
        return vars(result) if result else {}

    def fit(self, progress: Progress) -> None:
        data = f"dataset {self.job.dataset_id}"
        if self.params["recipe"] == "published":
            training = published_training(self.dev.clips, list(self._embeddings))
            self.register(Kind.GATE, gate_from(self.embedder, self.dev.clips, training, data=data, c=self._c))
        else:
            self.register(Kind.GATE, fit_gate(self.embedder, self.dev.entries, data=data, progress=progress))

    def report(self, progress: Progress) -> Report:
        report = [about_data(self.test.entries), self.about_split()] if self.job.unsplit else super().report(progress)
        outputs = {protocol: self.outputs("validate", protocol=protocol) for protocol in PROTOCOLS}
        results = {protocol: OutOfFold(**arrays) if arrays else None for protocol, arrays in outputs.items()}
        policies = ThresholdPolicy.objects.filter(kind=Kind.GATE)
        caps, chosen = {policy.name: policy.caps for policy in policies}, policies.get(pk=self.params["policy"]).name
        about = _(
            "The study's probe on %(embedder)s, over %(count)s clips. Inner cross-validation chose C = %(c)s.",
            embedder=self.embedder.name,
            count=len(self.dev.clips),
            c=figure(self._c, PRECISE),
        )
        title = _("Cross-validation") if self.job.unsplit else _("Cross-validation on the dev side")
        report += [note(about, title=title), *protocol_tables(Measures(self.dev), results, caps, chosen)]
        return [protocol_finding(report, self.embedder.name), *report] if self.job.unsplit else report

    @property
    def _c(self) -> float:
        return float(self.outputs("choose_c")["c"][0])

    @cached_property
    def _embeddings(self) -> np.ndarray:
        return np.stack([self._embedding(clip) for clip in self.dev.clips])

    def _embedding(self, clip: Entry) -> np.ndarray:
        def embed() -> Arrays:
            return {"embedding": self.embedder.embed(ClipFeatures(clip.load()))}

        return stored_features(clip, self.embedder.key, embed)["embedding"]
