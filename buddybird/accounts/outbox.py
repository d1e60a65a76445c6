"""The folder in which mail lies when there is no mail server. It holds addresses and codes, so erasure reaches it."""

import email.policy
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

# No code in a message is valid for longer.
MAIL_KEPT = timedelta(days=7)


def discard_mail(*, addresses: Collection[str]) -> None:
    """Delete the messages that are to one of these people, or that name one, as an invitation names its sender."""
    for file in _messages():
        try:
            message = email.message_from_bytes(file.read_bytes(), policy=email.policy.default)
        except FileNotFoundError:  # Another erasure was first.
            continue
        text = f"{message['To']} {message.get_content()}"
        if any(re.search(rf"(?<![\w.+-]){re.escape(address)}(?![a-z0-9-]|\.[a-z0-9])", text) for address in addresses):
            file.unlink(missing_ok=True)


def discard_lapsed_mail() -> None:
    oldest = (timezone.now() - MAIL_KEPT).timestamp()
    for file in _messages():
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < oldest:
                file.unlink()


def _messages() -> list[Path]:
    return list((settings.HOME_DIR / "outbox").glob("*.log"))
