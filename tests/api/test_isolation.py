"""The routes come from the schema, so a new one is walked without being listed here."""

import io
import json
import re
import zipfile

import pytest
from django.core import serializers
from drf_spectacular.generators import SchemaGenerator
from rest_framework.test import APIClient

from buddybird.accounts.users import register
from buddybird.api import urls
from tests.conftest import PASSWORD
from tests.sounds import as_file, tone

PUBLIC = {"species/": 200, "listener/pair/": 400} | {
    f"auth/{name}/": 400 for name in ("register", "login", "password/forgot", "password/reset")
}
# What a newcomer's request gets, less those that name another household's row (404) and the other reads (200).
OWN_AFFAIRS = {
    201: ["post birds/", "post words/"],
    200: ["patch household/", "patch practice/quiet-hours/", "patch account/notifications/"],
    204: ["post auth/logout/", "post household/delete/", "post account/delete/"],
    400: [
        *(
            f"post auth/{name}/"
            for name in ("register", "login", "password/change", "password/forgot", "password/reset")
        ),
        *("post clips/", "post clips/batch/", "post household/invitations/", "post household/join/"),
        *("post listeners/", "post listener/pair/", "post playbacks/"),
        *("post practice/sessions/", "post practice/schedules/", "post recordings/", "post account/push/"),
    ],
    409: ["post household/"],
}


@pytest.fixture(scope="module")
def routes():
    """Each method and path, with the fields that it takes. tests/listening walks those of a listener's token."""
    schema = SchemaGenerator().get_schema(public=True)
    assert len(schema["paths"]) == len(urls.urlpatterns)

    def fields_of(operation):
        bodies = operation.get("requestBody", {}).get("content", {}).values()
        names = {body["schema"]["$ref"].rpartition("/")[2] for body in bodies}
        return {field for name in names for field in schema["components"]["schemas"][name]["properties"]}

    return {
        (method, path.removeprefix("/api/v1/")): fields_of(operation)
        for path, operations in schema["paths"].items()
        for method, operation in operations.items()
        if operation.get("security") != [{"listener": []}]
    }


@pytest.fixture
def call(routes, things):
    def send(client, method, path, **more):
        url = "/api/v1/" + re.sub(r"(\w+)/\{\w+\}", lambda part: f"{part[1]}/{things[part[1]].id}", path)
        body = {"name": "Taken", "text": "taken", "role": "owner", "kept": True, "right": False, "password": PASSWORD}
        body |= {"audio": as_file(tone()), "bird": things["birds"].id}
        body = {name: value for name, value in body.items() if name in routes[method, path]} | more
        return (
            client.get(url, {"seconds": 0} if path == "live/" else None)
            if method == "get"
            else getattr(client, method)(url, body)
        )

    return send


def test_every_write_refuses_a_field_that_it_does_not_take(routes, call, api):
    writes = [route for route, fields in routes.items() if fields]
    assert len(writes) > 20

    answers = {route: call(api, *route, colour="green", created_at="2020-01-01").json() for route in writes}

    assert not [route for route, answer in answers.items() if set(answer.get("fields", ())) != {"colour", "created_at"}]


def test_a_read_only_field_is_told_from_an_unknown_one(api, word):
    fields = {"text": "other", "language": "en", "\ud800": 1}
    response = api.patch(f"/api/v1/words/{word.id}/", json.dumps(fields), content_type="application/json")

    assert response.status_code == 400
    problems = response.json()["fields"]
    assert {name: each[0]["code"] for name, each in problems.items()} == {"text": "read_only", "?": "unknown_field"}
    assert api.get(f"/api/v1/words/{word.id}/").json()["language"] == ""


def test_a_stranger_reaches_only_the_public_routes(routes, call):
    statuses = {route: call(APIClient(), *route).status_code for route in routes}

    assert statuses == {(method, path): PUBLIC.get(path, 401) for method, path in routes}


def test_a_housemate_reads_everything_but_the_invitations(routes, call, client_for, housemate):
    them = client_for(housemate)

    statuses = {path: call(them, method, path).status_code for method, path in routes if method == "get"}

    assert statuses == dict.fromkeys(statuses, 200) | {"household/invitations/": 403}


def test_an_outsider_walks_every_route_and_neither_sees_nor_changes_anything(routes, call, things, client_for):
    def stored():
        return serializers.serialize("json", [type(thing).objects.get(pk=thing.pk) for thing in rows.values()])

    rows = {name: thing for name, thing in things.items() if name != "parts"}
    before = stored()
    secrets = [*(str(thing.pk) for name, thing in rows.items() if name != "feedback"), "Kiwi", "안녕", "private"]
    own = {route: status for status, each in OWN_AFFAIRS.items() for route in each}

    for number, (method, path) in enumerate(routes):
        # A new one each time, since some routes end the account or its household.
        outsider = register(email=f"outsider{number}@example.com", password=PASSWORD)
        response = call(client_for(outsider), method, path)

        expected = 404 if "{" in path else 200 if method == "get" else own[f"{method} {path}"]
        assert response.status_code == expected, (method, path)
        text = text_of(response)
        assert not [secret for secret in secrets if secret in text], (method, path)
    assert stored() == before


def text_of(response):
    if not response.streaming:
        return response.text
    archive = zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))
    return "".join(archive.read(name).decode() for name in archive.namelist())


@pytest.mark.parametrize("query", ["clips/?bird={birds.id}", "clips/?word={words.id}", "progress/?bird={birds.id}"])
def test_an_outsider_cannot_filter_by_what_is_not_theirs(things, client_for, outsider, query):
    assert client_for(outsider).get("/api/v1/" + query.format(**things)).json()["code"] == "invalid"


def test_an_outsider_cannot_add_to_another_household(bird, word, client_for, outsider):
    them, their_bird = client_for(outsider), outsider.membership.household.birds.create(name="Mango")

    def refused_fields(**ids):
        return list(them.post("/api/v1/clips/", {"audio": as_file(tone()), **ids}).json()["fields"])

    assert refused_fields(bird=bird.id) == ["bird"]
    assert refused_fields(bird=their_bird.id, word=word.id) == ["word"]
    assert them.post(f"/api/v1/words/{word.id}/references/", {"audio": as_file(tone())}).status_code == 404
    batch = {"audio": as_file(tone()), "clips": f'[{{"bird": "{bird.id}"}}]'}
    assert them.post("/api/v1/clips/batch/", batch).json()["results"][0]["status"] == 400
