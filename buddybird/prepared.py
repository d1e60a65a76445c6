"""Queries that are compiled once. On a clip's path, the ORM takes ten times as long to build one as it takes to run.

The decorated function is called once for each set of positional arguments. Its keyword arguments are then
placeholders, so it may pass them to the ORM but not look at them. A placeholder that is None equals nothing.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import copy
from datetime import date, datetime
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar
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


def prepared_select(build: Callable[P, models.QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Calling it gives the rows of the queryset that `build` returns."""

    @cache
    def compiled(fixed: tuple[Hashable, ...], *names: str) -> tuple[Any, ...]:
        queryset = _with_placeholders(build, fixed, names)
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, *compiler.as_sql()

    @wraps(build)
    def select(*fixed: Any, **values: Any) -> list[Row]:
        queryset, compiler, sql, parameters = compiled(fixed, *values)
        # Copies, because threads share these. The ORM still turns the rows into objects.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, _filled(parameters, values, compiler.connection))
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return select


def prepared_update(build: Callable[P, Update]) -> Callable[P, int]:
    """`build` returns the rows and their new values. Calling it gives the number of rows that matched."""

    @cache
    def compiled(fixed: tuple[Hashable, ...], *names: str) -> tuple[str, Sequence[Any]]:
        queryset, changes = _with_placeholders(build, fixed, names)
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(changes)
        return query.get_compiler(DEFAULT_DB_ALIAS).as_sql()

    @wraps(build)
    def update(*fixed: Any, **values: Any) -> int:
        sql, parameters = compiled(fixed, *values)
        connection = connections[DEFAULT_DB_ALIAS]
        with connection.cursor() as cursor:
            cursor.execute(sql, _filled(parameters, values, connection))
            return cursor.rowcount

    return update


def _with_placeholders(build: Callable[..., Any], fixed: Sequence[Hashable], names: Sequence[str]) -> Any:
    return build(*fixed, **{name: _Placeholder(name) for name in names})


def _filled(parameters: Sequence[Any], values: Mapping[str, Any], connection: Any) -> list[Any]:
    def adapted(value: Any) -> Any:
        field = _ADAPTERS.get(type(value))
        return field.get_db_prep_value(value, connection) if field else value

    return [adapted(values[each.argument]) if isinstance(each, _Placeholder) else each for each in parameters]
