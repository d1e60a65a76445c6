"""The Listen and Practise pages."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.dates import WEEKDAYS_ABBR

from buddybird.app.pages import member_page, public_page, render_page
from buddybird.households.models import Household
from buddybird.listening.models import PracticeSession
from buddybird.listening.quiet_hours import quiet_hours_of
from buddybird.listening.sessions import can_practise, running

LEVEL_BARS = 40
RECENT_SESSIONS = 5


@public_page
def listen(request: HttpRequest) -> HttpResponse:
    """Also for a paired phone, on which nobody is signed in."""
    context = {"tab": "listen", "bars": range(LEVEL_BARS), "own_certificate": bool(settings.OWN_HTTPS_URL)}
    if not (member := getattr(request.user, "membership", None)):
        return render_page(request, "app/listen/listen.html", context)
    household = member.household
    context |= {"household": household, "listeners": household.listeners.all(), "birds": household.birds.all()}
    with timezone.override(household.time_zone):
        return render_page(request, "app/listen/listen.html", context)


@member_page
def practise(request: HttpRequest, household: Household) -> HttpResponse:
    quiet_hours, listeners = quiet_hours_of(household), household.listeners.filter(can_play=True)
    session = running(household, timezone.now()).select_related("word", "listener").first()
    earlier = household.practicesessions.filter(plays__gt=0).filter(ended_at__lte=timezone.now())
    context = {
        "tab": "practise",
        "household": household,
        "words": household.words.all(),
        "chosen": request.GET.get("word"),
        "listeners": listeners,
        "ready": any(map(can_practise, listeners)),
        "session": session,
        "total": session and session.rounds * session.repeats,
        "usual": PracticeSession(),
        "earlier": earlier.select_related("word").order_by("-created_at")[:RECENT_SESSIONS],
        "schedules": household.schedules.select_related("word").order_by("at", "created_at"),
        "weekdays": WEEKDAYS_ABBR,
        "quiet_hours": quiet_hours,
        "quiet_now": timezone.localtime().time() in quiet_hours,
    }
    return render_page(request, "app/listen/practise.html", context)
