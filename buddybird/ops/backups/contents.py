"""What backup.json says."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.db import transaction

from buddybird.ops.backups.rows import Columns, replace_tables
from buddybird.ops.stored_files import StoredFile


def _first_release_columns() -> Columns:
    """Its backups name no columns, and the migrations do not know in which order it wrote them."""
    return json.loads(Path(__file__).with_name("first_release_columns.json").read_bytes())


@dataclass(frozen=True)
class Contents:
    made_at: str
    migrations: list[str]  # Each app's last, as APP.NAME.
    files: int
    lost: list[str]  # Named by a row, but not in the storage.
    erased: list[dict[str, str]]  # Files that were deleted while the backup ran.
    columns: Columns = field(default_factory=_first_release_columns)

    @property
    def last_migrations(self) -> list[tuple[str, str]]:
        return [(app, name) for app, _, name in (migration.partition(".") for migration in self.migrations)]

    def load_rows(self, folder: Path, registry: Apps = apps) -> int:
        """In place of all that the database holds. Gives their number."""
        with transaction.atomic():
            count = replace_tables(folder, self.columns, registry)
            for file in (StoredFile(**entry) for entry in self.erased):
                registry.get_model(file.model)._base_manager.filter(pk=file.pk).update(**{file.column: ""})
        return count
