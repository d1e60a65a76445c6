"""The published recipe on any encoders and layers, beside the live judge."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from buddybird.audio.decode import SAMPLE_RATE
from buddybird.encoders.encoder import Encoder
from buddybird.encoders.presets import PRESETS
from buddybird.fitting.examples import Progress
from buddybird.fitting.fitted import Arrays
from evaluation.datasets.features import stored_features
from evaluation.jobs.stored_models import LIVE, StoredModelsWork
from evaluation.jobs.work import Step
from evaluation.study.adoption import Contender, adopt
from evaluation.study.event_tables import event_blocks
from evaluation.study.findings import adoption_finding
from evaluation.study.hardware import use_gpu_if_any
from evaluation.study.items import Measures
from evaluation.study.judge_charts import comparison_charts, run_charts
from evaluation.study.judge_tables import about_data, judge_tables, word_tables
from evaluation.study.metrics import mean_over_words
from evaluation.study.praise import threshold_tables
from evaluation.study.recipe import MODES, RecipeScorer, recipe_runs
from evaluation.study.report import Block, Report, figure, note, table
from evaluation.study.report import phrase as _
from evaluation.study.scoring import Run, score_clips


class JudgeStudy(StoredModelsWork):
    """Params: `encoders` (each `PRESET:LAYER`), `precision`, `with_live`, `without_species`."""

    _scorer_in_use: RecipeScorer | None = None

    @cached_property
    def layers(self) -> dict[str, list[Encoder]]:
        use_gpu_if_any()
        by_preset = defaultdict(list)
        for text in self.params["encoders"]:
            encoder = Encoder.named(text, self.params["precision"])
            by_preset[encoder.preset].append(encoder)
        return by_preset

    def plan(self) -> Iterator[Step]:
        if not self.test.clips:
            raise ValueError("The published recipe needs clips, or labels with a start and an end.")
        for preset, encoders in self.layers.items():
            # A model that will not load should stop the job now, and not after all the others.
            max(encoders, key=lambda encoder: encoder.layer).encode(np.zeros(SAMPLE_RATE, np.float32))
            if len(encoders) > 1:
                yield from self.in_chunks(1, "score", self.dev, preset=preset, side="dev")
            yield from self.in_chunks(2, "score", self.test, preset=preset, side="test")
        if self.params["with_live"]:
            yield from self.scoring_steps(2, LIVE)

    def score(self, progress: Progress, preset: str, side: str, first: int, last: int) -> Arrays:
        trials, encoders = (self.dev, self.layers[preset]) if side == "dev" else (self.test, [self.chosen[preset]])
        if not trials.references:
            raise ValueError(f"There is no reference on the dataset's {side} side.")
        scorer = self._scorer_in_use
        if not scorer or (scorer.encoders, scorer.trials) != (encoders, trials):
            scorer = self._scorer_in_use = RecipeScorer(encoders, trials, stored_features)
        scores = score_clips(scorer, trials.clips[first:last], progress)
        return scores | {"cost": np.array([*scorer.costs().values()] if side == "test" and not first else [])}

    @cached_property
    def dev_figures(self) -> dict[str, list[np.ndarray | None]]:
        """Pooled 4b in each mode, for the presets that have layers to choose from."""
        figures = defaultdict(list)
        swept = [preset for preset, encoders in self.layers.items() if len(encoders) > 1]
        measures = Measures(self.dev) if swept else self.measures
        for run in (run for preset in swept for run in self._runs(preset, "dev")):
            figures[run.encoder].append(measures.overall(run, "pooled")["4b"])
        return figures

    @cached_property
    def chosen(self) -> dict[str, Encoder]:
        """Each preset's best layer over both modes. With too few cases, the nearest to the published one."""

        def merit(encoder: Encoder) -> tuple[float, int]:
            mean = mean_over_words(self.dev_figures.get(encoder.title, []))
            return 0 if mean is None else mean[0], -abs(encoder.layer - PRESETS[encoder.preset].layer)

        return {preset: max(encoders, key=merit) for preset, encoders in self.layers.items()}

    def report(self, progress: Progress) -> Report:
        measures = self.measures
        recipes = [run for preset in self.layers for run in self._runs(preset, "test")]
        served = [self.run_of(LIVE)] if self.params["with_live"] else []
        runs = [*recipes, *served]
        adopted, reasons = adopt([self._contender(encoder, recipes) for encoder in self.chosen.values()])
        self.job.findings = {"adopted": adopted}
        headline = next((run for run in recipes[::-1] if run.encoder == adopted), recipes[-1])
        report = [adoption_finding(measures, headline, adopted), about_data(self.test.entries), self.about_split()]
        report.append(note(*reasons, title=_("The adoption rule")))
        report += [*comparison_charts(measures, runs), *judge_tables(measures, runs), *self._layer_table()]
        if served:
            report += event_blocks([(run.label, self.events_of(run)) for run in served])
            report += threshold_tables(measures, served, self.random_share())
        for run in (headline, *served):
            report += run_charts(measures, run)
        if served:
            report += self.anti_models(LIVE)
        for done, run in enumerate(runs, 1):
            report += word_tables(measures, run)
            progress(done, len(runs))
        return report

    def _runs(self, preset: str, side: str) -> list[Run]:
        scores = self.outputs("score", preset=preset, side=side)
        cost = scores.pop("cost")
        return list(recipe_runs(scores, {self.chosen[preset].title: float(cost[0])} if len(cost) else {}))

    def _contender(self, encoder: Encoder, recipes: list[Run]) -> Contender:
        runs = [run for run in recipes if run.encoder == encoder.title]
        items = {run.mode: self.measures.overall(run, "pooled") for run in runs}
        return Contender(encoder.title, PRESETS[encoder.preset].servable, runs[0].milliseconds or 0, items)

    def _layer_table(self) -> Iterator[Block]:
        chosen = [encoder.title for encoder in self.chosen.values()]
        rows = [
            [title, *map(figure, estimates), _("chosen") if title in chosen else ""]
            for title, estimates in self.dev_figures.items()
        ]
        if rows:
            yield table("layers", _("Layers: pooled 4b on the dev side"), [_("Encoder"), *MODES, ""], rows)
