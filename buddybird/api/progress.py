"""Practice beside results."""

from collections import Counter
from typing import Any

from buddybird.households.models import Bird, Household
from buddybird.listening.history import listening_by_day, practice_by_day
from buddybird.progress.report import progress_report


def progress_with_practice(*, household: Household, bird: Bird | None = None, **query: Any) -> dict[str, Any]:
    """`progress_report`, whose periods also say what was played, and for how long anything listened."""
    report = progress_report(household=household, bird=bird, **query)
    periods, start_of = {row["start"]: row for row in report["periods"]}, report["period"].start_of
    span = {"household": household, "since": min(periods), "until": report["periods"][-1]["end"]}
    sessions: dict[Any, Counter] = {start: Counter() for start in periods}
    plays: dict[Any, Counter] = {start: Counter() for start in periods}
    for each in practice_by_day(**span, bird=bird):
        sessions[start_of(each.day)][each.word_id] += each.sessions
        plays[start_of(each.day)][each.word_id] += each.plays
    seconds: Counter = Counter()
    for day, listened in listening_by_day(**span).items():
        seconds[start_of(day)] += listened
    for start, row in periods.items():
        row["seconds_listened"] = seconds[start]
        row["practice"] = [
            {"word": word, "sessions": sessions[start][word], "plays": count} for word, count in plays[start].items()
        ]
    return report
