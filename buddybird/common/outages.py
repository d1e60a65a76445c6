"""Telling a passing fault of the installation from a fault of the work in hand."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import InterfaceError, InternalError, OperationalError, connection
from django.db.models.fields.files import FieldFile


class StorageOutage(Exception):
    pass


# PostgreSQL calls it "internal" when it has become read-only, or a file of its own meets a quota.
DATABASE_OUTAGES = (OperationalError, InterfaceError, InternalError)
OUTAGES = (*DATABASE_OUTAGES, StorageOutage)


def once_database_is_back(action: Callable[[], None]) -> None:
    """A worker has nothing better to do than wait, and giving up would cost the clip an attempt."""
    while True:
        try:
            return action()
        except DATABASE_OUTAGES:
            connection.close()
            time.sleep(1)


@contextmanager
def using_storage() -> Iterator[None]:
    """Each storage backend fails with its own exceptions; all but "no such file" may pass."""
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:
        raise StorageOutage(str(error)) from error


def read_stored(file: FieldFile) -> bytes:
    if not file.name:
        raise FileNotFoundError("The file is no longer kept.")
    with using_storage(), file.storage.open(file.name) as stored:
        return stored.read()
