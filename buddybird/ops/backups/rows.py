"""A table as JSON lines, the same from SQLite and from PostgreSQL.

Django's dumpdata cuts times to milliseconds, and its loaddata saves row by row.
"""

import base64
import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, DataError, connection, connections
from django.db.models import Field, Model

from buddybird.common.batches import BATCH, in_batches
from buddybird.common.refusal import Refusal
from buddybird.ops.stored_files import tables

Columns = dict[str, list[str]]  # By table.


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees one moment, and blocks no writer. On SQLite, `atomic()` would take the write lock."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def rows_file(folder: Path, table: str) -> Path:
    return folder / "rows" / f"{table}.jsonl.gz"


def write_tables(folder: Path) -> Columns:
    (folder / "rows").mkdir()
    return {model._meta.db_table: write_table(model, rows_file(folder, model._meta.db_table)) for model in tables()}


def write_table(model: type[Model], path: Path) -> list[str]:
    """Gives the columns, in the order of each line."""
    fields = _fields(model)
    rows = model._base_manager.values_list("pk", *(field.attname for field in fields.values()))
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        file.writelines(json.dumps(row[1:], default=_as_text) + "\n" for row in in_batches(rows, itemgetter(0)))
    return list(fields)


def replace_tables(folder: Path, columns: Columns, registry: Apps = apps) -> int:
    """Gives the number of rows. Call it in a transaction: foreign keys are then checked only at the commit."""
    models = tables(registry)
    with connection.cursor() as cursor:
        for statement in connection.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        count = sum(_load_table(model, folder, columns[model._meta.db_table]) for model in models)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return count


def _load_table(model: type[Model], folder: Path, columns: list[str]) -> int:
    """Insert the rows as they are, with no signal and no default."""
    table, fields, quote, count = model._meta.db_table, _fields(model), connection.ops.quote_name, 0
    names, slots = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    insert = f"INSERT INTO {quote(table)} ({names}) VALUES ({slots})"
    prepare = _preparer([fields[column] for column in columns])
    with gzip.open(rows_file(folder, table), "rt", encoding="utf-8") as file, connection.cursor() as cursor:
        while batch := [prepare(json.loads(line)) for line in islice(file, BATCH)]:
            try:
                cursor.executemany(insert, batch)
            except DataError as error:
                raise Refusal("bad_row", f"A row of {model._meta.label} does not fit this database: {error}") from error
            count += len(batch)
    return count


def _fields(model: type[Model]) -> dict[str, Field]:
    stored = model._meta.local_concrete_fields  # type: ignore[attr-defined]
    return {str(field.column): field for field in stored if not field.generated}


def _preparer(fields: Sequence[Field]) -> Callable[[list[Any]], list[Any]]:
    database = connections[DEFAULT_DB_ALIAS]  # Looked up once: `connection` is a slow proxy.
    return lambda row: [
        None if value is None else field.get_db_prep_save(field.to_python(value), database)
        for field, value in zip(fields, row, strict=True)
    ]


def _as_text(value: object) -> str:
    """In the form that the field's `to_python` reads."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
