import runpy

import pytest

from buddybird import settings as real_settings

SITE = "https://birds.example.org"


@pytest.fixture
def allow(settings, monkeypatch):
    """The settings that this value of the variable gives."""

    def read(origins):
        monkeypatch.setenv("BUDDYBIRD_CORS_ORIGINS", origins)
        for name, value in runpy.run_path(real_settings.__file__).items():
            if name.startswith("CORS_"):
                setattr(settings, name, value)

    return read


def preflight(client, origin):
    return client.options("/api/v1/birds/", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})


def test_no_other_site_may_read_by_default(api):
    assert "Access-Control-Allow-Origin" not in preflight(api, SITE)
    assert "Access-Control-Allow-Origin" not in api.get("/api/v1/birds/", headers={"Origin": SITE})


@pytest.mark.parametrize(("origins", "allowed"), [(f"http://localhost:3000, {SITE}/", SITE), ("*", "*")])
def test_a_named_site_may_send_a_token_and_never_the_cookie(allow, client, db, origins, allowed):
    allow(origins)

    asked, refused = preflight(client, SITE), client.get("/api/v1/birds/", headers={"Origin": SITE})

    assert (asked.status_code, refused.status_code) == (200, 401)
    assert asked["Access-Control-Allow-Origin"] == refused["Access-Control-Allow-Origin"] == allowed
    assert "authorization" in asked["Access-Control-Allow-Headers"]
    assert "x-requested-with" not in asked["Access-Control-Allow-Headers"]
    assert "Access-Control-Allow-Credentials" not in asked


def test_other_sites_and_the_staffs_pages_stay_closed(allow, client, db):
    allow(SITE)

    assert "Access-Control-Allow-Origin" not in preflight(client, "https://other.example.org")
    assert "Access-Control-Allow-Origin" not in client.get("/admin/login/", headers={"Origin": SITE})
