"""An earlier release's rows, taken through the migrations that came since.

That happens in a scratch database, so the installation's own still changes in one transaction or not at all.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.executor import MigrationExecutor
from django.db.utils import ConnectionHandler

from buddybird.ops.backups.contents import Contents
from buddybird.ops.backups.rows import write_tables


def upgrade_rows(contents: Contents, folder: Path, *, into: Path) -> Contents:
    """Write them to `into` as this release would have backed them up."""
    with _as_default_database(into / "scratch.sqlite3"):
        then = MigrationExecutor(connections[DEFAULT_DB_ALIAS]).migrate(contents.last_migrations)
        contents.load_rows(folder, then.apps)
        call_command("migrate", interactive=False, verbosity=0)
        return replace(contents, columns=write_tables(into), erased=[])


@contextmanager
def _as_default_database(path: Path) -> Iterator[None]:
    """Under another alias, a data migration's queries would still go to the installation's."""
    options = {"init_command": "PRAGMA synchronous=OFF"}
    described = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    own, scratch = connections[DEFAULT_DB_ALIAS], ConnectionHandler({DEFAULT_DB_ALIAS: described})[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = scratch
    ContentType.objects.clear_cache()
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = own
        ContentType.objects.clear_cache()
        scratch.close()
