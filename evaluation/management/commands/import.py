from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command


class Command(BaseCommand):
    help = (
        "Import a manifest of labelled recordings as a dataset.\n"
        "Owners never see them. Repeating it adds only what is new. Exits with 1 if a row was bad; the rest go in."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("manifest", type=Path, metavar="MANIFEST", help="or an export: its zip file or its folder")
        parser.add_argument(
            "test", type=Path, nargs="?", metavar="TEST_MANIFEST", help="the test side; MANIFEST is then the dev side"
        )
        parser.add_argument("--name", default="", help="the dataset's name; default: the manifests' names")

    def handle(self, *args: Any, manifest: Path, test: Path | None, name: str, **options: Any) -> None:
        from buddybird.common.outages import StorageOutage
        from buddybird.fitting.examples import progress_bar
        from evaluation.datasets.importing import import_manifests, unpacked

        call_command("migrate", interactive=False, verbosity=0)
        try:
            with progress_bar("Importing") as progress, unpacked(manifest) as first, ExitStack() as stack:
                second = test and stack.enter_context(unpacked(test))
                title = name or " and ".join(path.resolve().name for path in (manifest, test) if path)
                done = import_manifests(first, second, name=title, progress=progress)
        except (ValueError, StorageOutage) as error:
            raise CommandError(error) from error
        for path, row in done.bad:
            self.stderr.write(f"{manifest if path == first else test}, {row}")
        if done.dataset:
            self.stdout.write(f"Dataset {done.dataset}: {done.added} recordings added, {done.known} already here.")
        if done.bad:
            raise CommandError(f"Bad rows left out: {len(done.bad)}. Mend them and import again.")
