"""What a load balancer, an orchestrator or Prometheus asks."""

import time
from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.core.files.storage import storages
from django.db import DatabaseError, InterfaceError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare

from buddybird.common.outages import StorageOutage, using_storage
from buddybird.pipeline.models import Heartbeat

View = Callable[[HttpRequest], HttpResponse]
PROOF_SECONDS = 5  # Anyone may call a probe, so its writes are rationed.


def livez(request: HttpRequest) -> HttpResponse:
    """200 while the process answers. It asks nothing else, since a restart would cure no outage."""
    return _answer("ok")


def readyz(request: HttpRequest) -> HttpResponse:
    """200 when uploads can be taken, which needs neither the broker nor a worker."""
    return _answer(_status(needs_worker=False))


def healthz(request: HttpRequest) -> HttpResponse:
    """200 when clips can be judged. A worker's heartbeat proves the broker and the models at once."""
    return _answer(_status(needs_worker=True))


def metrics(request: HttpRequest) -> HttpResponse:
    from buddybird.ops.metrics import exposition

    if not settings.METRICS_TOKEN:
        return JsonResponse({"status": "Set BUDDYBIRD_METRICS_TOKEN to turn metrics on."}, status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return JsonResponse({"status": "wrong_token"}, status=401, headers={"WWW-Authenticate": "Bearer"})
    return exposition()


PROBES: dict[str, View] = {f"/{view.__name__}": view for view in (livez, readyz, healthz, metrics)}


def answer_probes(get_response: View) -> View:
    """The first middleware: a probe calls by IP address over plain HTTP, which the later ones would refuse."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if not (probe := PROBES.get(request.path_info.removesuffix("/"))):
            return get_response(request)
        response = probe(request)
        add_never_cache_headers(response)
        return response

    return middleware


def _status(needs_worker: bool) -> str:
    try:
        worker_alive = bool(Heartbeat.alive())
        prove_writable(int(time.monotonic() // PROOF_SECONDS))
    except (DatabaseError, InterfaceError):  # A database that has not been migrated counts too.
        return "no_database"
    except (StorageOutage, FileNotFoundError):
        return "no_storage"
    return "no_worker" if needs_worker and not worker_alive else "ok"


@lru_cache(maxsize=1)
def prove_writable(period: int) -> None:
    """A full disk can still be read. A success holds for that period, and a failure is not remembered."""
    with using_storage():
        storages["default"].probe()  # type: ignore[attr-defined]
    with transaction.atomic():
        Heartbeat.objects.create(worker="readiness-probe", seen_at=timezone.now()).delete()


def _answer(status: str) -> JsonResponse:
    return JsonResponse({"status": status}, status=200 if status == "ok" else 503)
