"""Which files the rows of every app name, and whether the storage agrees."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.files.storage import storages
from django.db.models import FileField, Model, QuerySet, Value

from buddybird.common.batches import in_batches
from buddybird.common.outages import using_storage

# A file is written before its row, so a young one without a row may be an upload in progress.
GRACE_SECONDS = 3600


@dataclass(frozen=True)
class StoredFile:
    name: str
    model: str
    column: str
    pk: str
    sha256: str  # Empty where the row keeps none.

    def __str__(self) -> str:
        return f"{self.name} ({self.model} {self.pk})"

    def is_still_held(self) -> bool:
        return apps.get_model(self.model)._base_manager.filter(pk=self.pk, **{self.column: self.name}).exists()


@dataclass
class FileAudit:
    matched: int = 0
    missing: list[StoredFile] = field(default_factory=list)
    damaged: list[StoredFile] = field(default_factory=list)
    orphans: list[str] = field(default_factory=list)


def tables(registry: Apps = apps) -> list[type[Model]]:
    """Every model that has a table of its own, those of many-to-many fields included."""
    models = registry.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def stored_files() -> Iterator[StoredFile]:
    for model in tables():
        for column in (column.name for column in model._meta.local_fields if isinstance(column, FileField)):
            digest = "sha256" if hasattr(model, "sha256") and column == "audio" else Value("")
            rows: QuerySet[Any] = model._base_manager.filter(**{f"{column}__gt": ""})
            for pk, name, sha256 in in_batches(rows.values_list("pk", column, digest), itemgetter(0)):
                yield StoredFile(name, model._meta.label, column, str(pk), sha256)


def compare_rows_with_files(*, read_audio: bool = False) -> FileAudit:
    """Safe while the service runs. The names go through a scratch database on disk, so any number of them fit."""
    found = FileAudit()
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE held (name, model, column, pk, sha256)")
        scratch.execute("CREATE TABLE stored (name PRIMARY KEY, written) WITHOUT ROWID")
        settled = time.time() - GRACE_SECONDS
        # The rows first: each one's file is then already there to be listed.
        scratch.executemany(
            "INSERT INTO held VALUES (?, ?, ?, ?, ?)", (tuple(vars(row).values()) for row in stored_files())
        )
        with using_storage():
            inventory = storages["default"].inventory()  # type: ignore[attr-defined]
            scratch.executemany("INSERT OR IGNORE INTO stored VALUES (?, ?)", inventory)

        for *row, is_stored in scratch.execute("SELECT *, name IN (SELECT name FROM stored) FROM held"):
            file = StoredFile(*row)
            if is_stored and not (read_audio and file.sha256 and stored_digest(file.name) != file.sha256):
                found.matched += 1
            elif file.is_still_held():  # It may have been erased meanwhile.
                (found.damaged if is_stored else found.missing).append(file)
        unheld = "SELECT name FROM stored WHERE written < ? AND name NOT IN (SELECT name FROM held)"
        found.orphans = [name for (name,) in scratch.execute(unheld, [settled])]
    return found


def stored_digest(name: str) -> str | None:
    try:
        with using_storage(), storages["default"].open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
    except FileNotFoundError:
        return None
