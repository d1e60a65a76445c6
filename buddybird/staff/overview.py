"""The admin's first page. Each figure reads a bounded number of rows, however many clips there are."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from buddybird.common.admin import count_up_to
from buddybird.common.leases import Status
from buddybird.households.models import Clip, Outcome
from buddybird.pipeline.models import Heartbeat
from buddybird.staff import agreement
from buddybird.staff.agreement import AgreementRate, Share
from buddybird.staff.views.access import HEAR
from buddybird.staff.views.labelling import depth_context

RECENT = 500
COUNTED = 1000
FEWEST_FOR_DRIFT = 20
NO_PARROT_FOR = timedelta(hours=3)
NO_CLIP_FOR = timedelta(hours=12)
LONG_WAIT = timedelta(minutes=5)
SHIFT_POINTS = 15
PARROT_OUTCOMES = (Outcome.NO_REFERENCE, Outcome.NO_MIMIC, Outcome.MAYBE, Outcome.MIMIC)


@dataclass(frozen=True)
class OutcomeShare:
    outcome: Outcome
    now: Share
    before: Share

    @property
    def shifted(self) -> bool:
        """By much, and by more than chance."""
        (low, high), (low_before, high_before) = self.now.interval, self.before.interval
        return abs(self.now.percent - self.before.percent) >= SHIFT_POINTS and (low > high_before or high < low_before)


def overview(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    context["title"] = _("Overview")
    if not request.user.has_perm(HEAR):
        return context
    arrivals = Clip.objects.from_homes().order_by("-created_at", "-id")
    newest = list(arrivals.values_list("outcome", flat=True)[: 2 * RECENT])
    shares = outcome_shares([outcome for outcome in newest if outcome != Outcome.PENDING])
    cases = agreement.newest_cases()
    rates = agreement.rates(cases)
    figures = {
        "unjudged": count_up_to(Clip.objects.filter(status__in=[Status.QUEUED, Status.RUNNING]), COUNTED),
        "failed": count_up_to(Clip.objects.filter(status=Status.FAILED), COUNTED),
        "workers": len(Heartbeat.alive()),
        "shares": shares,
        "rates": rates,
        "compared": len(cases),
        "tables": agreement.tables(cases),
    }
    flags = [*_stalls(arrivals, figures["workers"]), *_silences(arrivals), *_drifts(shares, rates)]
    return context | depth_context() | figures | {"flags": flags}


def outcome_shares(newest_first: list[str]) -> list[OutcomeShare]:
    now, before = Counter(newest_first[:RECENT]), Counter(newest_first[RECENT:])
    return [
        OutcomeShare(outcome, Share(now[outcome], now.total()), Share(before[outcome], before.total()))
        for outcome in Outcome
        if outcome != Outcome.PENDING
    ]


def _stalls(arrivals: QuerySet[Clip], workers: object) -> Iterator[str]:
    if not workers:
        yield _("No worker is judging clips.")
    oldest = _arrival(arrivals.filter(outcome=Outcome.PENDING).reverse())
    if oldest and timezone.now() - oldest > LONG_WAIT:
        yield _("A clip has waited %(time)s to be judged.") % {"time": timesince(oldest)}


def _silences(arrivals: QuerySet[Clip]) -> Iterator[str]:
    now = timezone.now()
    if (latest := _arrival(arrivals)) and now - latest > NO_CLIP_FOR:
        yield _("No clip has arrived for %(time)s.") % {"time": timesince(latest)}
        return
    parrots = [_arrival(arrivals.filter(outcome=outcome)) for outcome in PARROT_OUTCOMES]
    since = max(filter(None, parrots), default=None) or _arrival(arrivals.reverse())
    if since and now - since > NO_PARROT_FOR:
        judged_since = arrivals.filter(created_at__gte=since, outcome__in=[Outcome.NOT_PARROT, Outcome.TOO_QUIET])
        if count_up_to(judged_since, FEWEST_FOR_DRIFT) >= FEWEST_FOR_DRIFT:
            yield _("No parrot has been heard for %(time)s, though clips keep arriving.") % {"time": timesince(since)}


def _drifts(shares: list[OutcomeShare], rates: list[AgreementRate]) -> Iterator[str]:
    for share in shares:
        if share.shifted:
            figures = {"outcome": share.outcome.label, "before": share.before.percent, "now": share.now.percent}
            yield _("The share of “%(outcome)s” went from %(before).0f%% to %(now).0f%%.") % figures
    for rate in rates:
        if rate.over_cap:
            figures = {"name": rate.name, "rate": rate.share.percent, "cap": rate.cap}
            yield _("%(name)s: %(rate).1f%%, above the cap of %(cap).1f%%.") % figures


def _arrival(clips: QuerySet[Clip]) -> datetime | None:
    return clips.values_list("created_at", flat=True).first()
