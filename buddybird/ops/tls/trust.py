"""What plain HTTP may still do where we speak HTTPS ourselves: fetch the certificate, and call from this machine."""

import textwrap
from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils import translation
from django.utils.translation import gettext as _

from buddybird.api.errors import error_response
from buddybird.app.pages import render_page
from buddybird.common.addresses import CERTIFICATE_PATH, is_loopback
from buddybird.ops.tls.authority import ROOT_FILE

View = Callable[[HttpRequest], HttpResponse]

TRUST_PAGE = "/trust/"


def in_pairs(fingerprint: str) -> str:
    """As a phone shows it."""
    return " ".join(textwrap.wrap(fingerprint.upper(), 2))


def trust_page(request: HttpRequest) -> HttpResponse:
    context = {"url": settings.OWN_HTTPS_URL, "file": CERTIFICATE_PATH, "pairs": in_pairs(settings.OWN_CA_FINGERPRINT)}
    with translation.override(translation.get_language_from_request(request)):
        return render_page(request, "ops/trust.html", context)


def certificate(request: HttpRequest) -> HttpResponse:
    # With this type, and not as an attachment, Safari offers to install it.
    content = Path(settings.OWN_TLS_FOLDER, ROOT_FILE).read_bytes()
    return HttpResponse(content, content_type="application/x-x509-ca-cert")


def insist_on_https(get_response: View) -> View:
    """A middleware. Put it above any that sets a cookie, and below the one that serves static files."""
    if not settings.OWN_TLS_FOLDER:
        raise MiddlewareNotUsed
    views: dict[str, View] = {TRUST_PAGE: trust_page, TRUST_PAGE.rstrip("/"): trust_page, CERTIFICATE_PATH: certificate}

    def middleware(request: HttpRequest) -> HttpResponse:
        if view := views.get(request.path_info):
            return view(request)
        if not (request.is_secure() or is_loopback(request.META["REMOTE_ADDR"])):
            return _to_https(request)
        response = get_response(request)
        for cookie in response.cookies.values() if request.is_secure() else ():
            cookie["secure"] = True
        return response

    return middleware


def _to_https(request: HttpRequest) -> HttpResponse:
    if request.method in ("GET", "HEAD") and not request.path.startswith("/api/v1/"):
        return HttpResponseRedirect(settings.OWN_HTTPS_URL + request.get_full_path())
    # Redirected, a program would go on sending its secrets in the clear first. A 4xx would make it drop its clip.
    message = _("This server takes requests from other machines only at %s.") % settings.OWN_HTTPS_URL
    return error_response(503, "https_required", message)
