"""Telling a passing fault of the installation from a fault of the work in hand."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, InternalError, OperationalError
from django.db.models.fields.files import FieldFile


class StorageOutage(Exception):
    pass


# PostgreSQL calls it "internal" when it has become read-only, or a file of its own meets a quota.
DATABASE_OUTAGES = (OperationalError, InterfaceError, InternalError)
OUTAGES = (*DATABASE_OUTAGES, StorageOutage)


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
