"""The product's own web server, in a thread of the test. Django's `live_server` cannot stream events."""

import threading
import time
from contextlib import contextmanager

import pytest


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(0.02)
    return value


@contextmanager
def running_web_server():
    """Gives Uvicorn's server, and its host and port."""
    from buddybird.ops.sockets import listen_at
    from buddybird.ops.web.server import web_server
    from buddybird.wsgi import application

    server = web_server(application, stop_seconds=1)
    with listen_at("127.0.0.1:0") as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield server, listener.getsockname()
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def web_url(transactional_db):
    """Its requests have all ended before the tables are emptied."""
    with running_web_server() as (_, (host, port)):
        yield f"http://{host}:{port}"
