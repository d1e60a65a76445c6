"""The real web server, in a thread of the test, with peers that stall."""

import asyncio
import errno
import http.client
import json
import socket
import tempfile
import time
import tracemalloc
from contextlib import ExitStack, suppress
from itertools import count

import pytest
import requests
from django.core.management import CommandError
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.urls import path
from django.utils import translation
from django.views.decorators.csrf import csrf_exempt

from buddybird.api.limits import MAX_JSON_BYTES, MAX_UPLOAD_BYTES
from buddybird.ops.sockets import listen_at
from tests.servers import running_web_server, wait_for

pytestmark = pytest.mark.urls(__name__)
PEERS = 200
MEGABYTE = 2**20
open_streams = set()


@csrf_exempt
def echo(request, rest=""):
    headers = {name: value for name, value in request.META.items() if name.startswith("HTTP_X")}
    facts = {"size": len(request.read()), "path": rest, "query": request.GET.dict(), "cookies": request.COOKIES}
    response = JsonResponse(facts | headers)
    response.set_cookie("one", "1")
    response.set_cookie("two", "2")
    return response


def endless(request):
    def chunks():
        open_streams.add(request)
        try:
            while True:
                yield translation.get_language().encode() * 20_000
        finally:
            open_streams.remove(request)

    return StreamingHttpResponse(chunks())


def broken(request):
    def chunks():
        yield bytes(MEGABYTE)
        raise FileNotFoundError("Erased meanwhile.")

    return StreamingHttpResponse(chunks())


def events(request):
    async def chunks():
        open_streams.add(request)
        try:
            for number in count():
                yield f"data: {number}\n\n"
                await asyncio.sleep(float(request.GET["pause"]))
        finally:
            open_streams.remove(request)

    return StreamingHttpResponse(chunks(), content_type="text/event-stream")


urlpatterns = [
    path("echo/", echo),
    path("echo/<path:rest>", echo),
    path("large/", lambda request: HttpResponse(bytes(2 * MEGABYTE))),
    *(path(f"{view.__name__}/", view) for view in (endless, broken, events)),
]


class Web:
    def __init__(self, server, address, held):
        self.server, self.address = server, address
        self.url = "http://{}:{}".format(*self.address)
        self._held = held

    def peer(self, sent):
        peer = self._held.enter_context(socket.socket())
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        peer.settimeout(30)
        peer.connect(self.address)
        peer.sendall(sent)
        return peer

    def asking(self, address, method="GET", headers=""):
        return self.peer(f"{method} {address} HTTP/1.1\r\nHost: testserver\r\n{headers}\r\n".encode())

    def uploading(self, size, headers=""):
        return self.asking("/echo/", "POST", f"Content-Length: {size}\r\n{headers}")

    def call(self, method, address, **request):
        headers = {"Host": "testserver"} | request.pop("headers", {})
        return requests.request(method, self.url + address, headers=headers, timeout=30, **request)

    @property
    def connections(self):
        return len(self.server.server_state.connections)


def answer_to(peer):
    response = http.client.HTTPResponse(peer)
    response.begin()
    return response


@pytest.fixture
def web(db):
    with running_web_server() as (server, address), ExitStack() as held:
        yield Web(server, address, held)
    assert not open_streams


def test_a_request_reaches_django_as_it_was_sent(web):
    headers = "X-Twice: a\r\nX-Twice: b\r\nX_Twice: forged\r\nCookie: a=1\r\nCookie: b=2\r\n"

    response = answer_to(web.asking("/echo/%EC%95%88%EB%85%95?q=b%C3%A9b%C3%A9", headers=headers))

    assert json.load(response) == {
        "size": 0,
        "path": "안녕",
        "query": {"q": "bébé"},
        "cookies": {"a": "1", "b": "2"},
        "HTTP_X_TWICE": "a,b",
    }
    assert response.headers.get_all("Set-Cookie") == ["one=1; Path=/", "two=2; Path=/"]


@pytest.mark.parametrize("size", [1, MEGABYTE])
def test_a_body_need_not_state_its_length(web, size):
    assert web.call("POST", "/echo/", data=iter([bytes(size), b"end"])).json()["size"] == size + 3


def test_others_are_served_behind_stalled_uploads(web):
    stalled = [web.uploading(10) for _ in range(PEERS)]
    wait_for(lambda: web.connections == PEERS)

    assert web.call("GET", "/livez").status_code == 200
    assert web.call("POST", "/echo/", data=b"prompt").json()["size"] == 6
    stalled[0].sendall(bytes(10))
    assert json.load(answer_to(stalled[0]))["size"] == 10


def test_a_stalled_or_trickling_upload_times_out_and_a_slow_one_arrives(web, settings):
    settings.STALL_SECONDS = 1
    stalled, trickling, slow = web.uploading(MEGABYTE), web.uploading(MEGABYTE), web.uploading(30_000)
    stalled.sendall(bytes(MEGABYTE // 2))

    for _ in range(30):
        slow.sendall(bytes(1000))
        with suppress(ConnectionError):
            trickling.sendall(b"x")
        time.sleep(0.05)

    assert json.load(answer_to(slow))["size"] == 30_000
    for peer in (stalled, trickling):
        response = answer_to(peer)
        assert (response.status, json.load(response)["code"]) == (408, "too_slow")
    wait_for(lambda: web.connections == 1)


def test_an_upload_that_breaks_off_reaches_no_view(web, caplog):
    caplog.set_level("INFO", "buddybird.ops.traffic")
    peer = web.uploading(10)
    peer.sendall(b"half")
    peer.shutdown(socket.SHUT_WR)

    assert peer.recv(1) == b""
    assert not caplog.records


@pytest.mark.parametrize(("kind", "limit"), [("audio/wav", MAX_UPLOAD_BYTES), ("application/json", MAX_JSON_BYTES)])
def test_a_body_that_is_too_large_is_refused_before_it_is_sent(web, kind, limit):
    peer = web.uploading(limit + 1, f"Content-Type: {kind}\r\nExpect: 100-continue\r\n")

    assert peer.recv(12) == b"HTTP/1.1 413"


def test_on_a_full_disk_an_upload_is_put_off_and_audio_still_plays(web, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", full)

    response = web.call("POST", "/echo/", data=bytes(MEGABYTE))
    assert (response.status_code, response.json()["code"]) == (503, "unavailable")
    assert web.call("GET", "/large/").content == bytes(2 * MEGABYTE)


@pytest.mark.parametrize("address", ["/large/", "/endless/"])
def test_stalled_downloads_hold_no_thread_and_little_memory(web, address):
    tracemalloc.start()
    try:
        for _ in range(PEERS):
            assert web.asking(address).recv(12) == b"HTTP/1.1 200"
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert web.call("GET", "/livez").status_code == 200
    assert held < PEERS * MEGABYTE / 2


def test_a_peer_that_asks_nothing_or_takes_nothing_is_cut_off(web, settings):
    settings.IDLE_SECONDS = 1
    web.peer(b"")
    web.peer(b"GET /livez HTTP/1.1\r\nHost: tes")
    for address in ("/livez", "/large/", "/endless/"):
        assert web.asking(address).recv(12) == b"HTTP/1.1 200"

    wait_for(lambda: not web.connections and not open_streams, seconds=20)


def test_a_slow_download_arrives_whole(web, settings):
    settings.IDLE_SECONDS = 1
    response, size = answer_to(web.asking("/large/")), 0

    while block := response.read(2**16):
        size += len(block)
        time.sleep(0.05)

    assert size == 2 * MEGABYTE


def test_a_stream_keeps_its_language_from_thread_to_thread(web):
    streams = {
        name: answer_to(web.asking("/endless/", headers=f"Accept-Language: {name}\r\n")) for name in ("en", "ko")
    }

    for _ in range(5):
        for language, response in streams.items():
            assert response.read(MEGABYTE) == language.encode() * (MEGABYTE // 2)
    for response in streams.values():
        response.close()


def test_a_stream_that_fails_is_visibly_broken(web):
    with pytest.raises(requests.exceptions.ChunkedEncodingError):
        web.call("GET", "/broken/")


def test_live_pages_hold_no_thread_and_end_with_their_peer(web):
    pages = [web.asking("/events/?pause=600") for _ in range(PEERS)]
    for page in pages:
        with answer_to(page) as response:
            assert response.readline() == b"data: 0\n"

    assert web.call("GET", "/livez").status_code == 200
    assert len(open_streams) == PEERS
    for page in pages:
        page.close()
    wait_for(lambda: not open_streams)


def test_a_quiet_live_page_stays_open(web, settings):
    settings.IDLE_SECONDS = 0.5

    with answer_to(web.asking("/events/?pause=1")) as response:
        assert response.read(18) == b"data: 0\n\ndata: 1\n\n"


def test_stopping_ends_live_pages_without_an_error(web, caplog):
    web.server.config.timeout_graceful_shutdown = 600
    response = answer_to(web.asking("/events/?pause=600"))
    assert response.read(9) == b"data: 0\n\n"

    web.server.should_exit = True

    assert response.read() == b""  # A stream that was cut off would raise.
    wait_for(lambda: not open_streams)
    assert not caplog.records


def test_an_address_is_a_port_or_a_file():
    with tempfile.TemporaryDirectory() as folder:
        for _ in ("first start", "restart"):
            with listen_at(f"unix:{folder}/web") as listener:
                assert listener.getsockname() == f"{folder}/web"
    with pytest.raises(CommandError, match="HOST:PORT"):
        listen_at("8000")
