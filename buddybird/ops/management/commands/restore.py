from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from buddybird.ops.backups.folder import restore
from buddybird.ops.commands import OperatorCommand, home_locked


class Command(OperatorCommand):
    help = "Fill a stopped installation from a backup of any stack."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--replace", action="store_true", help="delete the rows that the installation has")

    def handle(self, *args: Any, folder: Path, replace: bool, **options: Any) -> None:
        with home_locked():
            contents, rows = restore(folder, replace=replace)
        for lost in contents.lost:
            self.stderr.write(f"Already lost when the backup was made: {lost}")
        self.say(f"Restored {rows:,} rows and {contents.files:,} files, as they were at {contents.made_at}")
