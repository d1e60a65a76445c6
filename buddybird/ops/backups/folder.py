"""Writing a backup, and restoring one."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from buddybird.common.files import write_whole
from buddybird.common.outages import using_storage
from buddybird.common.refusal import Refusal
from buddybird.households.changes import forget_cursors
from buddybird.households.models import Household, User
from buddybird.ops.backups.contents import Contents
from buddybird.ops.backups.rows import rows_file, snapshot, write_tables
from buddybird.ops.backups.upgrading import upgrade_rows
from buddybird.ops.stored_files import stored_digest, stored_files
from buddybird.pipeline.models import Heartbeat

T = TypeVar("T")
U = TypeVar("U")
CONTENTS = "backup.json"
CHECKSUMS = "SHA256SUMS"
COPIERS = 8
TLS_FILES = "tls/*/[!.]*"  # The authority that the home's phones were told to trust.


def back_up(folder: Path) -> Contents:
    """Safe while the service runs."""
    if folder.exists() and any(folder.iterdir()):
        raise Refusal("not_empty", f"{folder} is not empty. Name a new folder for each backup.")
    loader = MigrationLoader(connection)
    if loader.applied_migrations.keys() != loader.graph.nodes.keys():
        advice = "Check BUDDYBIRD_HOME and DATABASE_URL, and after an upgrade run `buddybird prepare`."
        raise Refusal("not_migrated", f"The database is not this release's. {advice}")
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    made_at, files, absent = timezone.now(), 0, []
    with (folder / CHECKSUMS).open("w", encoding="utf-8") as checksums, snapshot():
        columns = write_tables(folder)
        checksums.writelines(_checksum_line(folder, rows_file(folder, table)) for table in columns)
        for file, copy in _in_parallel(lambda file: _copy_out(file.name, folder / "files"), stored_files()):
            if copy:
                checksums.write(_checksum_line(folder, copy))
                files += 1
            else:
                absent.append(file)
        for key in settings.HOME_DIR.glob(TLS_FILES):
            checksums.write(_checksum_line(folder, _copy_key(key, settings.HOME_DIR, folder)))
            files += 1
    lost = [file for file in absent if file.is_still_held()]
    erased = [asdict(file) for file in set(absent) - set(lost)]
    contents = Contents(made_at.isoformat(), _migrations(), files, [str(file) for file in lost], erased, columns)
    os.sync()  # Before the file that says that all the others are there.
    (folder / CONTENTS).write_text(json.dumps(asdict(contents), indent=2))
    return contents


def restore(folder: Path, *, replace: bool = False) -> tuple[Contents, int]:
    """The backup's contents, and its number of rows. The rows arrive in one transaction, after all their files."""
    contents = _verified(folder)
    call_command("migrate", interactive=False, verbosity=0)
    if Heartbeat.alive():
        raise Refusal("running", "A worker is using this database. Stop every process, wait a minute, and try again.")
    if not replace and (User.objects.exists() or Household.objects.exists()):
        raise Refusal("not_empty", "This installation has accounts or households. --replace deletes them.")
    names = (name.removeprefix("files/") for _, name in _checksums(folder) if name.startswith("files/"))
    for _ in _in_parallel(lambda name: _copy_in(folder / "files" / name, name), names):
        pass
    keys = [(folder / name, folder) for _, name in _checksums(folder) if name.startswith("tls/")]
    # Beside the data and not in /tmp, which may be small, or held in memory.
    with TemporaryDirectory(prefix="restoring-", dir=settings.HOME_DIR) as scratch:
        if contents.migrations != _migrations():
            contents, folder = upgrade_rows(contents, folder, into=Path(scratch)), Path(scratch)
        with transaction.atomic():
            rows = contents.load_rows(folder)
            Heartbeat.objects.all().delete()
            forget_cursors()
    for key in keys:
        _copy_key(*key, settings.HOME_DIR)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # Or the first requests are planned for empty tables.
    return contents, rows


def _verified(folder: Path) -> Contents:
    try:
        contents = Contents(**json.loads((folder / CONTENTS).read_bytes()))
        listed = 0
        for digest, name in _checksums(folder):
            listed += 1
            if not (folder / name).resolve().is_relative_to(folder.resolve()) or _digest(folder / name) != digest:
                raise ValueError(f"{name} is damaged")
    except (OSError, TypeError, ValueError) as error:
        raise Refusal("bad_backup", f"{folder} is not a whole backup: {error}") from error
    if not MigrationLoader(None).graph.nodes.keys() >= set(contents.last_migrations):
        raise Refusal("later_release", "A later release made this backup. Upgrade, then restore it.")
    if listed != contents.files + len(contents.columns):
        raise Refusal("bad_backup", f"{folder} is not a whole backup: {CHECKSUMS} is cut short.")
    return contents


def _migrations() -> list[str]:
    return sorted(f"{app}.{name}" for app, name in MigrationLoader(None).graph.leaf_nodes())


def _copy_out(name: str, copies: Path) -> Path | None:
    try:
        with using_storage():
            stored = default_storage.open(name)
    except FileNotFoundError:
        return None
    path = copies / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with stored, path.open("wb") as copy:
        copy.writelines(stored.chunks())
    return path


def _copy_key(path: Path, source: Path, target: Path) -> Path:
    copy = target / path.resolve().relative_to(source.resolve())
    copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(copy, path.read_bytes())
    return copy


def _copy_in(path: Path, name: str) -> None:
    """A file that is already right is left alone, so that an interrupted restore soon catches up."""
    with using_storage(), path.open("rb") as copy:
        if default_storage.exists(name):
            if stored_digest(name) == _digest(path):
                return
            default_storage.delete(name)
        default_storage.save(name, File(copy))


def _in_parallel(function: Callable[[T], U], items: Iterable[T]) -> Iterable[tuple[T, U]]:
    """A batch at a time, since `map` alone would hold every item."""
    remaining = iter(items)
    with ThreadPoolExecutor(COPIERS) as pool:
        while batch := list(islice(remaining, 50 * COPIERS)):
            yield from zip(batch, pool.map(function, batch), strict=True)


def _checksum_line(folder: Path, path: Path) -> str:
    return f"{_digest(path)}  {path.relative_to(folder).as_posix()}\n"


def _checksums(folder: Path) -> Iterable[list[str]]:
    with (folder / CHECKSUMS).open(encoding="utf-8") as lines:
        yield from (line.rstrip("\n").split("  ", 1) for line in lines)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
