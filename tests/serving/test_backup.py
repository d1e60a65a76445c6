import json
import shutil
import tarfile
import threading
from pathlib import Path

import pytest
from django.conf import global_settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone
from knox.models import AuthToken

from buddybird.households.models import ChangeCounter, Clip, Household
from buddybird.ops.backups import rows as backups
from buddybird.ops.stored_files import compare_rows_with_files, tables
from buddybird.pipeline.models import Heartbeat

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("own_files")]


def every_row():
    kept = set(tables()) - {ChangeCounter, Heartbeat}
    return {model: list(model._base_manager.order_by("pk").values()) for model in kept}


@pytest.fixture
def backup(tmp_path, make_clip):
    make_clip(note="a tab\t, a line\u2028 and 안녕\n")
    call_command("backup", tmp_path / "backup")
    return tmp_path / "backup"


def test_every_table_and_file_comes_back(tmp_path, settings, api, taught, make_clip, demo_mimic, work):
    clip = make_clip(demo_mimic.path)
    work()
    cursor = api.get("/api/v1/clips/changes/").json()["cursor"]
    before = every_row()
    call_command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    shutil.rmtree(settings.MEDIA_ROOT)
    settings.MEDIA_ROOT.mkdir()

    call_command("restore", tmp_path / "backup")

    assert every_row() == before
    assert not compare_rows_with_files(read_audio=True).missing
    assert api.get(f"/api/v1/clips/{clip.id}/audio/").content == demo_mimic.path.read_bytes()
    assert api.get("/api/v1/clips/changes/", {"cursor": cursor}).json()["code"] == "bad_cursor"


def test_phones_still_trust_a_restored_server_and_take_its_pushes(tmp_path, settings):
    from buddybird.notifications.push import public_key
    from buddybird.ops.tls.identity import current_identity

    settings.HOME_DIR = tmp_path / "old"
    before = public_key(), current_identity("birds.local", 8000).fingerprint
    call_command("backup", tmp_path / "backup")
    call_command("flush", interactive=False)
    settings.HOME_DIR = tmp_path / "new"
    settings.HOME_DIR.mkdir()

    call_command("restore", tmp_path / "backup")

    assert (public_key(), current_identity("birds.local", 8000).fingerprint) == before
    assert {path.stat().st_mode & 0o777 for path in settings.HOME_DIR.glob("tls/*/*")} == {0o600}


@pytest.fixture
def first_release(tmp_path):
    """Made by `buddybird backup` of the first release, from simulated clips. Never make it again with a later one."""
    with tarfile.open(Path(__file__).with_name("first_release_backup.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "backup"


def test_a_backup_of_the_first_release_restores(first_release, client, make_clip, settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    make_clip()

    call_command("restore", first_release, "--replace")

    login = {"email": "owner@example.com", "password": "correct horse battery"}
    assert AuthToken.objects.get().user.email == login["email"]
    token = client.post("/api/v1/auth/login/", login).json()["token"]

    def shown(path):
        return client.get(f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"}).json()["results"]

    clips = shown("clips/")
    assert [clip["outcome"] for clip in clips] == ["too_quiet", "not_parrot", "no_mimic", "mimic"]
    assert [match["word_text"] for match in clips[-1]["matches"]] == ["pretty bird"]
    assert Clip.objects.get(client_id="clip-4").feedback.note == "그냥 소리예요"
    assert Clip.objects.get(client_id="clip-6").labels.count() == 2
    # It holds "pretty bird" and "pretty-bird", which a data migration has since made one.
    [word] = shown("words/")
    assert len(shown(f"words/{word['id']}/references/")) == 2
    files = compare_rows_with_files(read_audio=True)
    assert (files.matched, files.missing, files.damaged) == (8, [], [])


def test_a_backup_of_a_later_release_is_refused(backup):
    contents = json.loads((backup / "backup.json").read_text())
    (backup / "backup.json").write_text(json.dumps(contents | {"migrations": ["households.9999_to_come"]}))

    with pytest.raises(CommandError, match="A later release"):
        call_command("restore", backup, "--replace")


def test_nothing_is_replaced_unasked(backup, make_clip):
    first, later = Clip.objects.get(), make_clip()
    Path(first.audio.path).write_bytes(b"rot")

    with pytest.raises(CommandError, match="--replace"):
        call_command("restore", backup)
    with pytest.raises(CommandError, match="not empty"):
        call_command("backup", backup)
    assert set(Clip.objects.all()) == {first, later}

    call_command("restore", backup, "--replace")
    assert (Clip.objects.get(), Clip.objects.get().note) == (first, first.note)
    assert compare_rows_with_files(read_audio=True).matched == 1


def test_a_running_installation_is_not_restored_over(backup):
    Heartbeat.objects.create(worker="elsewhere", seen_at=timezone.now())

    with pytest.raises(CommandError, match="A worker is using"):
        call_command("restore", backup, "--replace")


@pytest.mark.parametrize("part", ["backup.json", "SHA256SUMS", "rows/households_clip.jsonl.gz", "files/clips/*/*"])
def test_a_damaged_backup_changes_nothing(backup, make_clip, part):
    make_clip()
    next(backup.glob(part)).write_bytes(b"")

    with pytest.raises(CommandError, match="not a whole backup"):
        call_command("restore", backup, "--replace")

    assert Clip.objects.count() == 2


def test_a_backup_is_one_moment_and_stops_no_writer(tmp_path, make_clip, monkeypatch):
    kept, erased = make_clip(), make_clip()
    write_table = backups.write_table

    def change_things():
        Household.objects.create(name="Later")
        Clip.objects.get(id=erased.id).delete()
        connection.close()

    def write_then_change(model, path):
        columns = write_table(model, path)
        if model is tables()[0]:
            writer = threading.Thread(target=change_things)
            writer.start()
            writer.join()
        return columns

    monkeypatch.setattr(backups, "write_table", write_then_change)
    call_command("backup", tmp_path / "backup")
    assert Household.objects.count() == 2
    call_command("restore", tmp_path / "backup", "--replace")

    assert Household.objects.count() == 1
    assert dict(Clip.objects.values_list("id", "audio")) == {kept.id: kept.audio.name, erased.id: ""}
