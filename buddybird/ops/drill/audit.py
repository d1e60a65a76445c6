"""Reading the rows, to see that each promise was kept."""

from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from django.core.files.storage import storages
from django.db import connection
from django.db.models import Count, Q, Sum

from buddybird.common.leases import Status
from buddybird.common.outages import DATABASE_OUTAGES
from buddybird.households.models import Clip
from buddybird.ops.drill.servers import wait_for
from buddybird.ops.drill.traffic import Traffic
from buddybird.ops.stored_files import compare_rows_with_files, stored_files
from buddybird.pipeline.models import Result
from judging.models import Judgement

T = TypeVar("T")


def read(query: Callable[[], T]) -> T:
    """The drill's own connection breaks with everyone else's."""

    def attempt() -> list[T] | None:
        try:
            return [query()]
        except DATABASE_OUTAGES:
            connection.close()
            return None

    return wait_for(attempt, "the database")[0]


def in_flight() -> int:
    return read(Clip.objects.filter(status__in=[Status.QUEUED, Status.RUNNING]).count)


def judged() -> int:
    return read(Result.objects.count)


def attempts_lost() -> int:
    """All attempts, less the one that each claimed or finished clip needs."""
    needed = Count("id", filter=~Q(status=Status.QUEUED))
    tried = Clip.objects.filter(attempts__gt=0)  # A commit whose answer was lost is refunded, though it holds.
    return read(lambda: tried.aggregate(lost=Sum("attempts", default=0) - needed)["lost"])


def files_without_a_row() -> set[str]:
    stored = {name for name, _ in storages["default"].inventory()}  # type: ignore[attr-defined]
    return stored - {file.name for file in stored_files()}


def broken_promises(traffic: Traffic) -> list[str]:
    shown = {str(clip): outcome for clip, outcome in Clip.objects.values_list("id", "outcome")}
    current = Counter(str(clip) for clip in Result.objects.filter(state="current").values_list("clip", flat=True))
    sent = traffic.acknowledged
    flooded = {str(clip) for clip in Clip.objects.filter(bird=traffic.flooder.bird).values_list("id", flat=True)}
    files = compare_rows_with_files(read_audio=True)
    counts = {
        "acknowledged clips are lost": len(sent.keys() - shown.keys()),
        "clips were stored twice": len(shown) - len(sent) - len(traffic.expected),
        "clips lack exactly one current result": sum(current[clip] != 1 for clip in shown),
        "clips were judged twice": Result.objects.exclude(state="current").exclude(outcome="failed").count(),
        "clips failed": Clip.objects.filter(status=Status.FAILED).count(),
        "clips have another outcome than without faults": sum(
            shown[clip] != traffic.expected[sent[clip]] for clip in flooded & sent.keys()
        ),
        "rows lack their file, or have a damaged one": len(files.missing) + len(files.damaged),
        "uploads met a 500 where a 503 was due": traffic.flooder.server_errors,
    }
    problems = [f"{count} {what}." for what, count in counts.items() if count]
    if Judgement.objects.values("point").distinct().count() != 2:
        problems.append("The new judge never reached the workers.")
    return problems
