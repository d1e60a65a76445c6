from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from buddybird.audio.decode import AudioError, to_wav
from buddybird.households.models import Clip, Reference
from buddybird.households.playback import ranged_response
from buddybird.households.recordings import samples_of
from buddybird.review.listening import consented, log_listen
from buddybird.staff.views.access import HEAR, StaffRequest, staff_with


@staff_with(HEAR)
@require_GET
def clip_audio(request: StaffRequest, pk: UUID) -> HttpResponse:
    return _play(request, get_object_or_404(Clip.objects.select_related("household"), pk=pk))


@staff_with(HEAR)
@require_GET
def reference_audio(request: StaffRequest, pk: UUID) -> HttpResponse:
    return _play(request, get_object_or_404(Reference.objects.select_related("word__household"), pk=pk))


def _play(request: StaffRequest, recording: Clip | Reference) -> HttpResponse:
    """As WAV, which every browser plays, and which is what the models heard."""
    if not consented(recording):
        raise PermissionDenied(_("Staff may not hear this: its household has not opted in to research."))
    try:
        content = to_wav(samples_of(recording))
    except (FileNotFoundError, AudioError):
        raise Http404 from None
    log_listen(user=request.user, recording=recording, in_part="Range" in request.headers)
    return ranged_response(request, content, "audio/wav")
