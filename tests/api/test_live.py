"""The stream, on the real web server."""

import json
import threading
from contextlib import ExitStack

import pytest
import requests
from django.db import OperationalError
from knox.models import AuthToken

from buddybird.accounts.erasure import erase_clip, erase_household
from buddybird.accounts.members import remove_member
from buddybird.api.devices import issue_token
from buddybird.api.live import events, watcher
from buddybird.households.changes import forget_cursors
from buddybird.listening.listeners import add_listener, pair
from buddybird.recordings.uploading import begin_upload
from tests.servers import wait_for

PATH = "/api/v1/live/"


def parsed(lines):
    """Each event's name, data and id."""
    fields = {}
    for line in lines:
        if line:
            fields.update([line.partition(": ")[::2]])
        elif "event" in fields:
            yield fields["event"], json.loads(fields["data"]), fields.get("id")
            fields = {}


class Stream:
    def __init__(self, response):
        self.response, self.events = response, parsed(response.iter_lines(None, decode_unicode=True))

    def until(self, wanted, holds=lambda data: data["results"]):
        for name, data, cursor in self.events:
            if name == wanted and holds(data):
                self.cursor = cursor
                return data
        raise AssertionError(f"The stream ended without {wanted}.")


@pytest.fixture
def follow(web_url, monkeypatch):
    monkeypatch.setattr(watcher, "TICK_SECONDS", 0.02)
    with ExitStack() as held:

        def start(user, token=None, **headers):
            headers["Authorization"] = f"Bearer {token or issue_token(user)}"
            response = requests.get(f"{web_url}{PATH}?seconds=30", headers=headers, stream=True, timeout=60)
            assert held.enter_context(response).headers["Content-Type"] == "text/event-stream"
            return Stream(response)

        yield start


def test_a_household_hears_of_all_that_happens_in_it_and_resumes_by_cursor(
    follow, owner, outsider, household, word, judged, monkeypatch
):
    judged()
    ours, theirs = follow(owner), follow(outsider)

    clip = judged(scores={word: 0.7})
    [shown] = ours.until("clips", lambda data: data["results"] and data["results"][0]["score"])["results"]
    assert (shown["id"], shown["outcome"], shown["word_text"]) == (str(clip.id), "mimic", "안녕")
    cursor = ours.cursor
    assert ours.until("milestones")["results"][0]["kind"] == "first_word"
    pair(code=add_listener(member=owner.membership, name="Old phone", bird=None)[1])
    assert ours.until("listeners")["results"][0]["name"] == "Old phone"
    begin_upload(household=household, name="sunday", size=10)
    assert ours.until("recordings")["results"][0]["state"] == "uploading"
    ours.response.close()

    erase_clip(clip)
    missed = [str(judged().id) for _ in range(5)]
    monkeypatch.setattr(events, "MAX_PAGE", 2)
    again = follow(owner, **{"Last-Event-ID": cursor})
    pages = [again.until("clips") for _ in range(3)]
    assert [each["id"] for page in pages for each in page["results"]] == missed
    assert pages[0]["deleted"] == [str(clip.id)] and not pages[-1]["more"]

    AuthToken.objects.filter(user=outsider).delete()
    assert not [data for _name, data, _id in theirs.events if data.get("results") or data.get("deleted")]


def test_a_stream_ends_with_its_right_to_follow_and_tells_nothing_more(follow, owner, housemate, household, make_clip):
    def last_words(stream):
        told = [data for _name, data, _id in stream.events if data.get("results") or "code" in data]
        return [data.get("code", "more") for data in told]

    revoked = follow(owner)
    AuthToken.objects.filter(user=owner).delete()
    make_clip()
    assert last_words(revoked) == ["authentication_failed"]

    left = follow(housemate)
    remove_member(member=housemate.membership)
    make_clip()
    assert last_words(left) == ["no_household"]

    restored = follow(owner)
    forget_cursors()
    make_clip()
    assert last_words(restored) == ["bad_cursor"]

    erased = follow(owner)
    erase_household(household)
    assert last_words(erased) == ["no_household"]


def test_many_streams_share_one_thread_and_outlast_an_outage(follow, owner, make_clip, monkeypatch):
    def away(*_, **__):
        outages.append(1)
        raise OperationalError

    monkeypatch.setattr(watcher, "MAX_STREAMS", 30)
    token, outages, threads = issue_token(owner), [], threading.active_count()
    oldest, *streams = [follow(owner, token) for _ in range(31)]
    assert list(oldest.events)[-1][1] == {"code": "too_many_streams"}
    assert threading.active_count() <= threads + 9  # The requests' eight, and the watcher's.

    with monkeypatch.context() as patch:
        patch.setattr(watcher, "update", away)
        clip = make_clip()
        wait_for(lambda: len(outages) > 2)

    for stream in streams:
        assert stream.until("clips")["results"][0]["id"] == str(clip.id)
        stream.response.close()
    wait_for(lambda: not watcher._watchers)


def test_a_caller_that_cannot_stream_gets_what_there_is(api, make_clip):
    cursor = api.get("/api/v1/clips/changes/").json()["cursor"]
    clip = make_clip()

    name, data, cursor = next(parsed(api.get(PATH, {"seconds": 0, "cursor": cursor}).text.split("\n")))

    assert (name, data["results"][0]["id"]) == ("clips", str(clip.id))
    assert api.get("/api/v1/clips/changes/", {"cursor": cursor}).json()["results"] == []
    assert api.get(PATH, {"cursor": "nonsense"}).json()["code"] == "bad_cursor"
