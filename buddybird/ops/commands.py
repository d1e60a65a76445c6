from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, InterfaceError

from buddybird.common.commands import TalkingCommand
from buddybird.common.outages import StorageOutage
from buddybird.common.refusal import Refusal


class OperatorCommand(TalkingCommand):
    """Says in one line which part of the installation is in the way."""

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except (DatabaseError, InterfaceError) as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except StorageOutage as error:
            raise CommandError(f"The file storage cannot be used: {error}") from error
        except (Refusal, OSError) as error:
            raise CommandError(str(error)) from error


@contextmanager
def home_locked(home: Path | None = None) -> Iterator[None]:
    """`serve` holds this lock while it runs, and so does any command that must not run beside it."""
    from filelock import FileLock, Timeout

    home = home or settings.HOME_DIR
    try:
        lock = FileLock(home / "serve.lock", timeout=0).acquire()
    except Timeout:
        raise CommandError(f"Another `buddybird serve` is using {home}. Stop it, or set BUDDYBIRD_HOME.") from None
    with lock:
        yield
