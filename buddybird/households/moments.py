"""One utterance of a clip, to hear or to look at."""

import io
from uuid import UUID
from zoneinfo import ZoneInfo

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.utils.translation import gettext as _

from buddybird.audio.decode import Samples, decode, to_wav
from buddybird.audio.draw import spectrogram_png
from buddybird.audio.segment import Segment
from buddybird.common.outages import read_stored
from buddybird.households.models import Clip, Household, Maybe, Mimic
from buddybird.households.playback import ranged_response

# The judge's stretch leaves out a word's softest edges, and an ear needs a moment to settle.
MARGIN_SECONDS = 0.25
PICTURE_SECONDS_CACHED = 600


def find_utterance(*, household: Household | UUID, uid: UUID) -> Mimic | Maybe:
    for rows in (Mimic.objects.all(), Maybe.objects.all()):
        if found := rows.select_related("clip", "bird", "household").filter(household=household, uid=uid).first():
            return found
    raise Http404


def play_moment(request: HttpRequest, utterance: Mimic | Maybe, *, download: bool = False) -> HttpResponse:
    """As WAV, which every phone plays and every messenger takes."""
    response = ranged_response(request, to_wav(_moment(utterance)), "audio/wav")
    when = utterance.captured_at.astimezone(ZoneInfo(utterance.household.time_zone))
    name = slugify(f"{utterance.bird or ''} {utterance.word_text} {when:%Y-%m-%d %H%M}", allow_unicode=True)
    response["Content-Disposition"] = content_disposition_header(download, f"{name}.wav") or ""
    return response


def draw_moment(utterance: Mimic | Maybe) -> HttpResponse:
    return _picture(_moment(utterance))


def draw_clip(clip: Clip) -> HttpResponse:
    return _picture(_as_recorded(clip))


def _picture(samples: Samples) -> HttpResponse:
    headers = {"Cache-Control": f"private, max-age={PICTURE_SECONDS_CACHED}"}
    return HttpResponse(spectrogram_png(samples), content_type="image/png", headers=headers)


def _moment(utterance: Mimic | Maybe) -> Samples:
    stretch = Segment(utterance.start or 0.0, utterance.end or utterance.clip.duration)
    return stretch.widened(MARGIN_SECONDS).cut(_as_recorded(utterance.clip))


def _as_recorded(clip: Clip) -> Samples:
    try:
        return decode(io.BytesIO(read_stored(clip.audio)))
    except FileNotFoundError:
        raise Http404(_("This audio is no longer kept.")) from None
