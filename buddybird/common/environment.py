"""Reading settings from the environment and from BUDDYBIRD_HOME."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

_FLAGS = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def texts(name: str, default: str = "") -> list[str]:
    return text(name, default).replace(",", " ").split()


def flag(name: str, default: bool = False) -> bool:
    value = text(name, str(default))
    if value.lower() not in _FLAGS:
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}.")
    return _FLAGS[value.lower()]


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def kept_secret(path: Path) -> str:
    """The secret in `path`, generated on first use and readable by its owner alone."""
    if not path.exists():
        # Linking a finished file is atomic, so processes that start together agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def without_installation() -> dict[str, str]:
    """The environment, less everything that names a database, a broker, a store or a mail server."""
    ours = ("AWS_", "BUDDYBIRD_", "CELERY_", "DATABASE_URL", "DJANGO_", "EMAIL_", "PG", "PROMETHEUS_", "REDIS_", "S3_")
    return {
        name: value for name, value in os.environ.items() if name == "BUDDYBIRD_WEIGHTS" or not name.startswith(ours)
    }
