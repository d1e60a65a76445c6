"""Refusing a request whose body the web server did not take in: too large, too slow, or with nowhere to go."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from buddybird.api.errors import error_response
from buddybird.audio.decode import MAX_BYTES

logger = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = MAX_BYTES + 100_000  # The form around the file takes a little more.
MAX_JSON_BYTES = 1_000_000
BODY_FAULT = "buddybird.body_fault"  # In META: the OSError that ended the reading.


def largest_body(content_type: str) -> int:
    return MAX_JSON_BYTES if content_type.partition(";")[0].strip().lower() == "application/json" else MAX_UPLOAD_BYTES


def refuse_unread_requests(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        limit = largest_body(request.content_type or "")
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limit:
            message = _("The request is too large: the limit is %d MB.") % (limit // 10**6)
            return error_response(413, "too_large", message)
        if fault := request.META.get(BODY_FAULT):
            return _refusal_for(fault)
        return get_response(request)

    return middleware


def _refusal_for(fault: OSError) -> HttpResponse:
    if isinstance(fault, TimeoutError):
        response = error_response(408, "too_slow", _("The request stopped arriving. Send it again."))
        response["Connection"] = "close"
    else:
        logger.error("A request's body could not be kept: %r", fault)
        response = error_response(503, "unavailable", _("The service cannot do this just now. Try again shortly."))
        response["Retry-After"] = "5"
    return response
