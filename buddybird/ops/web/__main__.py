"""One web process, on a socket that its parent opened: `python -m buddybird.ops.web DESCRIPTOR STOP_SECONDS`.

It never forks: macOS kills a forked child that loads PyAV.
"""

import gc
import logging
import resource
import socket
import sys

from buddybird.wsgi import application

OPEN_FILES = 10_240  # Each peer takes one or two, and macOS starts a process with 256. It allows no more than this.


def warm_up() -> None:
    """Import the views and reach the broker and the store now, and not during the first owner's upload."""
    from django.core.files.storage import storages
    from django.db import connection
    from django.urls import reverse

    from buddybird.common.outages import OUTAGES, using_storage
    from buddybird.pipeline.queue import wake_workers

    reverse("home")
    try:
        with using_storage():
            storages["default"].probe()  # type: ignore[attr-defined]
        wake_workers()
    except (*OUTAGES, FileNotFoundError) as error:
        logging.getLogger("buddybird.ops.web").warning("The web server starts during an outage: %s", error)
    connection.close()
    gc.freeze()  # A full collection would walk all that was imported, and hold up every request meanwhile.


def main(descriptor: int, stop_seconds: int) -> None:
    from buddybird.ops.web.server import web_server

    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, ceiling)), ceiling))
    server = web_server(application, stop_seconds=stop_seconds)
    warm_up()
    server.run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
