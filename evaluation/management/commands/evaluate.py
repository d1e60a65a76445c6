from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError

from judging.scorers import SCORER_TITLES

if TYPE_CHECKING:
    from buddybird.engine.engine import Engine
    from buddybird.manifests import Entry
    from evaluation.study.evaluate import Evaluation


class Command(BaseCommand):
    help = (
        "Measure the gate and the judge on a manifest of labelled recordings, with no server.\n"
        "Without --fit, it measures what a new installation would serve."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("manifest", type=Path, metavar="MANIFEST")
        parser.add_argument("--fit", type=Path, metavar="MANIFEST", help="first fit gate, judge and thresholds on this")
        parser.add_argument("--encoder", metavar="PRESET[:LAYER]", help="default: that of a new installation")
        parser.add_argument("--recipe", choices=["published"], help="measure the study's recipe, in both DTW modes")
        parser.add_argument("--scorer", choices=SCORER_TITLES, default="dtw", help="the judge's scorer, with --fit")
        parser.add_argument(
            "--synthetic-references", action="store_true", help="speak each word, in place of its recorded references"
        )
        parser.add_argument(
            "--exclude-species", action="append", default=[], metavar="NAME", help="with its households' references"
        )
        parser.add_argument("--trials", type=Path, metavar="OUT.csv", help="write every trial's score")

    def handle(self, *args: Any, trials: Path | None, **options: Any) -> None:
        from buddybird.common.spreadsheets import write_rows
        from buddybird.encoders.download import ModelError
        from evaluation.study.report import as_text

        if options["fit"] and options["recipe"]:
            raise CommandError("The published recipe fits nothing: give --fit or --recipe, not both.")
        if options["scorer"] != "dtw" and not options["fit"]:
            raise CommandError("A new installation serves the dtw scorer; another needs --fit.")
        if trials and (trials.is_dir() or not trials.parent.is_dir()):
            raise CommandError(f"Cannot write {trials}: it must be a file in a folder that exists.")
        if trials and trials.resolve() in [path.resolve() for path in (options["manifest"], options["fit"]) if path]:
            raise CommandError(f"--trials would overwrite the manifest {trials}.")
        try:
            evaluation = self.evaluate(options)
            self.stdout.write(as_text(evaluation.report()))
            if trials:
                trials.write_text(write_rows(evaluation.trial_rows()), encoding="utf-8", newline="")
        except (ValueError, OSError, ModelError) as error:
            raise CommandError(error) from error

    def evaluate(self, options: dict[str, Any]) -> "Evaluation":
        from buddybird.encoders.encoder import Encoder
        from buddybird.encoders.presets import parse_encoder
        from buddybird.fitting.examples import progress_bar
        from buddybird.manifests import read_examples
        from evaluation.study.evaluate import evaluate_engine, evaluate_recipe
        from evaluation.study.hardware import use_gpu_if_any
        from evaluation.study.trials import without_species
        from judging.shipped import DEFAULT_ENCODER

        if options["encoder"]:
            parse_encoder(options["encoder"])
        entries = without_species(read_examples(options["manifest"], listen=True), options["exclude_species"])
        if options["synthetic_references"]:
            from evaluation.study.synthetic import with_synthetic_references

            entries = with_synthetic_references(entries)
        if options["recipe"]:
            use_gpu_if_any()
            encoder = Encoder.named(options["encoder"] or DEFAULT_ENCODER, "float32")
            self.stdout.write(f"The published recipe on {encoder.title}\n\n")
            with progress_bar("Scoring") as progress:
                return evaluate_recipe(entries, encoder, progress=progress)
        engine = self.engine(entries, options["encoder"], options["fit"], options["scorer"])
        self.stdout.write(f"Gate: {engine.gate.title}\nJudge: {engine.judge.title}\n\n")
        with progress_bar("Scoring") as progress:
            return evaluate_engine(entries, engine, progress=progress)

    def engine(self, entries: list["Entry"], encoder: str | None, fit: Path | None, scorer: str) -> "Engine":
        from buddybird.encoders.encoder import Encoder
        from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
        from buddybird.fitting.examples import progress_bar
        from buddybird.manifests import read_examples
        from gating.fitting import fit_gate
        from judging.fitting import fit_judge
        from judging.shipped import DEFAULT_ENCODER

        if not fit:
            return default_engine(shipped_gate(), new_judge(encoder, self.stderr.write))
        examples = read_examples(fit, listen=True)
        if shared := {entry.household for entry in entries} & {example.household for example in examples}:
            self.stdout.write(f"Not a fair test: both manifests name the households {', '.join(sorted(shared))}.")
        chosen = Encoder.named(encoder or DEFAULT_ENCODER)
        with progress_bar("Fitting the gate") as progress:
            gate = fit_gate(shipped_gate().embedder, examples, data=fit.name, progress=progress)
        with progress_bar("Fitting the judge") as progress:
            return default_engine(gate, fit_judge(chosen, examples, data=fit.name, scorer=scorer, progress=progress))
