"""Prometheus metrics. The workers' are read from the rows, so any web server reports on all of them."""

import os
from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.apps import apps
from django.db.models import Avg, Count, DurationField, F, Min, Q
from django.db.models.expressions import ExpressionWrapper
from django.http import HttpResponse
from django.utils import timezone
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from buddybird.common.leases import Leased, Status
from buddybird.common.outages import DATABASE_OUTAGES
from buddybird.households.models import Clip, Outcome
from buddybird.ops.traffic import REQUEST_SECONDS
from buddybird.pipeline.models import Heartbeat, Result
from buddybird.registry.models import Deployment

RECENT = timedelta(minutes=5)
UNFINISHED = (Status.QUEUED, Status.RUNNING, Status.FAILED)


def exposition() -> HttpResponse:
    registry = CollectorRegistry()
    registry.register(DatabaseCollector())
    if os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
        multiprocess.MultiProcessCollector(registry)
    else:
        registry.register(REQUEST_SECONDS)
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class DatabaseCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = [*_queues(), *_recent_results(), _deployments()]
        except DATABASE_OUTAGES:
            gauges = []
        yield _gauge("database_up", "Whether the database answered.", bool(gauges))
        yield from gauges


def _queues() -> Iterator[GaugeMetricFamily]:
    work: dict[tuple[str, str], int] = {}
    for model in apps.get_models():
        if issubclass(model, Leased):
            unfinished = model._default_manager.filter(status__in=UNFINISHED).order_by()
            counts = dict(unfinished.values_list("status").annotate(count=Count("*")))
            work |= {(model._meta.label_lower, status.value): counts.get(status, 0) for status in UNFINISHED}
    yield _gauges("work", "Clips and jobs that are queued, running or failed.", ["kind", "status"], work)
    waiting = Clip.objects.filter(status=Status.QUEUED, priority=Clip.Priority.NEW)
    oldest = waiting.aggregate(oldest=Min("created_at"))["oldest"]
    age = (timezone.now() - oldest).total_seconds() if oldest else 0
    yield _gauge("oldest_waiting_seconds", "How long the oldest new clip has been queued.", age)
    yield _gauge("clip_workers", "Clip workers heard from lately.", len(Heartbeat.alive()))


def _recent_results() -> Iterator[GaugeMetricFamily]:
    recent = Result.objects.filter(state=Result.State.CURRENT, created_at__gte=timezone.now() - RECENT)
    counts = dict(recent.values_list("outcome").annotate(count=Count("*")))
    by_outcome = {(outcome,): counts.get(outcome, 0) for outcome in Outcome.values if outcome != Outcome.PENDING}
    yield _gauges("recent_results", "Results of the last five minutes.", ["outcome"], by_outcome)
    delay = ExpressionWrapper(F("created_at") - F("clip__created_at"), DurationField())
    means = recent.aggregate(computing=Avg("seconds"), delay=Avg(delay, filter=Q(clip__priority=Clip.Priority.NEW)))
    if means["computing"] is not None:
        yield _gauge("recent_computing_seconds", "Their mean time in the models.", means["computing"])
    if means["delay"] is not None:
        yield _gauge("recent_delay_seconds", "Their mean time since upload.", means["delay"].total_seconds())


def _deployments() -> GaugeMetricFamily:
    versions = {(kind, role): pk for kind, role, pk in Deployment.objects.values_list("kind", "role", "point__version")}
    return _gauges("deployed_version", "The number of each live or shadow version.", ["kind", "role"], versions)


def _gauge(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"buddybird_{name}", meaning, value)


def _gauges(name: str, meaning: str, labels: list[str], values: Mapping) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"buddybird_{name}", meaning, labels=labels)
    for key, value in values.items():
        family.add_metric(key, value)
    return family
