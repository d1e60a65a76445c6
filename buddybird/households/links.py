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
from buddybird.households.models import Maybe, Membership, Mimic, Recording
from buddybird.households.moments import draw_moment, find_utterance, play_moment
from buddybird.households.playback import play

LINK_LIFETIME = timedelta(minutes=10)
SALT = "a member's audio link"
SOUND, DOWNLOAD, PICTURE = "sound", "download", "picture"


def signed_link(request: HttpRequest, recording: Recording) -> str | None:
    """Whoever holds it can listen, so give it only to someone who may. None once the audio has expired."""
    return _link(request, recording._meta.label_lower, recording.id) if recording.audio else None


def moment_link(request: HttpRequest, utterance: Mimic | Maybe, form: str) -> str:
    """`form` is SOUND, DOWNLOAD or PICTURE."""
    return _link(request, form, utterance.uid)


def _link(request: HttpRequest, kind: str, pk: UUID) -> str:
    # In the query, which is never logged.
    member = request.user.membership  # type: ignore[union-attr]
    key = signing.TimestampSigner(salt=SALT).sign(f"{kind}:{pk.hex}:{member.pk}")
    return request.build_absolute_uri(f"{reverse('signed-audio')}?key={key}")


@require_safe
def signed_audio(request: HttpRequest) -> HttpResponse:
    try:
        key = signing.TimestampSigner(salt=SALT).unsign(request.GET.get("key", ""), LINK_LIFETIME)
        kind, pk, member = key.split(":")
        household = get_object_or_404(Membership, pk=member).household_id
        if kind not in (SOUND, DOWNLOAD, PICTURE):
            return play(request, get_object_or_404(apps.get_model(kind), pk=UUID(pk)))
        moment = find_utterance(household=household, uid=UUID(pk))
        return draw_moment(moment) if kind == PICTURE else play_moment(request, moment, download=kind == DOWNLOAD)
    except signing.BadSignature:
        message = _("This link has expired or is not valid. Ask for a new one.")
        return JsonResponse({"code": "bad_link", "message": message}, status=403)
    except OUTAGES:
        return HttpResponse(status=503, headers={"Retry-After": "5"})
