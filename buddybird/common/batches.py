"""Walking a table of any size.

`iterator()` will not do: its server-side cursor breaks behind a connection pooler, so the settings turn those off.
"""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import QuerySet

Row = TypeVar("Row")
BATCH = 500


def in_batches(rows: QuerySet[Any, Row], key: Callable[[Row], object] = attrgetter("pk")) -> Iterator[Row]:
    """By short queries, in the order of the primary key, which `key` takes from a row."""
    rows = remaining = rows.order_by("pk")
    while batch := list(remaining[:BATCH]):
        yield from batch
        remaining = rows.filter(pk__gt=key(batch[-1]))
