import io
import json
import zipfile

import pytest
from django.apps import apps
from django.urls import reverse
from rest_framework.test import APIClient

from buddybird.accounts import erasure
from buddybird.api import export
from buddybird.households.models import Clip, Feedback, Household
from buddybird.labelling.labels import add_label
from buddybird.ops.tasks import tidy
from tests.conftest import PASSWORD
from tests.sounds import tone


def test_feedback_changes_no_outcome_and_lets_staff_hear_only_if_asked(api, judged, make_clip):
    path = f"/api/v1/clips/{judged('no_mimic').id}/"

    shown = api.post(path + "feedback/", {"right": False, "note": "He said it!"}).json()
    assert (shown["outcome"], shown["feedback"]) == ("no_mimic", {"right": False, "note": "He said it!"})
    assert not Clip.objects.audible_to_staff()

    api.post(path + "feedback/", {"right": False, "submit": True})
    assert api.patch(path, {"kept": True}).json()["submitted"]
    assert Clip.objects.audible_to_staff().count() == Feedback.objects.count() == 1

    assert api.patch(path, {"submitted": False}).json()["kept"]
    assert not Clip.objects.audible_to_staff()
    assert list(api.post(path + "feedback/", {"note": "?"}).json()["fields"]) == ["right"]
    assert api.post(f"/api/v1/clips/{make_clip().id}/feedback/", {"right": True}).json()["code"] == "not_judged"


def test_the_owner_sees_each_listen_and_withdrawing_research_ends_them(api, client, staff, judged):
    clip = judged()
    client.force_login(staff)

    heard = []
    for research in (True, False):
        api.patch("/api/v1/household/", {"research": research})
        heard.append(client.get(reverse("review:clip-audio", args=[clip.id])).status_code == 200)

    assert heard == [True, False]
    assert [listen["clip"] for listen in api.get("/api/v1/household/listens/").json()["results"]] == [str(clip.id)]


def test_a_link_plays_without_a_token_until_the_clip_is_deleted(api, make_clip):
    path = f"/api/v1/clips/{make_clip().id}/"
    link = api.get(path).json()["audio_url"]

    assert APIClient().get(link).content == tone()
    assert APIClient().get(link + "x").json()["code"] == "bad_link"
    api.delete(path)
    assert APIClient().get(link).status_code == 404


def test_the_export_holds_all_of_this_household_and_is_made_as_it_is_sent(
    api, word, judged, make_reference, outsider, monkeypatch
):
    monkeypatch.setattr(export, "BATCH", 2)
    make_reference(word, tone(hertz=300))
    mimic, expired, *_others = clips = [judged(scores={word: 0.7}), *(judged() for _ in range(4))]
    add_label(clip=mimic, kind="mimic", word=word.text)
    api.post(f"/api/v1/clips/{mimic.id}/feedback/", {"right": True})
    Clip.objects.filter(id=expired.id).update(audio="")
    judged(bird=outsider.membership.household.birds.create(name="Mango"))

    parts = list(api.get("/api/v1/household/export/").streaming_content)

    assert max(map(len, parts)) < 2 * len(tone())
    archive = zipfile.ZipFile(io.BytesIO(b"".join(parts)))
    tables = {name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".jsonl")}
    rows = {row["id"]: row for row in map(json.loads, tables["clips.jsonl"].splitlines())}
    assert rows.keys() == {str(clip.id) for clip in clips}
    row = rows[str(mimic.id)]
    assert (row["labels"][0]["kind"], row["feedback"]["right"], row["results"][0]["words"][0]["score"]) == (
        "mimic",
        True,
        0.7,
    )
    assert archive.read(row["file"]) == tone()
    assert archive.read(json.loads(tables["references.jsonl"].splitlines()[0])["file"]) == tone(hertz=300)
    assert rows[str(expired.id)]["file"] is None
    assert len(archive.namelist()) == len(tables) + 6  # Four clips, a recording and a cut.
    assert not [secret for secret in ("Mango", "outsider", "some-reference", "md5") if secret in str(tables)]


def census():
    nobodys = ("api.Spending", "pipeline.ClockReading")
    return {model._meta.label: model.objects.count() for model in apps.get_models() if model._meta.label not in nobodys}


@pytest.mark.parametrize("seconds", [5, 0], ids=["at once", "by a worker"])
def test_deleting_the_account_leaves_no_row_and_no_file(
    files, live, outsider, request, monkeypatch, django_capture_on_commit_callbacks, demo_mimic, work, seconds
):
    monkeypatch.setattr(erasure, "SECONDS_IN_REQUEST", seconds)
    monkeypatch.setattr(erasure, "BATCH", 2)
    work()
    before = census(), files()
    api, taught, make_clip = map(request.getfixturevalue, ("api", "taught", "make_clip"))
    api.patch("/api/v1/household/", {"research": True, "sharing": True})
    api.post("/api/v1/household/invitations/", {"email": "guest@example.com"})
    clips = [make_clip(demo_mimic.path, named_word=taught[demo_mimic.word]) for _ in range(4)]
    work()
    add_label(clip=clips[0], kind="mimic", word=demo_mimic.word)
    api.post(f"/api/v1/clips/{clips[1].id}/feedback/", {"right": False, "submit": True})

    with django_capture_on_commit_callbacks(execute=True):
        api.delete(f"/api/v1/clips/{clips[2].id}/")
        assert api.post("/api/v1/account/delete/", {"password": "guess"}).status_code == 403
        assert api.post("/api/v1/account/delete/", {"password": PASSWORD}).status_code == 204
        assert Household.objects.count() == (1 if seconds else 2)
        assert not Clip.objects.audible_to_staff()
        tidy()

    assert (census(), files()) == before


def test_deleting_the_household_keeps_its_members_accounts(api, housemate, client_for, make_clip):
    make_clip()

    assert api.post("/api/v1/household/delete/", {"password": PASSWORD}).status_code == 204

    assert not Household.objects.exists()
    assert {client.get("/api/v1/clips/").json()["code"] for client in (api, client_for(housemate))} == {"no_household"}
