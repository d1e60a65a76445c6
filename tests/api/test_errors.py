import re

import pytest
from django.core.management import call_command

from buddybird.api.limits import MAX_UPLOAD_BYTES
from buddybird.households.models import Clip
from tests.sounds import as_file, tone


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "nothing/", "", 404, "not_found"),
        ("GET", "clips/not-an-id/", "", 404, "not_found"),
        ("GET", "clips/?cursor=a", "", 400, "bad_cursor"),
        ("GET", "clips/?cursor=cD1ub29u", "", 400, "bad_cursor"),
        ("PUT", "words/", "{}", 405, "method_not_allowed"),
        ("POST", "words/", "{", 400, "parse_error"),
        ("POST", "words/", "[" * 100_000, 400, "parse_error"),
        ("POST", "words/", "[]", 400, "invalid"),
        ("POST", "words/", "null", 400, "invalid"),
        ("POST", "words/", '{"text": "  "}', 400, "invalid"),
        ("POST", "words/", " " * 2_000_000, 413, "too_large"),
        ("POST", "clips/", "{}", 415, "unsupported_media_type"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_one_shape(api, method, path, body, status, code):
    response = api.generic(method, f"/api/v1/{path}", body, content_type="application/json")

    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json()["message"]


def test_a_large_upload_is_refused_unread(api):
    class Unreadable:
        def read(self, *_):
            raise AssertionError("The body was read.")

        readline = read

    body = {"CONTENT_LENGTH": str(MAX_UPLOAD_BYTES + 1), "CONTENT_TYPE": "multipart/form-data; boundary=x"}
    response = api.generic("POST", "/api/v1/clips/", **body, **{"wsgi.input": Unreadable()})

    assert (response.status_code, response.json()["code"]) == (413, "too_large")


def test_storage_that_cannot_be_written_is_a_passing_fault(api, bird, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "a file"
    settings.MEDIA_ROOT.touch()

    response = api.post("/api/v1/clips/", {"bird": bird.id, "audio": as_file(tone())})

    assert (response.status_code, response.json()["code"], response["Retry-After"]) == (503, "unavailable", "5")
    assert not Clip.objects.exists()


def test_the_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yml")

    assert "/api/v1/words/{word_id}/references/:" in (tmp_path / "schema.yml").read_text()


def test_the_docs_load_nothing_from_another_host(client, db):
    sources = re.findall(r'(?:src|href)="([^"]+)"', client.get("/api/docs/").text)

    assert sources
    assert all(source.startswith("/static/") for source in sources)
    assert {client.get(source).status_code for source in sources} == {200}


def test_a_misconfigured_host_is_not_a_refusal(api):
    response = api.post("/api/v1/clips/", HTTP_HOST="birds.example.com")

    assert (response.status_code, response.json()["code"]) == (503, "unknown_host")


def test_messages_follow_accept_language_and_codes_do_not(api):
    english, korean = (
        api.post("/api/v1/birds/", HTTP_ACCEPT_LANGUAGE=code).json() for code in ("en", "ko-KR,ko;q=0.9")
    )

    assert english["message"].isascii()
    assert re.search("[가-힣]", korean["message"])
    assert korean["fields"]["name"][0]["code"] == english["fields"]["name"][0]["code"] == "required"
