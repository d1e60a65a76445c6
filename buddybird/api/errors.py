"""Every error is {"code", "message"}, with "fields" when the request's fields are at fault."""

import logging
from typing import Any

from django.core.exceptions import DisallowedHost, SuspiciousOperation, ValidationError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.views import defaults
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.views import exception_handler

from buddybird.audio.decode import AudioError
from buddybird.common.outages import OUTAGES
from buddybird.common.refusal import Refusal
from buddybird.households.audio_messages import audio_message

logger = logging.getLogger(__name__)

# Any other code of a Refusal or an AudioError is a 400.
_CODES_BY_STATUS = {
    403: "no_household owner_only wrong_password",
    404: "not_found",
    409: "already_member audio_expired email_taken has_household last_owner not_judged storage_full word_exists "
    "already_uploaded no_listener nothing_to_play quiet_hours",
    413: "too_large",
    502: "mail_refused",
    503: "nothing_live",
}
STATUS_BY_CODE = {code: status for status, codes in _CODES_BY_STATUS.items() for code in codes.split()}


def error_response(status: int, code: str, message: str) -> JsonResponse:
    return JsonResponse({"code": code, "message": message}, status=status, json_dumps_params={"ensure_ascii": False})


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal | AudioError):
        message = audio_message(error) if isinstance(error, AudioError) else str(error)
        return Response({"code": error.code, "message": message}, STATUS_BY_CODE.get(error.code, 400))
    if isinstance(error, (*OUTAGES, OSError)):  # An OSError here is a full disk, a broken upload or a mail server.
        logger.error("A request met an outage: %r", error)
        message = _("The service cannot do this just now. Try again shortly.")
        return Response({"code": "unavailable", "message": message}, 503, headers={"Retry-After": "5"})
    if isinstance(error, RecursionError):
        error = exceptions.ParseError(_("The JSON is nested too deeply."))
    elif isinstance(error, ValidationError):
        error = exceptions.ValidationError(as_serializer_error(error))
    elif isinstance(error, Http404):
        error = exceptions.NotFound()
    elif isinstance(error, SuspiciousOperation):
        error = exceptions.ParseError(_("The request has too many fields or files, or a field that is too long."))

    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.APIException):
        response.data = _describe(error)
    return response


def _describe(error: exceptions.APIException) -> dict[str, Any]:
    details: Any = error.get_full_details()
    if not isinstance(error, exceptions.ValidationError):
        return {"code": details["code"], "message": details["message"]}
    by_field = details if isinstance(details, dict) else {"non_field_errors": details}
    fields = {name: _flatten(problems) for name, problems in by_field.items()}
    sentences = [
        problem["message"] if name == "non_field_errors" else f"{name}: {problem['message']}"
        for name, problems in fields.items()
        for problem in problems
    ]
    return {"code": "invalid", "message": " ".join(sentences), "fields": fields}


def _flatten(problems: Any) -> list[dict[str, str]]:
    if isinstance(problems, dict) and isinstance(problems.get("message"), str):
        return [problems]
    nested = problems.values() if isinstance(problems, dict) else problems
    return [problem for inner in nested for problem in _flatten(inner)]


# Django's own handlers, for errors outside any API view.


def _wants_json(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        message = _("This server does not answer to that host name. Add it to BUDDYBIRD_ALLOWED_HOSTS.")
        # The operator's fault, which a phone must not take for a refusal of its clip.
        return error_response(503 if _wants_json(request) else 400, "unknown_host", message)
    if not _wants_json(request):
        return defaults.bad_request(request, exception)
    return error_response(400, "parse_error", _("The request is malformed."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not _wants_json(request):
        return defaults.page_not_found(request, exception)
    return error_response(404, "not_found", _("Not found."))


def server_error(request: HttpRequest) -> HttpResponse:
    if not _wants_json(request):
        return defaults.server_error(request)
    return error_response(500, "server_error", _("The server failed. Try again later."))
