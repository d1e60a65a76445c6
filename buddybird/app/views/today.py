"""What the birds said: on one day, or ever."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from buddybird.app.filters import FIRST_DAY, newest_page, wanted_by, without_parts
from buddybird.app.pages import member_page, public_page, render_page, with_household
from buddybird.app.views.start import welcome
from buddybird.households.changes import current_cursor
from buddybird.households.models import Household, LearningEvent
from buddybird.labelling.questions import open_questions, question_text
from buddybird.listening.history import listening_by_day
from buddybird.listening.models import ListenerState
from buddybird.progress.matches import day_summary, matches_of
from buddybird.progress.states import event_text
from buddybird.progress.tallies import during

NEWS_SHOWN = 3


@public_page
def home(request: HttpRequest) -> HttpResponse:
    return with_household(today, request) if request.user.is_authenticated else welcome(request)


def today(request: HttpRequest, household: Household) -> HttpResponse:
    cursor = current_cursor(household)
    wanted, now = wanted_by(request, household), timezone.localdate()
    if not wanted.birds:
        return redirect("app:start")
    day = wanted.day or now
    heard = matches_of(household=household, bird=wanted.bird, day=day)
    matches, more = newest_page(heard, None, "-clip_id", "-id")
    questions = open_questions(household=household) if day == now else []
    morning, night = during(day, ZoneInfo(household.time_zone)).values()
    news = household.learning_events.filter(
        news=True,
        kind__in=[LearningEvent.Kind.FIRST_WORD, LearningEvent.Kind.LEARNED],
        happened_at__gte=morning,
        happened_at__lt=night,
        **({"bird": wanted.bird} if wanted.bird else {}),
    )
    context = {
        "tab": "today",
        "cursor": cursor,
        "wanted": wanted,
        "speaker": wanted.bird or (wanted.birds[0] if len(wanted.birds) == 1 else None),
        "day": day,
        "is_today": day == now,
        "day_before": day > FIRST_DAY and (day - timedelta(1)).isoformat(),
        "day_after": day + timedelta(1) < now and (day + timedelta(1)).isoformat(),
        "summary": day_summary(household=household, day=day, bird=wanted.bird),
        "matches": without_parts(matches),
        "more": more,
        "news": [event_text(event) for event in news.select_related("bird").order_by("-happened_at")[:NEWS_SHOWN]],
        "questions": questions,
        "question_text": questions and question_text(questions[0]),
        "has_words": bool(matches) or household.words.exists(),
        "listened": bool(matches) or bool(listening_by_day(household=household, since=day, until=day)),
        **_listeners(household),
    }
    return render_page(request, "app/today/today.html", context)


def _listeners(household: Household) -> dict[str, list]:
    listeners = list(household.listeners.all())
    return {
        "listening": [each for each in listeners if each.state == ListenerState.LISTENING],
        "troubled": [each for each in listeners if each.state in (ListenerState.SILENT, ListenerState.OFFLINE)],
    }


@member_page
def moments(request: HttpRequest, household: Household) -> HttpResponse:
    cursor, wanted = current_cursor(household), wanted_by(request, household)
    heard = matches_of(
        household=household, bird=wanted.bird, word=wanted.word, day=wanted.day, favourite=wanted.favourite or None
    )
    matches, more = newest_page(heard, wanted.before, "-clip_id", "-id")
    context = {
        "tab": "today",
        "cursor": cursor,
        "wanted": wanted,
        "matches": without_parts(matches),
        "more": more,
        "dated": True,
    }
    return render_page(request, "app/today/moments.html", context)
