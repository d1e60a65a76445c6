"""Phones that lose their signal halfway through an upload."""

import http.client
import selectors
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from buddybird.ops.drill.servers import HOST, DrillError

UPLOAD_BYTES = 100_000


@contextmanager
def stalled_uploads(port: int, count: int) -> Iterator[list[http.client.HTTPConnection]]:
    headers = {"Content-Type": "multipart/form-data; boundary=stalled", "Content-Length": str(UPLOAD_BYTES)}
    with ExitStack() as held:
        phones = [held.enter_context(closing(http.client.HTTPConnection(HOST, port, timeout=60))) for _ in range(count)]
        for phone in phones:
            phone.request("POST", "/api/v1/clips/", bytes(UPLOAD_BYTES // 2), headers)
        yield phones


def answered(phones: list[http.client.HTTPConnection]) -> int:
    with selectors.DefaultSelector() as selector:
        for phone in phones:
            selector.register(phone.sock, selectors.EVENT_READ)
        return len(selector.select(timeout=0))


def statuses(phones: list[http.client.HTTPConnection]) -> set[int]:
    """Waits for each one's answer."""
    try:
        return {phone.getresponse().status for phone in phones}
    except OSError as error:
        raise DrillError(f"A stalled upload got no answer: {error}") from error
