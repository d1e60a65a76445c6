"""/api/docs/, used as it stands."""

import re

import pytest

from buddybird.api.docs.contents import SECTIONS
from buddybird.households.models import Clip, Household, Word
from tests.sounds import tone


@pytest.fixture
def operations(client, db):
    paths = client.get("/api/schema/").json()["paths"]
    return [(method, path, operation) for path, methods in paths.items() for method, operation in methods.items()]


def test_every_operation_has_its_place_and_signing_up_is_first(operations):
    assert not [path for _, path, operation in operations if "summary" not in operation]
    assert {operation["tags"][0] for *_, operation in operations} == {title for title, *_ in SECTIONS}
    assert operations[0][:2] == ("post", "/api/v1/auth/register/")


def test_every_example_is_valid_and_none_consents_or_erases(operations, things, api, household):
    refusals = {}
    for method, path, operation in operations:
        if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
            url = re.sub(r"(\w+)/\{\w+\}", lambda part: f"{part[1]}/{things[part[1]].id}", path)
            answer = getattr(api, method)(url, body["example"], format="json")
            assert body["example"], path
            if str(answer.status_code) not in [status for status in operation["responses"] if status.startswith("2")]:
                refusals[path.removeprefix("/api/v1/")] = answer.json()["code"]

    # Each is well formed, and does not suit this household.
    assert refusals == {
        "account/delete/": "wrong_password",
        "account/push/": "unknown_push_service",
        "auth/password/change/": "wrong_password",
        "auth/password/reset/": "bad_reset_code",
        "household/": "has_household",
        "household/delete/": "wrong_password",
        "household/invitations/": "already_member",
        "household/join/": "bad_invitation",
        "listener/heartbeat/": "authentication_failed",
        "listener/pair/": "bad_pairing_code",
        "practice/schedules/": "invalid",
        "practice/sessions/": "invalid",
        "words/{word_id}/prompts/": "no_voice",
        "words/{word_id}/references/{id}/": "bad_stretch",
    }
    assert Household.objects.filter(id=household.id, erasing=False).exists()
    assert set(Household.objects.values_list("sharing", "research")) == {(False, False)}
    assert not Clip.objects.audible_to_staff()


@pytest.mark.browser
def test_a_newcomer_signs_up_uploads_twice_and_hears_a_clip(open_page, staff):
    page = open_page(staff)
    page.goto("/api/docs/")

    def try_out(summary):
        block = page.locator(".opblock", has=page.get_by_text(summary, exact=True))
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        return block

    def execute(block, status=201):
        with page.expect_response("**/api/v1/**") as answer:
            block.get_by_role("button", name="Execute").click()
        assert answer.value.status == status, answer.value.text()
        block.locator(".live-responses-table").wait_for()
        return answer.value

    def wav(hertz):
        return {"name": "clip.wav", "mimeType": "audio/wav", "buffer": tone(hertz=hertz)}

    execute(try_out("Sign up"))
    bird = execute(try_out("Add a bird")).json()
    execute(try_out("Add a word"))
    upload = try_out("Upload a clip")
    upload.locator("[data-property-name=bird] input[type=text]").fill(bird["id"])
    for hertz in (440, 880):
        upload.locator("input[type=file]").set_input_files(wav(hertz))
        clip = execute(upload).json()
    player = try_out("Play a clip")
    player.get_by_placeholder("id").fill(clip["id"])
    execute(player, 200)

    assert player.locator("audio").evaluate("audio => audio.play().then(() => audio.duration)") == pytest.approx(0.6)
    assert list(Clip.objects.values_list("client_id", "named_word")) == [("", None)] * 2
    assert list(Word.objects.values_list("text", "language", "pronunciation")) == [("pretty bird", "", "")]
    assert list(Household.objects.values_list("sharing", "research")) == [(False, False)]
    batch = try_out("Upload many clips")
    assert [field.input_value() for field in batch.locator("input[type=text]").all()] == [""]
