import json
from argparse import ArgumentParser, BooleanOptionalAction
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError

from buddybird.common.home import home
from judging.scorers import SCORER_TITLES

if TYPE_CHECKING:
    from evaluation.study.evaluation import Evaluation

INPUTS = ("manifest", "fit", "model")
OUTPUTS = ("save", "report", "curve", "events", "trials")
SETTINGS = ("encoder", "scorer", "recipe", "exclude_species", "synthetic_references", "learning_curve", "processes")


class Command(BaseCommand):
    help = (
        "Measure the gate and the judge on labelled recordings, with no server.\n"
        "Without --fit or --model, it measures what a new installation would serve."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("manifest", type=Path, metavar="TEST", help="a manifest, or a folder with Raven or Audacity labels")
        add("--fit", type=Path, metavar="DEV", help="first fit gate, judge and thresholds on this")
        add(
            "--save", type=Path, metavar="FILE", help="where to save what is fitted; default: in $BUDDYBIRD_HOME/fitted"
        )
        add("--model", type=Path, metavar="FILE", help="measure a saved model")
        add("--encoder", metavar="PRESET[:LAYER][+buddybird]", help="default: that of a new installation")
        add("--recipe", choices=["published"], help="measure the study's recipe, in both DTW modes")
        add("--scorer", choices=SCORER_TITLES, default="dtw", help="the judge's scorer, with --fit")
        add("--synthetic-references", action="store_true", help="speak each word, in place of its recorded references")
        add("--exclude-species", action="append", default=[], metavar="NAME", help="with its households' references")
        add(
            "--learning-curve",
            action=BooleanOptionalAction,
            help="listen again after 1, 3, 5 and 10 confirmed clips; default: where there are long recordings",
        )
        add("--processes", type=int, metavar="N", help="default: one for each core")
        add("--report", type=Path, metavar="OUT.csv|json", help="write the report")
        add("--curve", type=Path, metavar="OUT.svg", help="draw the words found against false matches an hour")
        add("--events", type=Path, metavar="OUT.csv", help="write every match, maybe and missed word")
        add("--trials", type=Path, metavar="OUT.csv", help="write every trial's score")

    def handle(self, *args: Any, **options: Any) -> None:
        from buddybird.encoders.download import ModelError
        from evaluation.study.evaluate import evaluate

        try:
            _check_outputs(options)
            evaluation = evaluate(
                options["manifest"],
                fit=options["fit"],
                model=options["model"],
                save=options["save"] or (options["fit"] and _place_for_model()),
                every_trial=bool(options["trials"]),
                **{name: options[name] for name in SETTINGS},
            )
            self.stdout.write(str(evaluation))
            self.write_files(evaluation, **options)
        except (ValueError, OSError, ModelError) as error:
            raise CommandError(error) from error

    def write_files(self, evaluation: "Evaluation", **paths: Any) -> None:
        from buddybird.common.spreadsheets import write_rows
        from evaluation.dashboard.charts import draw
        from evaluation.study.evaluation import EVENT_COLUMNS
        from evaluation.study.report import as_json, as_rows, find_table

        if path := paths["trials"]:
            path.write_bytes(write_rows(evaluation.trial_rows()).encode())
        if path := paths["events"]:
            rows = ([row[column] for column in EVENT_COLUMNS] for row in evaluation.event_rows())
            path.write_bytes(write_rows([EVENT_COLUMNS, *rows]).encode("utf-8-sig"))
        if (path := paths["report"]) and path.suffix.lower() == ".json":
            path.write_bytes(json.dumps({"report": as_json(evaluation.report())}, ensure_ascii=False).encode())
        elif path:
            path.write_bytes(write_rows(as_rows(evaluation.report())).encode("utf-8-sig"))
        if path := paths["curve"]:
            if not (curve := find_table(evaluation.report(), "curve")):
                raise ValueError(f"{path} is not drawn: no bird says a word that its household teaches.")
            path.write_bytes(draw(curve))


def _check_outputs(options: dict[str, Any]) -> None:
    from evaluation.study.evaluate import check_writable

    if options["recipe"] and (options["curve"] or options["events"] or options["learning_curve"]):
        raise ValueError("The published recipe has no thresholds, and so no events or curves.")
    taken = {Path(options[name]).resolve(): name for name in INPUTS if options[name]}
    taken |= {path / "manifest.csv": name for path, name in taken.items()}
    for name in (name for name in OUTPUTS if options[name]):
        check_writable(path := options[name])
        if (other := taken.setdefault(path.resolve(), name)) != name:
            raise ValueError(f"--{name} would overwrite {path}, which is also given as the {other}.")


def _place_for_model() -> Path:
    """A fit takes minutes, so it is kept even if nobody asked."""
    (folder := home() / "fitted").mkdir(parents=True, exist_ok=True)
    return folder / f"{datetime.now():%Y-%m-%d-%H%M%S}.buddybird"
