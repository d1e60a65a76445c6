"""Short-lived signed links to audio, for players that cannot send a token.

They point at this server and never at the store, so the bucket stays private and a link ends at once with the
recording, or with the membership of whoever asked for it.
"""

from datetime import timedelta
from uuid import UUID

from django.apps import apps
from django.core import signing
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from buddybird.common.outages import OUTAGES
from buddybird.households.models import Membership, Recording
from buddybird.households.playback import play

LINK_LIFETIME = timedelta(minutes=10)
SALT = "a member's audio link"


def signed_link(request: HttpRequest, recording: Recording) -> str | None:
    """Whoever holds it can listen, so give it only to someone who may. None once the audio has expired."""
    if not recording.audio:
        return None
    # In the query, which is never logged.
    member = request.user.membership  # type: ignore[union-attr]
    key = signing.TimestampSigner(salt=SALT).sign(f"{recording._meta.label_lower}:{recording.id.hex}:{member.pk}")
    return request.build_absolute_uri(f"{reverse('signed-audio')}?key={key}")


@require_safe
def signed_audio(request: HttpRequest) -> HttpResponse:
    try:
        key = signing.TimestampSigner(salt=SALT).unsign(request.GET.get("key", ""), LINK_LIFETIME)
        model, pk, member = key.split(":")
        get_object_or_404(Membership, pk=member)
        return play(request, get_object_or_404(apps.get_model(model), pk=UUID(pk)))
    except signing.BadSignature:
        message = _("This link has expired or is not valid. Ask for a new one.")
        return JsonResponse({"code": "bad_link", "message": message}, status=403)
    except OUTAGES:
        return HttpResponse(status=503, headers={"Retry-After": "5"})
