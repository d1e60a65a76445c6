"""Gunicorn's settings. `buddybird run web` gives it more processes, and longer to stop."""

import gc
import logging
from typing import Any

worker_class = "gthread"
workers = 1
threads = 8
graceful_timeout = 3
loglevel = "warning"
control_socket_disable = True  # It would be written outside BUDDYBIRD_HOME.


def post_worker_init(worker: Any) -> None:
    """Import the views and reach the broker and the store now, and not during the first owner's upload."""
    from django.core.files.storage import default_storage
    from django.db import connection
    from django.urls import reverse

    from buddybird.outages import OUTAGES, using_storage
    from buddybird.pipeline.queue import wake_workers

    reverse("home")
    try:
        with using_storage():
            default_storage.exists("readiness-probe")
        wake_workers()
    except OUTAGES as error:  # Gunicorn gives up altogether when a worker fails to start.
        logging.getLogger(__name__).warning("The web server starts during an outage: %s", error)
    connection.close()
    gc.freeze()  # A full collection would walk all that was imported, and hold up every request meanwhile.
