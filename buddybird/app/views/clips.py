"""Every sound that was kept, so that an owner can find a word that we missed, and correct any verdict."""

from uuid import UUID
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from buddybird.app.filters import newest_page, wanted_by
from buddybird.app.pages import member_page, render_page
from buddybird.households.changes import current_cursor
from buddybird.households.models import Clip, Household, Outcome
from buddybird.pipeline.reasons import explain
from buddybird.progress.tallies import during

VERDICTS = {
    Outcome.MIMIC: _("A word"),
    Outcome.MAYBE: _("Perhaps a word"),
    Outcome.NO_MIMIC: _("Chatter"),
    Outcome.NOT_PARROT: _("Not a bird"),
    Outcome.NO_REFERENCE: _("Waiting for your recording"),
    Outcome.TOO_QUIET: _("Too quiet"),
    Outcome.PENDING: _("Still listening…"),
    Outcome.FAILED: _("Could not be judged"),
}
FILTERS = (Outcome.MAYBE, Outcome.NO_MIMIC, Outcome.NOT_PARROT)


def verdict_of(clip: Clip) -> str:
    return str(VERDICTS[Outcome(clip.outcome)])


@member_page
def sounds(request: HttpRequest, household: Household) -> HttpResponse:
    wanted = wanted_by(request, household)
    day = wanted.day or timezone.localdate()
    heard = (wanted.bird or household).clips.filter(**during(day, ZoneInfo(household.time_zone)))
    clips, more = newest_page(heard.filter(outcome=wanted.outcome) if wanted.outcome else heard, wanted.before, "-id")
    context = {
        "tab": "today",
        "wanted": wanted,
        "day": day,
        "clips": [(clip, verdict_of(clip)) for clip in clips],
        "more": more,
        "filters": [(outcome.value, VERDICTS[outcome]) for outcome in FILTERS],
    }
    return render_page(request, "app/today/sounds.html", context)


@member_page
def clip(request: HttpRequest, household: Household, clip_id: UUID) -> HttpResponse:
    cursor = current_cursor(household)
    shown = get_object_or_404(household.clips.select_related("bird"), id=clip_id)
    context = {
        "tab": "today",
        "cursor": cursor,
        "household": household,
        "clip": shown,
        "verdict": verdict_of(shown),
        "reason": shown.reason and explain(shown.reason),
        "matches": list(shown.mimics.filter(denied=False)),
        "maybes": list(shown.maybes.all()),
        "answers": shown.answers.standing(),
        "wanted": wanted_by(request, household),
        "words": household.words.all(),
    }
    return render_page(request, "app/today/clip.html", context)
