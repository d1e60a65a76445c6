"""Django behind an event loop: a thread gets a request that has arrived whole, and never waits for the peer.

Django's own ASGI handler reads a body of any size, opens a database connection for each request, and gathers
a synchronous stream whole.

A synchronous stream, such as an export, is drawn a part at a time by whichever thread is free, so it must hold
no cursor, transaction or lock across a `yield`. An asynchronous one, such as server-sent events, takes no thread.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from operator import call
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse

from buddybird.ops.web.incoming import PeerGone, Receive, Scope, read_request
from buddybird.ops.web.outgoing import IN_MEMORY_BYTES, Send, next_part, send_part, set_aside

THREADS = 8  # Each keeps a database connection.

InThread = Callable[..., Awaitable[Any]]


@dataclass(frozen=True)
class HttpAnswer:
    status: int
    headers: list[tuple[bytes, bytes]]
    content: IO[bytes]
    stream: StreamingHttpResponse | None


class Bridge:
    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        # Asgiref carries the request's language and time zone from one thread to the next.
        self._in_thread: InThread = sync_to_async(call, thread_sensitive=False, executor=ThreadPoolExecutor(THREADS))

    async def answer(self, scope: Scope, receive: Receive, send: Send, stopping: asyncio.Event) -> None:
        body = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115 (closing it may fail)
        try:
            answer = await self._in_thread(self._call_django, await read_request(scope, receive, body))
        except PeerGone:
            return
        finally:
            with suppress(OSError):  # On a full disk, it tries once more to write what it could not.
                body.close()
        try:
            await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
            await send_part(answer.content, send)
            if answer.stream is not None and scope["method"] != "HEAD":
                await _send_stream(answer.stream, receive, send, self._in_thread, stopping)
            # A stream that raises never gets this ending, so the peer sees that it broke off.
            await send({"type": "http.response.body"})
        finally:
            if answer.stream is not None:
                await self._in_thread(answer.stream.close)

    def _call_django(self, environ: WSGIEnvironment) -> HttpAnswer:
        lines: list[tuple[str, str]] = []
        response: Any = self._application(environ, lambda _, headers: lines.extend(headers))  # type: ignore[arg-type]
        headers = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in lines]
        if response.streaming:
            return HttpAnswer(response.status_code, headers, io.BytesIO(), response)
        response.close()
        return HttpAnswer(response.status_code, headers, set_aside(response.content), None)


async def _send_stream(
    stream: StreamingHttpResponse, receive: Receive, send: Send, in_thread: InThread, stopping: asyncio.Event
) -> None:
    gone, stopped = asyncio.create_task(_until_gone(receive)), asyncio.create_task(stopping.wait())
    try:
        if stream.is_async:
            sending = asyncio.create_task(_send_events(stream, send))
            gone.add_done_callback(lambda _: sending.cancel())
            stopped.add_done_callback(lambda _: sending.cancel())  # Events never end by themselves.
            await asyncio.wait([sending])
            if not sending.cancelled():
                sending.result()
        else:
            chunks = iter(stream)
            while not gone.done() and (part := await in_thread(next_part, chunks)):
                await send_part(part, send)
    finally:
        gone.cancel()
        stopped.cancel()


async def _send_events(stream: StreamingHttpResponse, send: Send) -> None:
    async for chunk in stream:
        await send_part(io.BytesIO(chunk), send)


async def _until_gone(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
