"""A request, taken in whole before any thread is spent on it."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, MutableMapping
from typing import IO, Any
from urllib.parse import unquote_to_bytes
from wsgiref.types import WSGIEnvironment

from django.conf import settings

from buddybird.api.limits import BODY_FAULT, largest_body

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Any]]

SLOWEST_BYTES_A_SECOND = 500


class PeerGone(Exception):
    pass


async def read_request(scope: Scope, receive: Receive, body: IO[bytes]) -> WSGIEnvironment:
    """A body that is too large, too slow or cannot be kept is left unread, for `api.limits` to refuse."""
    environ: WSGIEnvironment = _environ(scope) | {"wsgi.input": body}
    limit = largest_body(environ.get("CONTENT_TYPE", ""))
    if int(environ.get("CONTENT_LENGTH", 0)) <= limit:
        try:
            await _read_body(receive, body, limit)
            environ["CONTENT_LENGTH"] = str(body.tell())  # A phone that streams an upload states none.
            body.seek(0)
        except OSError as error:  # A TimeoutError is one.
            environ[BODY_FAULT] = error
    return environ


async def _read_body(receive: Receive, body: IO[bytes], limit: int) -> None:
    """Each byte buys a little time, so a trickle runs out of it as a stall does."""
    now = asyncio.get_running_loop().time
    deadline, more = now() + settings.STALL_SECONDS, True
    while more and body.tell() <= limit:
        async with asyncio.timeout_at(deadline):
            message = await receive()
        if message["type"] == "http.disconnect":
            raise PeerGone
        body.write(message["body"])
        more = message["more_body"]
        deadline = min(deadline + len(message["body"]) / SLOWEST_BYTES_A_SECOND, now() + settings.STALL_SECONDS)


def _environ(scope: Scope) -> WSGIEnvironment:
    host, port = scope["server"] or ("", None)
    environ: WSGIEnvironment = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": host,
        "SERVER_PORT": str(port or 80),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for raw_name, raw_value in scope["headers"]:
        if b"_" in raw_name:  # X_Forwarded_For would pass for the proxy's X-Forwarded-For.
            continue
        name, value = raw_name.decode("latin-1").upper().replace("-", "_"), raw_value.decode("latin-1")
        key = name if name in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{name}"
        separator = "; " if name == "COOKIE" else ","
        environ[key] = environ[key] + separator + value if key in environ else value
    return environ
