"""What lies outside the database must end with a household too: links to its audio, and mail in the outbox."""

import os
import time

import pytest

from buddybird.accounts.members import invite, remove_member
from buddybird.accounts.users import mail_reset_code
from tests.conftest import PASSWORD


@pytest.fixture
def outbox(settings, tmp_path):
    """Gives the text of all that is in it."""
    settings.HOME_DIR = tmp_path
    settings.EMAIL_BACKEND = "buddybird.accounts.outbox.OutboxBackend"
    return lambda: "".join(file.read_text("utf-8") for file in (tmp_path / "outbox").iterdir())


def test_a_signed_link_ends_before_a_large_household_has_been_deleted(api, client, make_clip, monkeypatch):
    monkeypatch.setattr("buddybird.accounts.erasure.SECONDS_IN_REQUEST", 0)
    clip = make_clip()
    link = api.get(f"/api/v1/clips/{clip.id}/").json()["audio_url"]
    assert client.get(link).status_code == 200

    api.post("/api/v1/household/delete/", {"password": PASSWORD}, format="json")

    assert clip.audio.storage.exists(clip.audio.name) and client.get(link).status_code == 404


def test_a_signed_link_ends_with_the_membership_that_asked_for_it(client, client_for, housemate, make_clip):
    link = client_for(housemate).get(f"/api/v1/clips/{make_clip().id}/").json()["audio_url"]

    remove_member(member=housemate.membership)

    assert client.get(link).status_code == 404


@pytest.mark.parametrize("what", ["household", "account"])
def test_erasure_takes_its_own_mail_from_the_outbox(outbox, api, owner, household, outsider, what):
    invite(household=household, by=owner, email="granny@example.com")
    mail_reset_code(email=owner.email)
    invite(household=outsider.membership.household, by=outsider, email=f"home{owner.email}")

    api.post(f"/api/v1/{what}/delete/", {"password": PASSWORD}, format="json")

    assert "granny" not in outbox() and f" {owner.email}" not in outbox()
    assert f"home{owner.email}" in outbox()


def test_mail_leaves_the_outbox_when_its_code_has_lapsed(outbox, owner, household, tmp_path):
    from buddybird.ops.tasks import tidy

    invite(household=household, by=owner, email="old@example.com")
    eight_days_ago = time.time() - 8 * 24 * 3600
    os.utime(next((tmp_path / "outbox").iterdir()), (eight_days_ago, eight_days_ago))
    invite(household=household, by=owner, email="new@example.com")

    tidy()

    assert "old@" not in outbox() and "new@" in outbox()
