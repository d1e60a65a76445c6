from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command


class Command(BaseCommand):
    help = (
        "Import labelled recordings as a dataset: a manifest, or a folder with Raven or Audacity labels.\n"
        "Owners never see them. Repeating it adds only what is new. Exits with 1 if a row was bad; the rest go in."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("manifest", type=Path, metavar="DATA", help="a manifest, a folder, or a folder's zip file")
        parser.add_argument("test", type=Path, nargs="?", metavar="TEST_DATA", help="the test side; DATA is then dev")
        parser.add_argument("--name", default="", help="the dataset's name; default: the files' names")

    def handle(self, *args: Any, manifest: Path, test: Path | None, name: str, **options: Any) -> None:
        from buddybird.common.outages import StorageOutage
        from buddybird.fitting.examples import progress_bar
        from evaluation.datasets.archives import sides_of, unpacked
        from evaluation.datasets.importing import import_manifests

        call_command("migrate", interactive=False, verbosity=0)
        given = [path for path in (manifest, test) if path]
        roots: dict[Path, Path] = {}

        def as_given(message: object) -> str:
            for archive, root in roots.items():
                message = str(message).replace(str(root), str(archive))
            return str(message)

        try:
            with progress_bar("Importing") as progress, ExitStack() as stack:
                roots = {path: stack.enter_context(unpacked(path)) for path in given if path.suffix.lower() == ".zip"}
                sources = [roots.get(path, path) for path in given]
                title = name or " and ".join(path.resolve().name for path in given)
                done = import_manifests(*(sources if test else sides_of(sources[0])), name=title, progress=progress)
        except (ValueError, OSError, StorageOutage) as error:
            raise CommandError(as_given(error)) from error
        for line in (*done.bad, *done.notes):
            self.stderr.write(as_given(line))
        if done.dataset:
            self.stdout.write(f"Dataset {done.dataset}: {done.added} recordings added, {done.known} already here.")
            if lengths := done.dataset.recordings.values_list("recording__duration", flat=True):
                self.stdout.write(f"Long recordings kept whole: {len(lengths)}, of {sum(lengths) / 3600:.2f} hours.")
        if done.bad:
            raise CommandError(f"Bad rows left out: {len(done.bad)}. Mend them and import again.")
        if not done.dataset:
            raise CommandError("There is no reference or labelled clip to make a dataset of.")
