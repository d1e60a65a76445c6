"""Long recordings that an owner brings."""

from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from buddybird.app.filters import PAGE_SIZE, wanted_by, without_parts
from buddybird.app.pages import member_page, render_page
from buddybird.households.changes import current_cursor
from buddybird.households.models import Household, Mimic, Outcome
from buddybird.recordings.problems import problem_of
from buddybird.recordings.progress import progress_of, timeline, with_progress

TIMELINE_STEPS = 200


@member_page
def recordings(request: HttpRequest, household: Household) -> HttpResponse:
    cursor = current_cursor(household)
    brought = with_progress(household.uploaded_recordings.all()).order_by("-created_at")
    page = Paginator(brought, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "tab": "recordings",
        "cursor": cursor,
        "wanted": wanted_by(request, household),
        "page": page,
        "recordings": [(recording, progress_of(recording)) for recording in page],
    }
    return render_page(request, "app/recordings/recordings.html", context)


@member_page
def recording(request: HttpRequest, household: Household, recording_id: UUID) -> HttpResponse:
    cursor = current_cursor(household)
    brought = get_object_or_404(with_progress(household.uploaded_recordings.all()), id=recording_id)
    pieces = timeline(brought)
    page = Paginator(
        pieces.prefetch_related(Prefetch("clip__mimics", Mimic.objects.counted()), "clip__maybes"), PAGE_SIZE
    ).get_page(request.GET.get("page"))
    heard = [
        (piece.offset + (utterance.start or 0), utterance, is_maybe)
        for piece in page
        for is_maybe, utterances in (
            (False, without_parts(list(piece.clip.mimics.all()))),
            (True, piece.clip.maybes.all()),
        )
        for utterance in utterances
    ]
    marks = {
        (round(TIMELINE_STEPS * offset / brought.duration) * 100 / TIMELINE_STEPS, outcome == Outcome.MIMIC)
        for offset, outcome in pieces.values_list("offset", "clip__outcome")
        if brought.duration
    }
    context = {
        "tab": "recordings",
        "cursor": cursor,
        "wanted": wanted_by(request, household),
        "recording": brought,
        "progress": progress_of(brought),
        "problem": problem_of(brought),
        "page": page,
        "heard": sorted(heard, key=lambda row: row[0]),
        "marks": sorted(marks),
    }
    return render_page(request, "app/recordings/recording.html", context)
