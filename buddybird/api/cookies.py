"""The owners' pages keep their token in a cookie, where scripts cannot read it and players and downloads send it."""

from datetime import timedelta

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from rest_framework.permissions import SAFE_METHODS

TOKEN_COOKIE = "buddybird_token"
COOKIE_LIFETIME = timedelta(days=400)  # The most that browsers allow. The token has its own expiry.


def from_our_pages(request: HttpRequest) -> bool:
    """Another site can make a browser send our cookie, but not with a header of its choosing."""
    return request.headers.get("X-Requested-With") == "BuddyBird"


def token_in_cookie(request: HttpRequest) -> bytes:
    """Empty if there is none, or if the request is a write that another site may have forged."""
    trusted = request.method in SAFE_METHODS or from_our_pages(request)
    return request.COOKIES.get(TOKEN_COOKIE, "").encode() if trusted else b""


def keep_token(request: HttpRequest, response: HttpResponseBase, token: str) -> None:
    response.set_cookie(TOKEN_COOKIE, token, COOKIE_LIFETIME, secure=request.is_secure(), httponly=True, samesite="Lax")
