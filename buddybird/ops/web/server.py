"""Uvicorn, with the time limits that it lacks: for a request's head, and for a peer that does not read."""

import asyncio
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

import uvicorn
from django.conf import settings
from uvicorn.protocols.http.h11_impl import H11Protocol

from buddybird.ops.tls.doorway import with_own_tls
from buddybird.ops.web.bridge import Bridge
from buddybird.ops.web.incoming import Receive, Scope
from buddybird.ops.web.outgoing import BLOCK_BYTES, Send

TCP_NOTSENT_LOWAT = 0x201 if sys.platform == "darwin" else 25  # Some builds of Python, such as conda's, lack the name.


class Connection(H11Protocol):
    """Cut off once it has gone IDLE_SECONDS without a whole request head, or without taking what we send."""

    def __init__(self, *, app_state: dict[str, Any], **options: Any) -> None:
        super().__init__(app_state=app_state | {"connection": self}, **options)
        self._peer: asyncio.Transport | None = None
        self._cut_off: asyncio.TimerHandle | None = None
        self._requests = 0
        self._blocked = False
        self.stopping = asyncio.Event()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        peer = transport.get_extra_info("socket")
        if peer.family != socket.AF_UNIX:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Or the kernel queues megabytes, and a slow reader's progress shows too late to save it.
            peer.setsockopt(socket.IPPROTO_TCP, TCP_NOTSENT_LOWAT, BLOCK_BYTES)
        self._peer = transport
        self._restart_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._peer = None
        self._restart_timer()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._blocked = True
        self._restart_timer()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._blocked = False
        self._restart_timer()

    def shutdown(self) -> None:
        """A live page ends now. A slow peer is cut off, which ends it cleanly before Uvicorn would cancel it."""
        super().shutdown()
        self.stopping.set()
        if self._peer:
            asyncio.get_running_loop().call_later((self.config.timeout_graceful_shutdown or 1) - 1, self._peer.abort)

    @contextmanager
    def answering(self) -> Iterator[None]:
        self._requests += 1
        self._restart_timer()
        try:
            yield
        finally:
            self._requests -= 1
            self._restart_timer()

    def _restart_timer(self) -> None:
        if self._cut_off:
            self._cut_off.cancel()
        if self._peer and (self._blocked or not self._requests):
            # Not close(), which waits for the peer to take what is still buffered.
            self._cut_off = asyncio.get_running_loop().call_later(settings.IDLE_SECONDS, self._peer.abort)


def web_server(application: WSGIApplication, *, stop_seconds: int) -> uvicorn.Server:
    bridge = Bridge(application)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        connection = scope["state"]["connection"]
        with connection.answering():
            await bridge.answer(scope, receive, send, connection.stopping)

    config = uvicorn.Config(
        answer,
        http=with_own_tls(Connection),
        loop="asyncio",
        ws="none",
        lifespan="off",
        proxy_headers=False,  # The settings say which proxies to believe.
        server_header=False,
        log_config=None,
        log_level="warning",
        access_log=False,
        timeout_keep_alive=settings.IDLE_SECONDS,
        timeout_graceful_shutdown=stop_seconds + 1,
    )
    return uvicorn.Server(config)
