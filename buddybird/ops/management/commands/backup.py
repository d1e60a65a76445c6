from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from buddybird.ops.backups.folder import back_up
from buddybird.ops.commands import OperatorCommand


class Command(OperatorCommand):
    help = "Copy every row and stored file into a new folder. The service may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        contents = back_up(folder)
        for lost in contents.lost:
            self.stderr.write(f"Not in the storage, so not in the backup: {lost}")
        self.say(f"Backed up every row, and {contents.files:,} files, to {folder}")
