from collections import Counter
from math import ceil

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from buddybird.api.progress import progress_with_practice
from buddybird.app.charts import week_bars
from buddybird.app.filters import wanted_by
from buddybird.app.pages import member_page, render_page
from buddybird.households.changes import current_cursor
from buddybird.households.models import Household, Period
from buddybird.progress.learning import STATES

WEEKS_SHOWN = 8


@member_page
def progress(request: HttpRequest, household: Household) -> HttpResponse:
    cursor, wanted = current_cursor(household), wanted_by(request, household)
    if not wanted.birds:
        return redirect("app:start")
    bird = wanted.bird or wanted.birds[0]
    report = progress_with_practice(household=household, period=Period.WEEK, bird=bird)
    periods = report["periods"][-WEEKS_SHOWN:]
    weeks = [period["start"] for period in periods]
    said = Counter({(each["start"], row["word_text"]): row["mimics"] for each in periods for row in each["words"]})
    plays = Counter({(each["start"], row["word"]): row["plays"] for each in periods for row in each["practice"]})
    words = [
        row
        | {
            "said": week_bars(weeks, [said[week, row["word_text"]] for week in weeks]),
            "active": any(said[week, row["word_text"]] or plays[week, row["word"]] for week in weeks),
            "practised": week_bars(weeks, [plays[week, row["word"]] for week in weeks]),
        }
        for row in sorted(report["words"], key=lambda row: (-STATES.index(row["state"]), -row["mimics"]))
    ]
    context = {
        "tab": "progress",
        "cursor": cursor,
        "wanted": wanted,
        "bird": bird,
        "words": words,
        "weeks": [date_format(week, _("M j")) for week in weeks],
        "learned": sum(row["state"] == STATES[-1] for row in words),
        "first_words": report["first_words"],
        "this_week": periods[-1]["mimics"],
        "said": week_bars(weeks, [period["mimics"] for period in periods]),
        "hours": week_bars(weeks, [ceil(period["seconds_listened"] / 3600) for period in periods]),
    }
    return render_page(request, "app/progress.html", context)
