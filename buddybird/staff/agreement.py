"""How often the models agree with reviewers, over the newest labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from buddybird.fitting.caps import wilson_interval
from buddybird.households.models import Label, Outcome
from buddybird.households.species import species_name
from buddybird.registry.models import Deployment, Kind, ModelVersion
from buddybird.review.models import Comparison

NEWEST = 1000
ROWS = 12
STOPPED = Outcome.NOT_PARROT.value
PARROTS = (Label.Kind.MIMIC.value, Label.Kind.NON_SPEECH.value)


class Case(NamedTuple):
    kind: str
    inaccurate: bool
    outcome: str
    word: str
    recognised: bool | None
    wrongly_praised: bool
    species: str
    gate: int
    judge: int | None
    drawn: bool
    judged_by_live: bool

    @property
    def gate_agrees(self) -> bool:
        """A maybe claims nothing about the voice."""
        return self.outcome == Outcome.MAYBE or (self.outcome != STOPPED) == (self.kind in PARROTS)

    @property
    def agrees(self) -> bool:
        return self.gate_agrees and not self.wrongly_praised and self.recognised is not False


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, answers: Iterable[object]) -> "Share":
        truths = [bool(answer) for answer in answers]
        return cls(sum(truths), len(truths))

    @property
    def percent(self) -> float:
        return 100 * self.count / self.total if self.total else 0

    @property
    def interval(self) -> tuple[float, float]:
        """95%, in percent."""
        low, high = wilson_interval(self.count, self.total)
        return 100 * low, 100 * high


@dataclass(frozen=True)
class AgreementRate:
    name: str
    share: Share
    cap: float | None = None  # In percent.

    @property
    def over_cap(self) -> bool:
        return self.cap is not None and self.share.interval[0] > self.cap


class Row(NamedTuple):
    name: str
    drawn: Share
    labelled: Share


def newest_cases() -> list[Case]:
    """Clips that were too quiet are left out, since no model heard them."""
    newest = Comparison.objects.exclude(outcome=Outcome.TOO_QUIET).order_by("-id")
    since = max(_live().values_list("since", flat=True), default=timezone.now())
    flagged = newest.annotate(drawn=Q(clip__queue_item__drawn_at__isnull=False), judged_by_live=Q(judged_at__gte=since))
    return [Case(*row) for row in flagged.values_list(*Case._fields)[:NEWEST]]


def rates(cases: list[Case]) -> list[AgreementRate]:
    """On the random share alone, and only since the live gate and judge went live, since the caps are theirs."""
    policies = _live().values_list("point__policy__caps", flat=True)
    caps = {name: 100 * cap for policy in policies for name, cap in policy.items()}
    drawn = [case for case in cases if case.drawn and case.judged_by_live]

    def passing(kind: str) -> Share:
        return Share.of(not case.gate_agrees for case in drawn if case.kind == kind)

    def wrongly_praised(kind: str) -> Share:
        return Share.of(case.wrongly_praised for case in drawn if case.kind == kind and case.judge)

    accurate = [case.recognised for case in drawn if case.recognised is not None and not case.inaccurate]
    praise = [not case.wrongly_praised for case in drawn if case.outcome == Outcome.MIMIC]
    maybes = [case.kind == Label.Kind.MIMIC for case in drawn if case.outcome == Outcome.MAYBE]
    people = [case.wrongly_praised for case in drawn if case.kind == Label.Kind.HUMAN]
    return [
        AgreementRate(_("Praise that is right"), Share.of(praise)),
        AgreementRate(_("Mimics recognised"), Share.of(accurate)),
        AgreementRate(_("Maybes that are mimics"), Share.of(maybes)),
        AgreementRate(_("People who are praised"), Share.of(people)),
        AgreementRate(
            _("Parrots that pass the gate"), Share.of(case.gate_agrees for case in drawn if case.kind in PARROTS)
        ),
        AgreementRate(_("People who pass the gate"), passing(Label.Kind.HUMAN), caps.get("human")),
        AgreementRate(_("Noises that pass the gate"), passing(Label.Kind.NOISE), caps.get("noise")),
        AgreementRate(_("Non-speech that is praised"), wrongly_praised(Label.Kind.NON_SPEECH), caps.get("non_speech")),
        AgreementRate(_("Mimics praised as another word"), wrongly_praised(Label.Kind.MIMIC), caps.get("wrong_word")),
    ]


def tables(cases: list[Case]) -> list[tuple[str, list[Row]]]:
    named = cache(species_name)
    used = {case.gate for case in cases} | {case.judge for case in cases if case.judge}
    titles = {pk: f"{pk}: {title}" for pk, title in ModelVersion.objects.filter(id__in=used).values_list("id", "title")}
    return [
        (_("By word"), _rows(cases, lambda case: case.word)),
        (_("By species"), _rows(cases, lambda case: named(case.species))),
        (_("By gate version"), _rows(cases, lambda case: titles[case.gate], lambda case: case.gate_agrees)),
        (_("By judge version"), _rows(cases, lambda case: titles[case.judge] if case.judge else "")),
    ]


def _live() -> QuerySet[Deployment]:
    return Deployment.objects.filter(role=Deployment.Role.LIVE, kind__in=[Kind.GATE, Kind.JUDGE])


def _rows(
    cases: list[Case], name_of: Callable[[Case], str], agrees: Callable[[Case], bool] = lambda case: case.agrees
) -> list[Row]:
    groups = defaultdict(list)
    for case in cases:
        groups[name_of(case)].append(case)
    groups.pop("", None)
    largest = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))[:ROWS]
    return [
        Row(name, Share.of(agrees(case) for case in group if case.drawn), Share.of(map(agrees, group)))
        for name, group in largest
    ]
