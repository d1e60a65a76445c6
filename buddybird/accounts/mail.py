"""Sending mail, and telling a refusal that will stand from a fault that may pass, which stays an OSError."""

import logging
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from django.conf import settings
from django.core.mail import EmailMessage, get_connection, send_mail
from django.utils.translation import gettext as _

from buddybird.common.refusal import Refusal

logger = logging.getLogger(__name__)


def send(*, to: str, subject: str, body: str, headers: dict[str, str] | None = None) -> None:
    with _lasting_refusals(to), closing(get_connection()) as connection:
        EmailMessage(subject, body, to=[to], headers=headers, connection=connection).send()


def send_in_secret(*, to: str, subject: str, body: str | None) -> None:
    """With no `body` nothing is sent, and the caller cannot tell: only what would befall any address is raised."""
    connection = get_connection()
    try:
        if settings.EMAIL_HOST:
            with _lasting_refusals(to):
                connection.open()
        if body is not None:
            try:
                send_mail(subject, body, None, [to], connection=connection)
            except OSError as error:
                logger.error("A mail was not sent: %s", _described(error, to))
    finally:
        with suppress(OSError):
            connection.close()


@contextmanager
def _lasting_refusals(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not _is_lasting(error):
            raise ConnectionError(_described(error, address)) from None
        logger.error("A mail was refused: %s", _described(error, address))
        if isinstance(error, smtplib.SMTPRecipientsRefused) and not _is_policy(error):
            message = _("The mail server refuses this address. Check its spelling.")
            raise Refusal("address_refused", message) from error
        message = _("The mail server refuses BuddyBird's mail. Ask whoever runs this service to check its settings.")
        raise Refusal("mail_refused", message) from error


def _is_lasting(error: OSError) -> bool:
    """A reply in the 500s is permanent (RFC 5321, 4.2.1), and so are TLS or a login that the server lacks."""
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return all(code >= 500 for code, _reply in error.recipients.values())
    if isinstance(error, smtplib.SMTPResponseException):
        return error.smtp_code >= 500
    return isinstance(error, smtplib.SMTPNotSupportedError | ssl.SSLCertVerificationError)


def _is_policy(error: smtplib.SMTPRecipientsRefused) -> bool:
    """Many servers wait for the recipient before they refuse the sender. X.7 is "security or policy" (RFC 3463)."""
    return any(reply.startswith(b"5.7.") for _code, reply in error.recipients.values())


def _described(error: OSError, address: str) -> str:
    """For a log, which erasure cannot reach."""
    return repr(error).replace(address, "the recipient")
