"""Queries that are compiled once. On a clip's path, the ORM takes ten times as long to build one as it takes to run.

The decorated function is called once for each set of positional arguments. Its keyword arguments are then
placeholders, so it may pass them to the ORM but not look at them. A placeholder that is None equals nothing.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, wraps
from typing import Any, ParamSpec, Self, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.sql import UpdateQuery

P = ParamSpec("P")
Row = TypeVar("Row")
Update = tuple[models.QuerySet, Mapping[str, Any]]

_ADAPTERS: dict[type, models.Field] = {
    UUID: models.UUIDField(),
    date: models.DateField(),
    datetime: models.DateTimeField(),
}


class _Placeholder(models.Expression):
    def __init__(self, name: str) -> None:
        super().__init__(models.Field())
        self.argument = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


@dataclass(frozen=True)
class _Statement:
    sql: str
    arguments: list[str]

    @classmethod
    def of(cls, compiler: Any) -> Self:
        """Constants go into the text, so that one plan suits every call and may use a partial index."""
        sql, parameters = compiler.as_sql()
        quoted = compiler.connection.schema_editor().quote_value
        with compiler.connection.wrap_database_errors:  # Quoting fails on a broken connection.
            marks = ["%s" if isinstance(each, _Placeholder) else quoted(each).replace("%", "%%") for each in parameters]
        return cls(sql % tuple(marks), [each.argument for each in parameters if isinstance(each, _Placeholder)])

    @contextmanager
    def run(self, values: Mapping[str, Any]) -> Iterator[Any]:
        """Yields the cursor."""
        connection = connections[DEFAULT_DB_ALIAS]

        def adapted(value: Any) -> Any:
            field = _ADAPTERS.get(type(value))
            return field.get_db_prep_value(value, connection) if field else value

        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                from django.db.backends.postgresql.base import ServerBindingCursor

                # With this kind of cursor the server keeps the statement's plan.
                cursor.cursor = ServerBindingCursor(connection.connection)  # type: ignore[call-arg]
            cursor.execute(self.sql, [adapted(values[name]) for name in self.arguments])
            yield cursor


def prepared_select(build: Callable[P, models.QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Calling it gives the rows of the queryset that `build` returns."""

    @cache
    def compiled(fixed: tuple[Hashable, ...], *names: str) -> tuple[Any, Any, _Statement]:
        queryset = _with_placeholders(build, fixed, names)
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, _Statement.of(compiler)

    @wraps(build)
    def select(*fixed: Any, **values: Any) -> list[Row]:
        queryset, compiler, statement = compiled(fixed, *values)
        with statement.run(values) as cursor:
            if not (rows := cursor.fetchall()):
                return []
        # The ORM turns the rows into objects. It gets copies, because threads share these.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.execute_sql = lambda *_, **__: [rows]
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return select


def prepared_update(build: Callable[P, Update]) -> Callable[P, int]:
    """`build` returns the rows and their new values. Calling it gives the number of rows that matched."""

    @cache
    def compiled(fixed: tuple[Hashable, ...], *names: str) -> _Statement:
        queryset, changes = _with_placeholders(build, fixed, names)
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(changes)
        return _Statement.of(query.get_compiler(DEFAULT_DB_ALIAS))

    @wraps(build)
    def update(*fixed: Any, **values: Any) -> int:
        with compiled(fixed, *values).run(values) as cursor:
            return cursor.rowcount

    return update


def _with_placeholders(build: Callable[..., Any], fixed: Sequence[Hashable], names: Sequence[str]) -> Any:
    return build(*fixed, **{name: _Placeholder(name) for name in names})
