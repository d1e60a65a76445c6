import io
import json
import zipfile
from datetime import timedelta

import pytest
from drf_spectacular.generators import SchemaGenerator
from rest_framework.test import APIClient

from buddybird.accounts.members import remove_member
from buddybird.api import rates
from buddybird.households.expiry import expire_audio
from buddybird.households.models import Clip
from buddybird.listening.models import Listener, ListeningSpell, Playback, PracticeSession, QuietHours, Schedule
from buddybird.listening.tasks import watch
from buddybird.pipeline.publish import add_result, publishing
from tests.conftest import PASSWORD
from tests.sounds import tone


def state_of(api, device):
    return api.get(f"/api/v1/listeners/{device.id}/").json()["state"]


def judged_as(answer, outcome):
    with publishing(clip := Clip.objects.get(id=answer.json()["id"])):
        Clip.objects.filter(id=clip.id).update(status="done")
        add_result(clip, outcome=outcome)
    return clip


def with_audio():
    return set(Clip.objects.exclude(audio="").values_list("client_id", flat=True))


def test_a_pairing_code_works_once_within_an_hour_and_is_no_token(clock, api):
    used, late = (api.post("/api/v1/listeners/", {"name": "Phone"}).json() for _ in range(2))
    code = used["pairing"]["code"]

    def pair(code):
        return APIClient().post("/api/v1/listener/pair/", {"code": code})

    assert used["state"] == "unpaired" and used["pairing"]["link"] == f"http://testserver/listen/#pair={code}"
    assert APIClient().post("/api/v1/listener/heartbeat/", HTTP_AUTHORIZATION=f"Bearer {code}").status_code == 401
    assert (used["name"], late["name"]) == ("Phone", "Phone 2")
    token = pair(code).json()["token"]
    clock.advance(minutes=61)
    assert {pair(each).json()["code"] for each in (code, token, late["pairing"]["code"])} == {"bad_pairing_code"}


def test_the_link_says_when_no_phone_could_open_it(api, settings):
    def pairing():
        return api.post("/api/v1/listeners/", {"name": "Phone"}, HTTP_HOST="localhost:8000").json()["pairing"]

    assert not pairing()["reachable"]
    settings.OWN_HTTPS_URL, settings.OWN_CA_FINGERPRINT = "https://cage.local:8000", "ab12"
    shown = pairing()
    assert shown["reachable"] and shown["link"] == f"https://cage.local:8000/listen/#pair={shown['code']}&ca=ab12"


def test_a_listeners_token_opens_its_own_routes_and_no_other(api, device, clock):
    clip = device.send(clock.time).json()
    routes = [
        (method, path.format(id=clip["id"], word_id=clip["id"]) if path.count("{") < 2 else None, operation["security"])
        for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items()
        for method, operation in operations.items()
        if any(operation.get("security", [])) and path.replace("{id}", "").replace("{word_id}", "").count("{") == 0
    ]
    own = [(method, path) for method, path, security in routes if security == [{"listener": []}]]
    others = [(method, path) for method, path, _ in routes if path and (method, path) not in own]

    assert list(clip) == ["id"] and len(own) == 3 and len(others) > 50
    assert {getattr(device, method)(path).status_code for method, path in others} == {401}
    assert {getattr(api, method)(path).status_code for method, path in own} == {401}


@pytest.mark.parametrize("how", ["removed", "paired again", "member removed", "account closed", "household erased"])
def test_a_token_is_revoked(how, clock, api, client_for, housemate, pair_device):
    device = pair_device(by=client_for(housemate))
    assert device.send(clock.time).status_code == 201

    {
        "removed": lambda: api.delete(f"/api/v1/listeners/{device.id}/"),
        "paired again": lambda: api.post(f"/api/v1/listeners/{device.id}/pairing/"),
        "member removed": lambda: remove_member(member=housemate.membership),
        "account closed": lambda: type(housemate).objects.filter(id=housemate.id).update(is_active=False),
        "household erased": lambda: api.post("/api/v1/household/delete/", {"password": PASSWORD}),
    }[how]()

    assert (device.send(clock.time, client_id="two").status_code, device.beat().status_code) == (401, 401)
    assert Clip.objects.count() == (how != "household erased")


def test_a_clip_that_is_sent_twice_is_one_clip_of_the_only_bird(device, clock, bird):
    answers = [device.send(clock.time - timedelta(seconds=seconds)) for seconds in (3, 2)]

    assert [answer.status_code for answer in answers] == [201, 200] and answers[0].json() == answers[1].json()
    clip = Clip.objects.get()
    assert (clip.bird, clip.captured_at, clip.overheard) == (bird, clock.time - timedelta(seconds=3), True)
    assert str(clip.listener_id) == device.id


def test_a_clip_from_the_future_is_filed_under_now(device, clock):
    device.send(clock.time + timedelta(hours=5), tone(2))

    assert Clip.objects.get().captured_at == clock.time - timedelta(seconds=2)


def test_a_days_outbox_neither_uses_up_the_rate_limit_nor_goes_before_live_clips(device, clock, monkeypatch):
    monkeypatch.setattr(rates, "CLIPS", rates.RateLimit("live clips", 1, rates.HOUR))
    held = [device.send(clock.time - timedelta(hours=hours), client_id=f"{hours} h") for hours in (1, 12, 24)]
    live = [device.send(clock.time, client_id=name) for name in ("live", "one too many")]

    assert [answer.status_code for answer in held + live] == [201, 201, 201, 201, 429]
    assert Clip.objects.order_by("priority", "created_at")[0].client_id == "live"
    assert rates.LATE_CLIPS.most > 24 * 3600 / 0.86  # Each clip holds at least a sound and its tail.


def test_a_listener_is_shown_as_it_is(api, device, clock):
    seen = [state_of(api, device)]
    for state, wait in [("listening", 59), ("listening", 61), ("silent", 5), ("silent", 61), ("stopped", 9999)]:
        device.beat(state)
        clock.advance(seconds=wait)
        seen.append(state_of(api, device))

    assert seen == ["stopped", "listening", "offline", "silent", "offline", "stopped"]


@pytest.mark.parametrize("state, troubled", [("listening", True), ("silent", True), ("stopped", False)])
def test_trouble_begins_after_five_minutes_of_the_servers_own_running(device, clock, state, troubled):
    def after_watching(times):
        for _ in range(times):
            watch()
            clock.advance(seconds=30)
        return Listener.objects.get().trouble_since

    device.beat(state)
    clock.advance(hours=8)  # The server was off.

    assert after_watching(9) is None
    assert bool(since := after_watching(1)) == troubled and after_watching(5) == since
    device.beat()
    assert after_watching(1) is None


def test_hours_of_listening_count_time_offline_and_two_listeners_once(api, device, pair_device, clock):
    other = pair_device()
    clock.advance(hours=12)  # 22:00
    device.beat(seconds=0)
    other.beat(seconds=0)
    clock.advance(hours=1)
    other.beat(seconds=3600)
    clock.advance(hours=3)
    device.beat(seconds=4 * 3600)
    clock.advance(hours=24)
    device.beat("silent", seconds=24 * 3600)

    days = api.get("/api/v1/listeners/hours/?days=3").json()["results"]

    assert [(each["day"], each["seconds"] / 3600) for each in days] == [
        *(("2025-03-05", 2), ("2025-03-06", 2), ("2025-03-07", 0))
    ]


def test_what_a_listener_hears_with_no_bird_is_gone_within_a_day(device, clock, api):
    outcomes = ("too_quiet", "not_parrot", "failed", "no_mimic", "no_reference", "maybe", "mimic")
    for outcome in outcomes:
        judged_as(device.send(clock.time, client_id=outcome), outcome)
    kept = judged_as(device.send(clock.time, client_id="kept"), "not_parrot")
    api.patch(f"/api/v1/clips/{kept.id}/", {"kept": True})

    def left_after(**amount):
        clock.advance(**amount)
        expire_audio(10, due_by=clock.time)
        return with_audio()

    assert left_after(hours=22) == {*outcomes, "kept"}
    assert left_after(hours=1) == {"no_mimic", "no_reference", "maybe", "mimic", "kept"}
    assert left_after(days=7) == {"maybe", "mimic", "kept"}


def test_a_full_household_gives_up_old_chatter_and_nothing_else(device, clock, make_clip, settings):
    settings.HOUSEHOLD_QUOTA_BYTES = 4 * len(tone()) + 1000
    with publishing(own := make_clip(client_id="her own")):
        Clip.objects.filter(id=own.id).update(status="done")
        add_result(own, outcome="no_mimic")
    for name, outcome in [("word", "mimic"), ("old chatter", "no_mimic"), ("new chatter", "no_mimic")]:
        clock.advance(hours=1)
        judged_as(device.send(clock.time, client_id=name), outcome)

    assert device.send(clock.time, client_id="first").status_code == 201
    assert with_audio() == {"her own", "word", "new chatter", "first"}
    assert device.send(clock.time, client_id="second").status_code == 201
    assert device.send(clock.time, client_id="third").json()["code"] == "storage_full"


def test_export_and_erasure_reach_listeners_and_practice(api, device, household, word):
    device.beat()
    api.patch("/api/v1/practice/quiet-hours/", {"start": "20:00"})
    api.post("/api/v1/playbacks/", {"seconds": 1})
    household.schedules.create(word=word, at="08:00")
    household.practicesessions.create(word=word, plays=7)

    archive = zipfile.ZipFile(io.BytesIO(b"".join(api.get("/api/v1/household/export/").streaming_content)))
    wanted = {"listeners": "name", "listening": "listener", "quiet_hours": "start", "schedules": "at"}
    found = [json.loads(archive.read(f"{name}.jsonl"))[key] for name, key in (wanted | {"practice": "plays"}).items()]
    api.post("/api/v1/household/delete/", {"password": PASSWORD})

    assert found == ["By the cage", device.id, "20:00:00", "08:00:00", 7]
    tables = (Listener, ListeningSpell, Playback, PracticeSession, QuietHours, Schedule)
    assert not any(table.objects.exists() for table in tables)
