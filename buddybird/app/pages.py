"""What every page shares: who is asking, the policy that it is sent with, and the frame around it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe
from rest_framework.exceptions import AuthenticationFailed, Throttled

from buddybird.api.access import BearerAuthentication
from buddybird.api.cookies import token_in_cookie
from buddybird.common.outages import OUTAGES

View = Callable[..., HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def render_page(
    request: HttpRequest, template: str, context: dict[str, Any] | None = None, status: int = 200
) -> HttpResponse:
    response = render(request, template, context, status=status)
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response["Cache-Control"] = "private, no-store"
    return response


def public_page(view: View) -> View:
    """`request.user` is whoever the token's cookie names. A staff session opens none of these pages."""

    @require_safe
    @wraps(view)
    def page(request: HttpRequest, **arguments: Any) -> HttpResponse:
        request.user = AnonymousUser()
        try:
            if token := token_in_cookie(request):
                with suppress(AuthenticationFailed):
                    request.user, request.auth = BearerAuthentication().authenticate_credentials(token)  # type: ignore[attr-defined]
            return view(request, **arguments)
        except (*OUTAGES, Throttled) as error:
            return render_page(request, "app/unavailable.html", status=429 if isinstance(error, Throttled) else 503)

    return page


def account_page(view: View) -> View:
    @public_page
    @wraps(view)
    def page(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if request.user.is_authenticated:
            return view(request, **arguments)
        return redirect(f"{reverse('app:log-in')}?{urlencode({'next': request.get_full_path()})}")

    return page


def with_household(view: View, request: HttpRequest, **arguments: Any) -> HttpResponse:
    """Also gives the view the account's household, and shows times in its zone."""
    if not (member := getattr(request.user, "membership", None)):
        return redirect("app:start")
    with timezone.override(member.household.time_zone):
        return view(request, member.household, **arguments)


def member_page(view: View) -> View:
    return account_page(wraps(view)(partial(with_household, view)))
