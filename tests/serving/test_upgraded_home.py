"""`serve` on a home that the first release left behind.

That release's own code made the archive, from simulated clips, with BUDDYBIRD_ENCODER=mfcc and no voices, to keep it
small. Never make it again with a later one. phone.json holds the owner's token, their place in the feed, a clip that
was still waiting, and what that release's API answered.
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from tests.conftest import PASSWORD
from tests.servers import wait_for
from tests.serving.conftest import Server

PENDING_SPEECH = {"state": "pending", "error": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgrade")
    with tarfile.open(Path(__file__).with_name("first_release_home.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    with closing(sqlite3.connect(folder / "home/buddybird.sqlite3")) as database, database:
        database.execute("UPDATE knox_authtoken SET expiry = datetime('now', '+1 day')")  # The archive must not age.
    return folder


@pytest.fixture(scope="module")
def before(folder):
    return SimpleNamespace(**json.loads((folder / "phone.json").read_bytes()))


@pytest.fixture(scope="module")
def server(folder):
    server = Server(folder / "home")
    try:
        server.wait_for_line("Ready to judge clips")
        yield server
        assert server.stop() == 0
        assert "Traceback" not in server.output
    finally:
        server.process.kill()


@pytest.fixture(scope="module")
def shown(server, before):
    def get(path, **params):
        headers = {"Authorization": f"Bearer {before.token}"}
        response = requests.get(f"{server.url}/api/v1/{path}", params, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    return get


@pytest.fixture(scope="module")
def heard_anew(shown, before):
    wait_for(lambda: shown(f"clips/{before.waiting}/")["outcome"] != "pending")
    return shown(f"clips/{before.waiting}/")


def as_far_as(new, old):
    """`new` without the fields that have been added since `old`. A link is signed anew each time."""
    if old == PENDING_SPEECH:  # A worker takes it up at a time of its own. The last test follows it.
        return old
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: old[name] if name == "audio_url" else as_far_as(new.get(name), old[name]) for name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, new, old))
    return new


def test_the_phone_is_told_all_that_it_was_told_before(shown, before, heard_anew):
    answers = {path: answer for path, answer in before.answers.items() if not path.startswith("progress/")}

    assert {path: as_far_as(shown(path), answer) for path, answer in answers.items()} == answers


def test_progress_is_as_it_was_since_a_maybe_is_never_counted(shown, before, heard_anew):
    [(path, old)] = [each for each in before.answers.items() if each[0].startswith("progress/")]

    new = shown(path)

    assert [new["periods"][0][name] - old["periods"][0][name] for name in ("parrot_sounds", "mimics")] == [0, 0]
    assert [word["mimics"] for word in new["words"]] == [1, 1, 0, 0]
    for name in ("word", "state", "first_mimic"):
        assert [word[name] for word in new["words"]] == [word[name] for word in old["words"]]


def test_the_clip_that_waited_is_heard_by_this_releases_models(heard_anew, shown, before, real_gate, real_judge):
    assert (heard_anew["outcome"], heard_anew["word_text"]) == ("maybe", "pretty bird")
    assert [heard_anew["versions"][kind]["title"] for kind in ("gate", "judge")] == [real_gate.title, real_judge.title]
    assert heard_anew in [
        clip | {"audio_url": heard_anew["audio_url"]}
        for clip in shown("clips/changes/", cursor=before.cursor)["results"]
    ]


def test_the_password_holds_and_every_recording_plays(server, shown, folder):
    login = requests.post(f"{server.url}/api/v1/auth/login/", {"email": "owner@example.com", "password": PASSWORD})
    lists = ["clips/", *(f"words/{word['id']}/references/" for word in shown("words/")["results"])]

    played = [requests.get(row["audio_url"]).content for path in lists for row in shown(path)["results"]]

    assert login.status_code == 200
    assert len(played) == 8 + 10
    assert set(played) <= {path.read_bytes() for path in (folder / "home/files").glob("*/*/*")}


def test_the_word_that_waited_to_be_spoken_is_taken_up(server, shown, before):
    """The last in this file: it adds a word, which wakes the worker sooner than the clock would."""
    [word] = [each for each in before.answers["words/"]["results"] if each["synthetic_references"] == PENDING_SPEECH]
    headers = {"Authorization": f"Bearer {before.token}"}

    assert requests.post(f"{server.url}/api/v1/words/", {"text": "사랑해"}, headers=headers).status_code == 201

    wait_for(lambda: shown(f"words/{word['id']}/")["synthetic_references"] != PENDING_SPEECH)
    assert shown(f"words/{word['id']}/")["synthetic_references"]["error"]["code"] == "no_voice"
