from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.contrib.auth.tokens import default_token_generator
from django.db import connection
from django.test.utils import CaptureQueriesContext
from rest_framework.exceptions import Throttled
from rest_framework.test import APIClient

from buddybird.api import rates
from buddybird.api.rates import RateLimit
from tests.conftest import PASSWORD
from tests.sounds import as_file, tone


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [1_800_000_000.0]
    monkeypatch.setattr(rates, "time", lambda: now[0])
    return now


def login(password, address="192.0.2.1", **headers):
    fields = {"email": "owner@example.com", "password": password}
    return APIClient().post("/api/v1/auth/login/", fields, REMOTE_ADDR=address, **headers)


def test_guessing_is_stopped_for_a_while_without_locking_the_owner_out(owner, clock):
    assert {login(PASSWORD).status_code for _ in range(12)} == {200}
    assert {login("guess").status_code for _ in range(10)} == {401}

    refused = login(PASSWORD, HTTP_X_FORWARDED_FOR="192.0.2.9")
    assert (refused.status_code, refused.json()["code"]) == (429, "throttled")
    assert login(PASSWORD, "192.0.2.2").status_code == 200

    clock[0] += int(refused["Retry-After"])
    assert login(PASSWORD).status_code == 200


def test_a_password_reset_ends_a_lockout(owner, monkeypatch):
    monkeypatch.setattr(rates.GUESSES_FOR_EMAIL, "most", 10)
    assert [login("guess").status_code for _ in range(11)][-1] == login(PASSWORD, "192.0.2.2").status_code == 429

    reset = {"email": owner.email, "code": default_token_generator.make_token(owner), "new_password": "a new password"}
    APIClient().post("/api/v1/auth/password/reset/", reset)

    assert login("a new password").status_code == 200


def test_guessing_at_the_admin_is_stopped_too(client, staff, clock):
    def log_in(password, email=staff.email):
        return client.post("/admin/login/", {"username": email, "password": password}, REMOTE_ADDR="192.0.2.1")

    assert not [n for n in range(10) if "Too many" in log_in("guess", " " * n + staff.email.upper()).text]

    assert "Too many wrong passwords. Try again in 15 min." in log_in(PASSWORD).text
    assert client.get("/admin/").status_code == 302
    clock[0] += 15 * 60
    assert log_in(PASSWORD).status_code == 302
    assert client.get("/admin/").status_code == 200


def test_one_ipv6_network_is_one_address(owner):
    assert [login("guess", f"2001:db8::{host}").status_code for host in range(11)][-2:] == [401, 429]


def test_a_mailbox_cannot_be_flooded(owner, mailoutbox):
    answers = [APIClient().post("/api/v1/auth/password/forgot/", {"email": owner.email}) for _ in range(6)]

    assert (answers[-1].status_code, len(mailoutbox)) == (429, 5)


def test_processes_that_share_only_the_database_share_a_limit(transactional_db):
    def process(_):
        rate, spent = RateLimit("test", most=60, seconds=60, block=5), 0
        with suppress(Throttled):
            while True:
                rate.spend("caller")
                spent += 1
        connection.close()
        return spent

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(process, range(4))) == 60


def test_a_backlog_of_five_thousand_clips_fits_and_costs_few_writes(db):
    with CaptureQueriesContext(connection) as queries:
        for _ in range(5000):
            rates.REQUESTS.spend("a phone with a backlog")
            rates.CLIPS.spend("a phone with a backlog")

    assert len(queries) < 200


def test_a_flood_of_clips_is_told_to_wait(api, bird, monkeypatch, settings):
    monkeypatch.setattr(rates, "CLIPS", RateLimit("test", most=1, seconds=60))

    def upload():
        return api.post("/api/v1/clips/", {"bird": bird.id, "audio": as_file(tone())})

    assert [upload().status_code, upload().status_code, upload()["Retry-After"]] == [201, 429, "60"]
    settings.RATE_LIMITS = False
    assert upload().status_code == 201
