from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from buddybird.api.views.voices import SpeechStateSerializer
from buddybird.api.views.words import WORDS
from buddybird.app.pages import member_page, render_page
from buddybird.enrolment.takes import find_missing_takes, recordings_of
from buddybird.households.models import Household, Word
from buddybird.teaching.likeness import warnings_about
from buddybird.teaching.references import WARNINGS
from buddybird.voices.catalogue import voices_for
from buddybird.voices.errors import VoiceError
from buddybird.voices.models import Voice


@member_page
def words(request: HttpRequest, household: Household) -> HttpResponse:
    if not (bird := household.birds.first()):
        return redirect("app:start")
    taught = WORDS.filter(household=household).order_by("created_at").prefetch_related("alike")
    return render_page(request, "app/teach/words.html", {"tab": "words", "bird": bird, "words": taught})


@member_page
def word(request: HttpRequest, household: Household, word_id: UUID) -> HttpResponse:
    taught = get_object_or_404(WORDS, household=household, id=word_id)
    find_missing_takes(taught.references.all())
    recordings = [
        {
            "id": recording.id,
            "duration": recording.duration,
            "corrected": recording.corrected,
            "takes": recording.takes or [(0, recording.duration)],
            "warnings": [WARNINGS[code] for code in recording.warnings],
        }
        for recording in recordings_of(taught).order_by("-created_at")
    ]
    order = getattr(taught, "reference_order", None)
    prompts = taught.prompts.select_related("voice").order_by("-created_at")
    context = {
        "tab": "words",
        "word": taught,
        "warnings": warnings_about(taught),
        "recordings": recordings,
        "being_spoken": order and SpeechStateSerializer(order).data["state"] == "pending",
        "heard": taught.mimics.exists(),
        "voices": _voices(taught),
        "prompts": [(prompt, SpeechStateSerializer(prompt).data) for prompt in prompts],
    }
    return render_page(request, "app/teach/word.html", context)


def _voices(taught: Word) -> list[Voice]:
    """One for each speaker, in the accent that is clearest."""
    clearest: dict[str, Voice] = {}
    with suppress(VoiceError):
        for voice in voices_for(taught):
            clearest.setdefault(voice.speaker, voice)
    return list(clearest.values())
