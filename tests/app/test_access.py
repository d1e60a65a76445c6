"""Who may open a page, and how a page calls the API."""

import re
from pathlib import Path

import pytest
from django.db import OperationalError
from django.test import Client

from buddybird import app
from buddybird.api.cookies import TOKEN_COOKIE
from tests.app.browsing import log_in
from tests.conftest import PASSWORD

AS_A_PAGE = {"content_type": "application/json", "headers": {"X-Requested-With": "BuddyBird"}}
LOGIN = {"email": "owner@example.com", "password": PASSWORD}
PRIVATE = ["/words/", "/moments/", "/sounds/", "/progress/", "/recordings/", "/settings/", "/start/"]


def test_a_page_gets_a_cookie_that_scripts_cannot_read_and_an_app_gets_none(client, owner):
    assert not client.post("/api/v1/auth/login/", LOGIN).cookies

    cookie = client.post("/api/v1/auth/login/", LOGIN, secure=True, **AS_A_PAGE).cookies[TOKEN_COOKIE]

    assert (cookie["httponly"], cookie["secure"], cookie["samesite"]) == (True, True, "Lax")
    assert client.get("/api/v1/account/").json()["email"] == owner.email


def test_a_write_with_the_cookie_alone_is_refused(client, owner, household):
    log_in(client, owner)

    assert client.post("/api/v1/birds/", {"name": "Forged"}).status_code == 401
    assert client.post("/api/v1/birds/", {"name": "Kiwi"}, **AS_A_PAGE).status_code == 201
    assert [bird.name for bird in household.birds.all()] == ["Kiwi"]


@pytest.mark.parametrize("ending", ["log out", "revoke", "new password"])
def test_a_browser_is_signed_out_like_any_device(client, api, owner, bird, ending):
    log_in(client, owner)
    token = client.cookies[TOKEN_COOKIE].value
    assert client.get("/settings/").status_code == 200

    if ending == "log out":
        assert client.post("/api/v1/auth/logout/", **AS_A_PAGE).cookies[TOKEN_COOKIE].value == ""
    elif ending == "revoke":
        [other] = [row for row in api.get("/api/v1/account/devices/").json()["results"] if not row["current"]]
        api.delete(f"/api/v1/account/devices/{other['id']}/")
    else:
        api.post("/api/v1/auth/password/change/", {"password": PASSWORD, "new_password": "sunflower-seeds"})

    client.cookies[TOKEN_COOKIE] = token
    assert client.get("/settings/").url == "/login/?next=%2Fsettings%2F"


def test_neither_a_staff_session_nor_a_made_up_cookie_opens_a_page(client, staff, household):
    household.memberships.create(user=staff)
    client.force_login(staff)
    client.cookies[TOKEN_COOKIE] = "ÿ made up"

    assert {client.get(path).url.partition("?")[0] for path in PRIVATE} == {"/login/"}
    assert "Get started" in client.get("/").text


@pytest.mark.parametrize(
    "wanted, then",
    [
        ("/progress/?bird=1", "/progress/?bird=1"),
        ("//example.com/", "/"),
        ("/\\example.com", "/"),
        ("javascript:1", "/"),
    ],
)
def test_logging_in_leads_only_to_our_own_pages(client, owner, wanted, then):
    assert f'data-then="{then}"' in client.get("/login/", {"next": wanted}).text
    log_in(client, owner)
    assert client.get("/login/", {"next": wanted}).url == then


def test_a_newcomer_is_led_to_what_is_missing(client, django_user_model):
    def heading():
        return re.search("<h1>(.*)</h1>", client.get("/", follow=True).text)[1]

    log_in(client, django_user_model.objects.create_user("new@example.com"))
    assert heading() == "You have no household"
    client.post("/api/v1/household/", {}, **AS_A_PAGE)
    assert heading() == "Who is your bird?"
    client.post("/api/v1/birds/", {"name": "Kiwi"}, **AS_A_PAGE)
    assert client.get("/start/").url == "/words/"
    assert "Teach a first word" in client.get("/").text


def test_closed_sign_up_offers_only_an_invitation(client, db, settings):
    settings.SIGN_UP_OPEN = False

    assert "/sign-up/" not in client.get("/").text + client.get("/login/").text
    assert client.get("/sign-up/").url == "/join/"


def test_another_household_finds_nothing_of_ours(outsider, owner, word, make_clip, make_reference):
    clip, reference = make_clip(), make_reference(word, takes=[[0.1, 0.5]])
    match = clip.mimics.create(household=clip.household, captured_at=clip.captured_at, start=0.1, end=0.4)
    recording = clip.household.uploaded_recordings.create(name="a.wav", size=1, part_size=1, reserved=0)
    paths = [
        *(f"/words/{word.id}/", f"/references/{reference.id}/sound.wav", f"/references/{reference.id}/waveform.svg"),
        *(f"/sounds/{clip.id}/", f"/sounds/{clip.id}/sound.wav", f"/recordings/{recording.id}/"),
        *(f"/moments/{match.uid}/sound.wav", f"/moments/{match.uid}/picture.png"),
    ]
    for user, status in ((owner, 200), (outsider, 404)):
        log_in(client := Client(), user)
        assert {path: client.get(path).status_code for path in paths} == dict.fromkeys(paths, status)
    assert str(match.uid) not in client.get("/moments/", {"bird": clip.bird_id, "word": word.id}).text


def test_a_database_that_is_away_gets_a_friendly_page(client, owner):
    from django.db import connection

    def away(*_):
        raise OperationalError("unable to open database file")

    log_in(client, owner)
    with connection.execute_wrapper(away):
        response = client.get("/progress/")

    assert (response.status_code, "Try again" in response.text) == (503, True)


def test_the_policy_allows_only_our_own_files_and_no_template_needs_more(client):
    policy = client.get("/").headers["Content-Security-Policy"]
    inline = re.compile(r"<style|<script(?![^>]*\bsrc=)|\s(style|on[a-z]+)=[\"']")

    assert "default-src 'self';" in policy and "unsafe" not in policy
    assert [path.name for path in Path(app.__file__).parent.rglob("*.html") if inline.search(path.read_text())] == []


def test_it_can_be_installed(client):
    manifest = client.get("/manifest.webmanifest").json()
    worker = client.get("/service-worker.js").text

    assert (manifest["display"], manifest["start_url"]) == ("standalone", "/")
    assert {icon["sizes"] for icon in manifest["icons"]} == {"192x192", "512x512"}
    assert all(f'"{icon["src"]}"' in worker for icon in manifest["icons"])
