"""Audio as an HTTP response. Callers check who is asking."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from buddybird.common.outages import read_stored
from buddybird.households.models import Recording

_ONE_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


def play(request: HttpRequest, recording: Recording) -> HttpResponse:
    try:
        return ranged_response(request, read_stored(recording.audio), recording.media_type)
    except FileNotFoundError:
        raise Http404(_("This audio is no longer kept.")) from None


def ranged_response(request: HttpRequest, content: bytes, media_type: str) -> HttpResponse:
    """Safari plays nothing from a server that ignores Range, as Django's FileResponse does."""
    size = len(content)
    headers = {"Accept-Ranges": "bytes", "Cache-Control": "private, no-store"}
    wanted = _wanted_bytes(request.headers.get("Range", ""), size)
    if wanted is None:
        return HttpResponse(content, content_type=media_type, headers=headers)
    if not wanted:
        return HttpResponse(status=416, headers=headers | {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {wanted.start}-{wanted.stop - 1}/{size}"
    return HttpResponse(content[wanted.start : wanted.stop], status=206, content_type=media_type, headers=headers)


def _wanted_bytes(header: str, size: int) -> range | None:
    """None for all of it, which HTTP allows when a Range is malformed or has several parts."""
    match = _ONE_RANGE.fullmatch(header)
    if not match or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return range(max(0, size - int(last)), size)
    if last and int(last) < int(first):
        return None
    return range(int(first), min(size, int(last) + 1) if last else size)
