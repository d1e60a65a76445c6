import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from buddybird.common import environment as env
from buddybird.ops.backups.folder import restore
from buddybird.ops.commands import OperatorCommand, home_locked


class Command(OperatorCommand):
    help = (
        "Copy an embedded installation into the database and storage that the environment names.\n"
        "The embedded one must be stopped, and is left as it was."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("home", type=Path, help="the embedded installation's BUDDYBIRD_HOME")

    def handle(self, *args: Any, home: Path, **options: Any) -> None:
        if not env.text("DATABASE_URL"):
            raise CommandError("Set DATABASE_URL, and S3_BUCKET, to where the installation is to go.")
        if not (home / "buddybird.sqlite3").is_file():
            raise CommandError(f"{home} holds no embedded installation: it has no buddybird.sqlite3.")
        # Beside the data and not in /tmp, which may be small, or held in memory.
        with home_locked(home), tempfile.TemporaryDirectory(prefix="moving-", dir=home) as scratch:
            embedded = env.without_installation() | {"BUDDYBIRD_HOME": str(home)}
            command = [sys.executable, "-P", "-m", "buddybird", "backup", scratch]
            if subprocess.run(command, env=embedded, stdout=subprocess.DEVNULL).returncode:
                raise CommandError("The embedded installation could not be read. Nothing was moved.")
            contents, rows = restore(Path(scratch))
        self.say(f"Moved {rows:,} rows and {contents.files:,} files. Passwords and phones' tokens still work.")
