"""Times and logs each request. It is named by its view, never by its address, which may hold a secret."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from prometheus_client import Histogram

logger = logging.getLogger(__name__)

KNOWN_METHODS = {"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}
REQUEST_SECONDS = Histogram(
    "buddybird_request_seconds",
    "The time taken to answer a request.",
    ["view", "method", "status"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10),
    registry=None,
)


def observe_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - began
        # Each label comes from a short list: callers must not be able to invent series.
        view = request.resolver_match.view_name if request.resolver_match else "none"
        method = request.method if request.method in KNOWN_METHODS else "other"
        REQUEST_SECONDS.labels(view, method, response.status_code).observe(seconds)
        facts = {"view": view, "method": method, "status": response.status_code, "seconds": round(seconds, 4)}
        logger.info("%s %s %d", method, view, response.status_code, extra={"facts": facts})
        return response

    return middleware
