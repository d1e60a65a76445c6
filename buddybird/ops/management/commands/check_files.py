from argparse import ArgumentParser
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import CommandError

from buddybird.common.outages import using_storage
from buddybird.ops.commands import OperatorCommand
from buddybird.ops.stored_files import compare_rows_with_files


class Command(OperatorCommand):
    help = "Compare the rows with the stored files, and list what is missing, damaged or left over."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--read", action="store_true", help="also read all audio, and compare its checksum")
        parser.add_argument("--delete-orphans", action="store_true", help="delete the files that no row names")

    def handle(self, *args: Any, read: bool, delete_orphans: bool, **options: Any) -> None:
        found = compare_rows_with_files(read_audio=read)
        for label, entries in (("missing", found.missing), ("damaged", found.damaged), ("orphan", found.orphans)):
            for entry in entries:
                self.say(f"{label}: {entry}")
        self.say(
            f"{found.matched:,} files match their rows. Missing: {len(found.missing):,}. "
            f"Damaged: {len(found.damaged):,}. Orphans: {len(found.orphans):,}."
        )
        if delete_orphans and found.orphans:
            if found.missing or len(found.orphans) > found.matched:
                raise CommandError("Nothing was deleted: this database and this storage may not belong together.")
            for name in found.orphans:
                with using_storage():
                    default_storage.delete(name)
            self.say("The orphans are deleted.")
        if found.missing or found.damaged:
            raise CommandError("Some rows lack their file. Copy it back from a backup's `files` folder.")
