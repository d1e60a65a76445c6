"""One port for both HTTPS and plain HTTP, so that an address typed without https:// gets an answer."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings

from buddybird.ops.tls.authority import SERVER_FILE

TLS_HANDSHAKE = b"\x16"

_arrivals: set[asyncio.Task[None]] = set()  # The event loop holds its tasks only weakly.


def with_own_tls(protocol: Callable[..., asyncio.Protocol]) -> Any:
    """For Uvicorn's `http`."""
    if not settings.OWN_TLS_FOLDER:
        return protocol
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(Path(settings.OWN_TLS_FOLDER, SERVER_FILE))
    return lambda **options: Doorway(partial(protocol, **options), context)


class Doorway(asyncio.Protocol):
    """Looks at a connection's first byte without taking it, and hands the connection on."""

    def __init__(self, protocol: Callable[[], asyncio.Protocol], context: ssl.SSLContext) -> None:
        self._protocol, self._context = protocol, context

    def connection_made(self, transport: Any) -> None:
        try:
            peer = transport.get_extra_info("socket").dup()
        finally:
            transport.abort()  # Before it reads anything. The copy keeps the connection open.
        arrival = asyncio.create_task(self._let_in(peer))
        _arrivals.add(arrival)
        arrival.add_done_callback(_arrivals.discard)

    async def _let_in(self, peer: socket.socket) -> None:
        with peer, suppress(OSError):  # It stayed silent, hung up, or does not trust us.
            context = self._context if await _first_byte(peer) == TLS_HANDSHAKE else None
            await asyncio.get_running_loop().connect_accepted_socket(self._protocol, peer.dup(), ssl=context)


async def _first_byte(peer: socket.socket) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(peer, readable.set)
    try:
        await asyncio.wait_for(readable.wait(), settings.IDLE_SECONDS)
    finally:
        loop.remove_reader(peer)
    return peer.recv(1, socket.MSG_PEEK)
