import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError

from buddybird.common.spelling import word_key
from buddybird.engine.results import REASONS, Utterance, Verdict

if TYPE_CHECKING:
    from buddybird.audio.decode import Samples
    from buddybird.engine.engine import Engine, Enrolment


class Command(BaseCommand):
    help = (
        "Find taught words in audio or video of any length, with no server.\n"
        "Exits with 1 if a file could not be read; the other files are still judged."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", metavar="FILE", help="a recording, or a folder of them")
        folder: dict[str, Any] = {"type": Path, "metavar": "DIR"}
        parser.add_argument("--references", required=True, help="holds a folder of recordings for each word", **folder)
        parser.add_argument(
            "--confirmed", help="holds a folder for each word, of clips of the bird saying it", **folder
        )
        parser.add_argument("--people", help="holds recordings of the household's people", **folder)
        parser.add_argument("--word", help="judge this word alone; the others still compete with it")
        parser.add_argument("--encoder", metavar="PRESET[:LAYER]", help="default: that of a new installation")
        parser.add_argument("--format", choices=["text", "json"], default="text")
        parser.add_argument("--json", dest="format", action="store_const", const="json", help="a line for each file")

    def handle(self, *args: Any, **options: Any) -> None:
        from buddybird.encoders.download import ModelError

        try:
            files = [file for given in options["files"] for file in _recordings(given)]
            self.judge(files, *self.enrol(options), options["word"], options["format"])
        except (ValueError, ModelError) as error:
            raise CommandError(error) from error

    def enrol(self, options: dict[str, Any]) -> tuple["Engine", "Enrolment"]:
        from django.conf import settings

        from buddybird.engine.defaults import default_engine, new_judge, shipped_gate
        from buddybird.engine.folders import enrol_recordings, read_recordings, read_words

        warn, named = self.stderr.write, options["word"]
        references = read_words(options["references"], warn)
        if named is not None and word_key(named) not in map(word_key, references):
            raise CommandError(f"{options['references']} has no folder for {named!r}, only: {', '.join(references)}.")
        confirmed = read_words(options["confirmed"], warn) if options["confirmed"] else {}
        people = read_recordings(options["people"], warn) if options["people"] else {}
        engine = default_engine(shipped_gate(), new_judge(options["encoder"] or settings.FIRST_ENCODER, warn))
        return engine, enrol_recordings(engine, references, confirmed, people, warn)

    def judge(self, files: list[str], engine: "Engine", enrolment: "Enrolment", named: str | None, style: str) -> None:
        from tqdm import tqdm

        from buddybird.audio.decode import SAMPLE_RATE, stated_seconds, stream
        from buddybird.audio.errors import AudioError

        def blocks(path: Path, faults: list[AudioError]) -> Iterator["Samples"]:
            """What comes before a damaged end is still judged."""
            try:
                for block in stream(path):
                    yield block
                    bar.update(len(block) / SAMPLE_RATE)
            except AudioError as error:
                faults.append(error)

        unread, total = 0, sum(stated_seconds(Path(file)) or 0 for file in files)
        pause = 0.2 if sys.stderr.isatty() else 30
        with tqdm(
            total=total or None, unit="s", unit_scale=True, leave=False, delay=5 * pause, mininterval=pause
        ) as bar:
            for file in files:
                faults: list[AudioError] = []
                verdict = engine.listen(blocks(Path(file), faults), enrolment, named)
                line = {"file": file} | (_fields(verdict) if not faults or verdict.matches or verdict.maybes else {})
                if faults:
                    line |= {"error": str(faults[0]), "code": faults[0].code}
                    unread += 1
                bar.clear()
                self.stdout.write(json.dumps(line, ensure_ascii=False) if style == "json" else _text(line))
                self.stdout.flush()
        if unread:
            raise CommandError(f"{unread} of {len(files)} files could not be judged in full.")


def _recordings(given: str) -> list[str]:
    """Of a folder's files, those that are named as audio or video."""
    from mimetypes import guess_type

    from buddybird.engine.folders import files_in

    if not Path(given).is_dir():
        return [given]
    kinds = {file: guess_type(file)[0] or "audio/unknown" for file in files_in(Path(given))}
    if found := [str(file) for file, kind in kinds.items() if kind.startswith(("audio/", "video/"))]:
        return found
    raise ValueError(f"{given} holds no audio or video.")


def _fields(verdict: Verdict) -> dict[str, Any]:
    def described(utterance: Utterance | None) -> dict[str, Any]:
        return {name: getattr(utterance, name, None) for name in ("word", "score", "start", "end")}

    return {
        "outcome": verdict.outcome,
        **described(None if verdict.outcome == "not_parrot" else verdict.best),
        "matches": list(map(described, verdict.matches)),
        "maybes": [described(maybe) | {"reason": maybe.reason} for maybe in verdict.maybes],
        "reason": {"code": verdict.reason, "message": REASONS[verdict.reason]} if verdict.reason else None,
    }


def _text(line: dict[str, Any]) -> str:
    """The outcome, and then a line for each utterance."""
    lines = [f"{line['file']}: error: {line['error']}"] if "error" in line else []
    if "outcome" in line:
        found = sorted([*line["matches"], *line["maybes"]], key=lambda utterance: utterance["start"])
        why = f". {line['reason']['message']}" if line["reason"] and not found else ""
        closest = (
            f" (closest: {line['word']}, score {min(line['score'], 0.49):.2f})" if line["word"] and not found else ""
        )
        lines.append(f"{line['file']}: {line['outcome']}{closest}{why}")
        for each in found:
            said = (
                f"maybe {each['word']}. {REASONS[each['reason']]}"
                if "reason" in each
                else f"{each['word']} (score {each['score']:.2f})"
            )
            lines.append(f"  {_clock(each['start'])} to {_clock(each['end'])}  {said}")
    return "\n".join(lines)


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"
