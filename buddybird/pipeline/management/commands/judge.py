import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand, CommandError

if TYPE_CHECKING:
    from buddybird.detection.detections import Detections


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
        parser.add_argument("--model", type=Path, metavar="FILE", help="one that `evaluate --fit` saved")
        parser.add_argument("--encoder", metavar="PRESET[:LAYER]", help="default: that of a new installation")
        parser.add_argument("--format", choices=["text", "json", "csv", "raven", "audacity"], default="text")
        parser.add_argument("--json", dest="format", action="store_const", const="json", help="a line for each file")
        parser.add_argument("--output", help="write a raven or audacity file for each recording there", **folder)

    def handle(self, *args: Any, **options: Any) -> None:
        from buddybird.encoders.download import ModelError

        try:
            self.judge(options)
        except (ValueError, OSError, ModelError) as error:
            raise CommandError(error) from error

    def judge(self, options: dict[str, Any]) -> None:
        from tqdm import tqdm

        from buddybird.audio.decode import stated_seconds
        from buddybird.detection.detector import Detector
        from buddybird.detection.files import recordings_in, table_paths
        from buddybird.detection.formats import FORMATS

        style, files = options["format"], [each for given in options["files"] for each in recordings_in(given)]
        if style == "audacity" and len(files) > 1 and not options["output"]:
            raise CommandError("Audacity's labels are of one recording. For several, give --output DIR.")
        tables = table_paths(files, style, options["output"]) if options["output"] else {}
        known = {name: options[name] for name in ("references", "confirmed", "people", "model", "encoder")}
        detector = Detector(**known, warn=self.stderr.write)
        detector.require(options["word"])
        unread: list[str] = []

        def results() -> Iterator["Detections"]:
            for found in detector.detect_each((file for file, _ in files), word=options["word"], heard=bar.update):
                bar.clear()
                if found.error:
                    unread.append(found.file)
                    if style not in ("text", "json"):
                        self.stderr.write(f"{found.file}: error: {found.error}")
                yield found

        total, pause = sum(stated_seconds(Path(file)) or 0 for file, _ in files), 0.2 if sys.stderr.isatty() else 30
        with tqdm(
            total=total or None, unit="s", unit_scale=True, leave=False, delay=5 * pause, mininterval=pause
        ) as bar:
            if tables:
                # An empty table would say that no word was said in a file that was never heard.
                for found in (found for found in results() if found.utterances or not found.error):
                    tables[found.file].parent.mkdir(parents=True, exist_ok=True)
                    tables[found.file].write_text("".join(f"{line}\n" for line in FORMATS[style]([found])), "utf-8")
                    self.stdout.write(str(tables[found.file]))
            else:
                for line in FORMATS[style](results()):
                    self.stdout.write(line)
                    self.stdout.flush()
        if unread:
            raise CommandError(f"{len(unread)} of {len(files)} files could not be judged in full.")
