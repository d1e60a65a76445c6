from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command


class Command(BaseCommand):
    help = (
        "Export labelled recordings as a manifest with their audio.\n"
        "By default: today's labels, of imported households and of those that allow research."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("target", type=Path, metavar="FOLDER", help="or the manifest's own path, ending in .csv")
        parser.add_argument("--dataset", metavar="NAME", help="a frozen dataset, by name or number, with its split")

    def handle(self, *args: Any, target: Path, dataset: str | None, **options: Any) -> None:
        from buddybird.common.outages import StorageOutage
        from buddybird.common.refusal import Refusal
        from buddybird.households.models import Clip, Household
        from evaluation.datasets.exporting import MANIFEST, copy_recording, exported_files
        from evaluation.datasets.freezing import distinct_names, held_items, labelled_items, left_out
        from evaluation.datasets.long_recordings import held_recordings, labelled_recordings
        from evaluation.models import Dataset

        manifest = target if target.suffix == ".csv" else target / MANIFEST
        call_command("migrate", interactive=False, verbosity=0)
        if dataset is None:
            items = labelled_items(Clip.objects.all(), Household.objects.all())
            whole = labelled_recordings(distinct_names(Household.objects.filter(research=True)), items)
            missing = {reason: clips.count() for reason, clips in left_out(Clip.objects.all()).items()}
        elif found := next((d for d in Dataset.objects.all() if dataset in (d.name, str(d.pk))), None):
            items, whole = list(held_items(found)), list(held_recordings(found))
            missing = {"erased or withdrawn since it was frozen": found.erased()}
        else:
            raise CommandError(f"No dataset is called {dataset!r}. There are: {[*map(str, Dataset.objects.all())]}")
        if not items:
            raise CommandError("There is nothing to export: no labelled recording is open to research.")
        written = [manifest, *(manifest.with_name(name) for name in ("dev.csv", "test.csv") if dataset)]
        if taken := next((path for path in written if path.exists()), None):
            raise CommandError(f"{taken} exists. Export to a new folder.")
        try:
            (manifest.parent / "audio").mkdir(mode=0o700, parents=True, exist_ok=True)
            for each in whole:
                copy_recording(each.recording, manifest.parent)
            for name, content in exported_files(items, manifest.name, whole):
                (manifest.parent / name).write_bytes(content)
        except (OSError, Refusal, StorageOutage) as error:
            raise CommandError(f"The export stopped: {error}") from error
        self.stdout.write(f"Exported {len(items)} recordings: {manifest}")
        for reason, count in missing.items():
            if count:
                self.stdout.write(f"Left out {count}: {reason}.")
