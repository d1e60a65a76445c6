import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.test import APIClient

from buddybird.accounts import members
from buddybird.api import devices
from buddybird.common.refusal import Refusal
from buddybird.households.models import Household, Invitation, User
from tests.conftest import PASSWORD

NEW = "another fine password"


def public(path, **fields):
    return APIClient().post(f"/api/v1/auth/{path}/", fields, format="json")


def phone(response):
    return APIClient(headers={"Authorization": f"Bearer {response.json()['token']}"})


def invite(api, email):
    return api.post("/api/v1/household/invitations/", {"email": email}).json()


def test_devices_are_listed_and_revoked(api, owner):
    by_cage = phone(public("login", email=owner.email, password=PASSWORD, device="Old Galaxy"))

    listed = api.get("/api/v1/account/devices/").json()["results"]
    assert [(device["name"], device["current"]) for device in listed] == [("", True), ("Old Galaxy", False)]

    assert api.delete(f"/api/v1/account/devices/{listed[1]['id']}/").status_code == 204
    assert [client.get("/api/v1/birds/").status_code for client in (api, by_cage)] == [200, 401]


@pytest.mark.parametrize(("days_left", "status"), [(1, 200), (-1, 401)])
def test_a_token_renews_with_use_and_lapses_without(api, days_left, status):
    AuthToken.objects.update(expiry=timezone.now() + timedelta(days_left))

    assert api.get("/api/v1/birds/").status_code == status
    assert AuthToken.objects.filter(expiry__gt=timezone.now() + timedelta(89)).exists() == (status == 200)


def test_past_the_limit_the_longest_unused_token_goes(api, owner, client_for, monkeypatch):
    monkeypatch.setattr(devices, "MAX_DEVICES", 2)

    clients = [api, client_for(owner), client_for(owner)]

    assert [client.get("/api/v1/birds/").status_code for client in clients] == [401, 200, 200]


def test_changing_the_password_needs_the_old_one_and_signs_out_the_others(api, owner, client_for):
    other, path = client_for(owner), "/api/v1/auth/password/change/"

    assert api.post(path, {"password": "guess", "new_password": NEW}).json()["code"] == "wrong_password"
    assert "new_password" in api.post(path, {"password": PASSWORD, "new_password": "12345678"}).json()["fields"]
    assert api.post(path, {"password": PASSWORD, "new_password": NEW}).status_code == 204

    assert [client.get("/api/v1/birds/").status_code for client in (api, other)] == [200, 401]
    assert [public("login", email=owner.email, password=each).status_code for each in (PASSWORD, NEW)] == [401, 200]


def test_a_mailed_code_resets_the_password_once_for_that_account(api, owner, outsider, mailoutbox):
    assert public("password/forgot", email="OWNER@example.com").status_code == 204
    code = re.search(r"^\w+-\w{32}$", mailoutbox[0].body, re.MULTILINE)[0]

    def reset(email):
        return public("password/reset", email=email, code=f" {code}\n", new_password=NEW).status_code

    assert [reset(outsider.email), reset(owner.email), reset(owner.email)] == [400, 204, 400]
    assert api.get("/api/v1/birds/").status_code == 401
    assert public("login", email=owner.email, password=NEW).status_code == 200


def test_no_code_goes_to_a_stranger_or_to_staff(staff, mailoutbox):
    assert {public("password/forgot", email=email).status_code for email in ("no@example.com", staff.email)} == {204}
    assert not mailoutbox


def test_closed_sign_up_admits_only_the_invited(api, household, settings, mailoutbox):
    settings.SIGN_UP_OPEN = False
    code = invite(api, "Guest@example.com")["code"]
    assert code in mailoutbox[0].body

    def register(email, invitation):
        return public("register", email=email, password=PASSWORD, invitation=invitation, research=True)

    assert register("guest@example.com", "").json()["code"] == "sign_up_closed"
    assert register("other@example.com", code).json()["code"] == "bad_invitation"
    guest = phone(register("guest@example.com", code.lower().replace("-", " ")))

    assert guest.get("/api/v1/account/").json()["role"] == "housemate"
    assert list(Household.objects.values_list("id", "research")) == [(household.id, False)]
    assert User.objects.count() == 2


@pytest.mark.parametrize("end", ["revoked", "expired", "replaced"])
def test_an_invitation_ends(api, outsider, client_for, end):
    invitation = invite(api, outsider.email)
    if end == "revoked":
        api.delete(f"/api/v1/household/invitations/{invitation['id']}/")
    elif end == "expired":
        Invitation.objects.update(expires_at=timezone.now())
    else:
        invite(api, outsider.email)

    response = client_for(outsider).post("/api/v1/household/join/", {"invitation": invitation["code"]})

    assert response.json()["code"] == "bad_invitation"


@pytest.mark.parametrize("steps", [["demote"], ["remove"], ["demote", "remove"], ["delete"]])
def test_an_owners_invitations_end_with_their_role_and_no_other_owners_do(api, housemate, client_for, steps):
    member, them = f"/api/v1/household/members/{housemate.id}/", client_for(housemate)
    api.patch(member, {"role": "owner"})
    theirs, mine = invite(them, "second@example.com"), invite(api, "guest@example.com")

    if "demote" in steps:
        api.patch(member, {"role": "housemate"})
    if "remove" in steps:
        api.delete(member)
    if "delete" in steps:
        them.post("/api/v1/account/delete/", {"password": PASSWORD})

    answers = [
        public("register", email=each["email"], password=PASSWORD, invitation=each["code"]) for each in (theirs, mine)
    ]
    assert [answer.json().get("code") for answer in answers] == ["bad_invitation", None]


def test_an_invitation_of_unknown_sender_ends_when_anyone_steps_down(api, housemate):
    invite(api, "guest@example.com")
    Invitation.objects.update(sender=None)

    api.delete(f"/api/v1/household/members/{housemate.id}/")

    assert not Invitation.objects.exists()


def test_an_owner_who_is_demoted_during_the_request_invites_nobody(household, housemate):
    with pytest.raises(Refusal, match="Only an owner"):
        members.invite(household=household, by=housemate, email="second@example.com")


def test_the_changepassword_command_signs_out_every_device(api, owner, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW)

    call_command("changepassword", "Owner@example.com")

    assert api.get("/api/v1/birds/").status_code == 401
    assert public("login", email=owner.email, password=NEW).status_code == 200


def test_joining_gives_up_an_empty_household_but_never_one_with_data(api, household, outsider, client_for):
    them, code = client_for(outsider), {"invitation": invite(api, outsider.email)["code"]}
    mango = outsider.membership.household.birds.create(name="Mango")
    assert them.post("/api/v1/household/join/", code).json()["code"] == "has_household"

    mango.delete()

    assert them.post("/api/v1/household/join/", code).json()["id"] == str(household.id)
    assert Household.objects.get() == household


def test_a_removed_housemate_reaches_nothing_and_can_start_afresh(api, bird, housemate, client_for):
    them = client_for(housemate)

    assert api.delete(f"/api/v1/household/members/{housemate.id}/").status_code == 204

    assert them.get("/api/v1/birds/").json()["code"] == "no_household"
    assert them.get("/api/v1/account/").json()["household"] is None
    assert [them.post("/api/v1/household/", {"name": "Mine"}).status_code for _ in range(2)] == [201, 409]
    assert them.get("/api/v1/birds/").json()["results"] == []


def test_a_housemate_may_leave_but_not_rule(owner, housemate, client_for):
    them, members = client_for(housemate), "/api/v1/household/members/"
    refused = [
        them.delete(f"{members}{owner.id}/"),
        them.patch(f"{members}{housemate.id}/", {"role": "owner"}),
        them.post("/api/v1/household/invitations/", {"email": "friend@example.com"}),
        them.post("/api/v1/household/delete/", {"password": PASSWORD}),
    ]

    assert {response.json()["code"] for response in refused} == {"owner_only"}
    assert them.delete(f"{members}{housemate.id}/").status_code == 204


def test_a_household_always_keeps_an_owner(api, owner, housemate, household):
    me, delete_me = f"/api/v1/household/members/{owner.id}/", ("/api/v1/account/delete/", {"password": PASSWORD})
    refused = [api.delete(me), api.patch(me, {"role": "housemate"}), api.post(*delete_me)]
    assert {response.json()["code"] for response in refused} == {"last_owner"}

    api.patch(f"/api/v1/household/members/{housemate.id}/", {"role": "owner"})

    assert api.post(*delete_me).status_code == 204
    assert list(household.memberships.values_list("user", "role")) == [(housemate.id, "owner")]


def test_a_species_is_listed_in_either_language_or_free_text(api):
    def add(species):
        added = api.post("/api/v1/birds/", {"name": "Kiwi", "species": species}, HTTP_ACCEPT_LANGUAGE="ko").json()
        return added["species"], added["species_name"]

    assert add("Cockatiel") == add("왕관앵무") == ("cockatiel", "왕관앵무")
    assert add("Kea") == ("Kea", "Kea")
    assert "Cockatiel" in [species["name"] for species in APIClient().get("/api/v1/species/").json()["results"]]
