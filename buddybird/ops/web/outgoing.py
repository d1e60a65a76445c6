"""Bytes on their way to a peer, who may take minutes over them."""

import io
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from typing import IO, Any

Send = Callable[[Any], Awaitable[None]]

BLOCK_BYTES = 1 << 16
IN_MEMORY_BYTES = 1 << 18  # Of each body that is coming or going.


def set_aside(content: bytes) -> IO[bytes]:
    """On disk if it is large, so that slow readers cannot fill the memory."""
    if len(content) > IN_MEMORY_BYTES:
        with suppress(OSError), ExitStack() as unfinished:  # A full disk must not stop an owner from listening.
            file = unfinished.enter_context(tempfile.TemporaryFile())
            file.write(content)
            file.seek(0)
            unfinished.pop_all()
            return file
    return io.BytesIO(content)


def next_part(chunks: Iterator[bytes]) -> IO[bytes] | None:
    """A block's worth of a stream, or None at its end."""
    part = bytearray()
    while len(part) < BLOCK_BYTES and (chunk := next(chunks, None)) is not None:
        part += chunk
    return set_aside(bytes(part)) if part else None


async def send_part(part: IO[bytes], send: Send) -> None:
    with part:
        while block := part.read(BLOCK_BYTES):
            await send({"type": "http.response.body", "body": block, "more_body": True})
