"""Against a real SMTP server on this machine."""

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from rest_framework.test import APIClient

from buddybird.households.models import Invitation
from buddybird.ops.drill.servers import HOST, reserve_port


class Mailbox:
    def __init__(self):
        self.replies, self.received = {}, []

    async def handle_MAIL(self, server, session, envelope, address, options):
        envelope.mail_from = address
        return self.replies.get("MAIL", "250 OK")

    async def handle_RCPT(self, server, session, envelope, address, options):
        envelope.rcpt_tos.append(address)
        return self.replies.get("RCPT", "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "DATA" not in self.replies:
            self.received.append(envelope)
        return self.replies.get("DATA", "250 OK")


@pytest.fixture
def no_server(settings):
    """Mail goes to a port of ours on which nothing listens."""
    settings.EMAIL_HOST, settings.EMAIL_PORT = HOST, reserve_port()
    settings.EMAIL_BACKEND, settings.EMAIL_USE_TLS = "django.core.mail.backends.smtp.EmailBackend", False


@pytest.fixture
def mailbox(no_server, settings):
    server = Controller(
        Mailbox(),
        settings.EMAIL_HOST,
        settings.EMAIL_PORT,
        server_hostname="localhost",
        authenticator=lambda *_: AuthResult(success=False, handled=False),
        auth_require_tls=False,
    )
    server.start()
    yield server.handler
    server.stop()


def invite(api):
    return api.post("/api/v1/household/invitations/", {"email": "guest@example.com"})


def forgot(email):
    response = APIClient().post("/api/v1/auth/password/forgot/", {"email": email})
    return response.status_code, response.content


def test_an_invitation_and_a_reset_code_arrive(api, owner, mailbox):
    code = invite(api).json()["code"]
    assert forgot(owner.email) == forgot("nobody@example.com") == (204, b"")

    assert [mail.rcpt_tos for mail in mailbox.received] == [["guest@example.com"], [owner.email]]
    assert code.encode() in mailbox.received[0].content


@pytest.mark.parametrize(
    ("step", "reply", "status", "code"),
    [
        ("RCPT", "550 5.1.1 <guest@example.com>: no such user", 400, "address_refused"),
        ("RCPT", "554 5.7.1 Relay access denied", 502, "mail_refused"),
        ("MAIL", "553 Sender not allowed", 502, "mail_refused"),
        ("DATA", "554 Message refused", 502, "mail_refused"),
        ("RCPT", "450 4.2.0 Greylisted", 503, "unavailable"),
        ("DATA", "451 Try later", 503, "unavailable"),
    ],
)
def test_only_a_passing_refusal_asks_for_another_try(api, owner, mailbox, caplog, step, reply, status, code):
    earlier = invite(api).json()["id"]
    mailbox.replies[step] = reply

    response = invite(api)

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert ("Retry-After" in response) == ("Try again" in response.json()["message"]) == (status == 503)
    assert str(Invitation.objects.get().id) == earlier
    assert reply[:3] in caplog.text
    assert "guest@" not in caplog.text
    assert forgot(owner.email) == forgot("nobody@example.com") == (204, b"")


@pytest.mark.parametrize("wrong", [{"EMAIL_USE_TLS": True}, {"EMAIL_HOST_USER": "me", "EMAIL_HOST_PASSWORD": "old"}])
def test_wrong_mail_settings_are_not_a_passing_fault(api, owner, mailbox, settings, wrong):
    for name, value in wrong.items():
        setattr(settings, name, value)

    assert invite(api).json()["code"] == "mail_refused"
    assert forgot(owner.email) == forgot("nobody@example.com")
    assert forgot(owner.email)[0] == 502


def test_with_the_server_down_known_and_unknown_addresses_fare_alike(owner, no_server):
    assert forgot(owner.email) == forgot("nobody@example.com")
    assert forgot(owner.email)[0] == 503


def test_without_a_server_only_real_messages_lie_in_the_outbox(owner, settings, tmp_path):
    settings.EMAIL_BACKEND, settings.HOME_DIR = "buddybird.accounts.outbox.OutboxBackend", tmp_path

    assert forgot(owner.email) == forgot("nobody@example.com") == (204, b"")
    assert [owner.email in file.read_text() for file in (tmp_path / "outbox").iterdir()] == [True]

    for _ in range(3):
        forgot(owner.email)
    assert len(list((tmp_path / "outbox").iterdir())) == 4
