"""The folder in which mail lies when there is no mail server. It holds addresses and codes, so erasure reaches it."""

import email.policy
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.utils import timezone

# No code in a message is valid for longer.
MAIL_KEPT = timedelta(days=7)


class OutboxBackend(BaseEmailBackend):
    """A file for each message. Django's file backend can put several people's in one, and erasure would take all."""

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        (folder := _folder()).mkdir(parents=True, exist_ok=True)
        for message in email_messages:
            (folder / f"{timezone.now():%Y%m%d-%H%M%S}-{uuid4().hex}.log").write_bytes(message.message().as_bytes())
        return len(email_messages)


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


def _folder() -> Path:
    return settings.HOME_DIR / "outbox"


def _messages() -> list[Path]:
    return list(_folder().glob("*.log"))
