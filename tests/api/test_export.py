"""An export is whole, or visibly broken."""

import io
import json
import zipfile

import pytest

from buddybird.accounts.erasure import erase_bird, erase_household
from buddybird.accounts.members import remove_member
from buddybird.api import export
from buddybird.households.models import Clip
from buddybird.ops.stored_files import tables

PATH = "/api/v1/household/export/"


def opened(parts):
    return zipfile.ZipFile(io.BytesIO(b"".join(parts)))


def table(archive, name):
    return [json.loads(line) for line in archive.read(f"{name}.jsonl").splitlines()]


@pytest.mark.parametrize("batch", [2, 200])
@pytest.mark.parametrize("parts_first", [0, 1, 9])
@pytest.mark.parametrize("gone", ["household", "bird", "member"])
def test_an_export_that_an_erasure_overtakes_cannot_be_opened(
    client_for,
    housemate,
    household,
    bird,
    make_clip,
    files,
    monkeypatch,
    django_capture_on_commit_callbacks,
    gone,
    parts_first,
    batch,
):
    monkeypatch.setattr(export, "BATCH", batch)
    for _ in range(12):
        make_clip()
    stream = client_for(housemate).get(PATH).streaming_content
    # A bird that goes before the export has begun is simply not in it.
    parts = [next(stream) for _ in range(parts_first or gone == "bird")]

    with django_capture_on_commit_callbacks(execute=True):
        if gone == "household":
            erase_household(household)
        elif gone == "bird":
            erase_bird(bird)
        else:
            remove_member(member=housemate.membership)

    with pytest.raises(export.ExportOvertaken):
        parts.extend(stream)
    with pytest.raises(zipfile.BadZipFile):
        opened(parts)


def test_new_clips_and_expiring_audio_do_not_break_an_export(api, make_clip, files):
    kept, expiring = make_clip(), make_clip()
    stream = api.get(PATH).streaming_content
    parts = [next(stream)]

    make_clip()
    expiring.audio.delete(save=False)
    archive = opened([*parts, *stream])

    assert [row["file"] for row in table(archive, "clips")] == [f"clips/{kept.id}.wav", None]
    assert [name for name in archive.namelist() if name.startswith("clips/")] == [f"clips/{kept.id}.wav"]
    assert Clip.objects.count() == 3


def test_only_an_owners_export_holds_the_invitations(api, housemate, client_for):
    api.post("/api/v1/household/invitations/", {"email": "guest@example.com"})
    owners, housemates = (opened(client.get(PATH).streaming_content) for client in (api, client_for(housemate)))

    assert [row["email"] for row in table(owners, "invitations")] == ["guest@example.com"]
    assert not [name for name in housemates.namelist() if b"guest@" in housemates.read(name)]


def test_the_export_holds_everything_and_erasure_leaves_nothing(api, things, household):
    archive = opened(api.get(PATH).streaming_content)
    text = "".join(archive.read(name).decode() for name in archive.namelist() if name.endswith(".jsonl"))
    assert {name for name, thing in things.items() if str(thing.id) not in text} == {"devices"}
    [clip] = table(archive, "clips")
    assert clip["matches"][0]["favourite"] and clip["answers"][0]["said"] == "noise"
    assert table(archive, "learning")[0]["kind"] == "first_word"
    assert [row["by"] for row in table(archive, "notifications")] == ["push", "mail"]

    erase_household(household)

    left = {model._meta.label for model in tables() if model._base_manager.exists()}
    assert {label for label in left if not label.startswith(("api.", "auth.", "contenttypes.", "registry."))} == {
        *("households.User", "knox.AuthToken"),  # Its members keep their accounts.
        "voices.Voice",
    }
