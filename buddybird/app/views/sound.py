"""Uploads as any browser can play and show them, whatever their format was."""

from uuid import UUID

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from buddybird.app.pages import member_page
from buddybird.audio.decode import Samples, to_wav
from buddybird.households.models import Household, Recording, Reference
from buddybird.households.moments import draw_moment, find_utterance, play_moment
from buddybird.households.playback import ranged_response
from buddybird.households.recordings import samples_of

BARS = 120


def _samples(recording: Recording) -> Samples:
    try:
        return samples_of(recording)
    except FileNotFoundError:
        raise Http404 from None


def _reference(household: Household, reference_id: UUID) -> Reference:
    return get_object_or_404(Reference, word__household=household, id=reference_id)


@member_page
def moment_sound(request: HttpRequest, household: Household, uid: UUID) -> HttpResponse:
    """Of a match or a maybe. The API's link to a maybe would expire while its page is open."""
    return play_moment(request, find_utterance(household=household, uid=uid))


@member_page
def moment_picture(request: HttpRequest, household: Household, uid: UUID) -> HttpResponse:
    return draw_moment(find_utterance(household=household, uid=uid))


@member_page
def clip_sound(request: HttpRequest, household: Household, clip_id: UUID) -> HttpResponse:
    return ranged_response(request, to_wav(_samples(get_object_or_404(household.clips, id=clip_id))), "audio/wav")


@member_page
def reference_sound(request: HttpRequest, household: Household, reference_id: UUID) -> HttpResponse:
    return ranged_response(request, to_wav(_samples(_reference(household, reference_id))), "audio/wav")


@member_page
def reference_waveform(request: HttpRequest, household: Household, reference_id: UUID) -> HttpResponse:
    peaks = np.array(
        [np.abs(part).max() for part in np.array_split(_samples(_reference(household, reference_id)), BARS)]
    )
    heights = np.maximum(2, 90 * np.sqrt(peaks / max(peaks.max(), 1e-6)))  # The root lets soft consonants show.
    bars = "".join(f"M{place + 0.5} {50 - height / 2:.0f}v{height:.0f}" for place, height in enumerate(heights))
    picture = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {BARS} 100" preserveAspectRatio="none">'
        f'<path d="{bars}" stroke="#3a9d54" stroke-width=".65"/></svg>'
    )
    return HttpResponse(picture, content_type="image/svg+xml", headers={"Cache-Control": "private, no-store"})
