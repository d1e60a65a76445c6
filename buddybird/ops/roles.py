"""Each process of an installation, as what would follow `python -m`."""

import socket
import zlib

from django.conf import settings

QUEUES = ("clips", "evaluation")
CELERY = ("celery", "--quiet", "--app", "buddybird.celery")
# The caller has run the checks. Celery's warning to root recommends an option that our commands do not have.
CELERY_ENV = {"CELERY_SKIP_CHECKS": "1", "PYTHONWARNINGS": "ignore:You're running the worker with superuser"}
CLOCK = (*CELERY, "beat")
WEB = "buddybird.ops.web"
ROOM_FOR_TWO_BYTES = 3.5e9


def clip_workers() -> int:
    """For `serve`. Two is plenty for a home, and each holds the models in memory."""
    from joblib import cpu_count  # It heeds a container's limit. `web.group` imports this module, and must stay small.
    from psutil import virtual_memory

    return settings.CLIP_WORKERS or min(cpu_count(), 2 if virtual_memory().total > ROOM_FOR_TWO_BYTES else 1)


def worker_name(queue: str, name: str = "") -> str:
    """The same at each start, so that a new worker can requeue what its namesake was judging."""
    node = f"{socket.gethostname()}.{zlib.crc32(bytes(settings.HOME_DIR)):x}"
    return f"{queue}@{node}.{name}".removesuffix(".")


def worker(queue: str, name: str = "") -> list[str]:
    return [
        *(*CELERY, "worker", "--pool", "solo", "--concurrency", "1"),
        *("--queues", queue, "--hostname", worker_name(queue, name)),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def web(descriptor: int, stop_seconds: int = 3) -> list[str]:
    return [WEB, str(descriptor), str(stop_seconds)]


def web_group(descriptor: int, processes: int) -> list[str]:
    return [f"{WEB}.group", str(descriptor), str(processes)]
