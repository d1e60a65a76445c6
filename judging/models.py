from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from buddybird.engine.results import Check, Decision, Utterance
from buddybird.households.models import Clip, KnownVoice, Reference
from buddybird.registry.models import ModelVersion, OperatingPoint


class Judgement(models.Model):
    """How a clip scored against the words that it was judged for.

    Read `utterances`, of which `candidates` is the JSON. The `reference` of one may be another household's, and may
    have been deleted since.
    """

    clip = models.ForeignKey(Clip, models.CASCADE, related_name="judgements", verbose_name=_("clip"))
    point = models.ForeignKey(OperatingPoint, models.PROTECT, related_name="+", verbose_name=_("judge"))
    score = models.FloatField(_("best score"))
    candidates = models.JSONField(_("candidates"))

    class Meta:
        verbose_name = _("judgement")
        verbose_name_plural = _("judgements")

    def __str__(self) -> str:
        return f"{self.best.word} {self.score:.2f}"

    @cached_property
    def utterances(self) -> tuple[Utterance, ...]:
        """The best first, then the other matches and maybes, and the closest misses."""
        return tuple(map(_from_json, self.candidates))

    @property
    def best(self) -> Utterance:
        return self.utterances[0]

    @property
    def matches(self) -> list[Utterance]:
        return self._decided("match")

    @property
    def maybes(self) -> list[Utterance]:
        return self._decided("maybe")

    def _decided(self, decision: Decision) -> list[Utterance]:
        return sorted((each for each in self.utterances if each.decision == decision), key=lambda each: each.start)


def as_json(utterance: Utterance) -> dict[str, Any]:
    numbers = {name: float(getattr(utterance, name)) for name in ("score", "start", "end")}
    checks = {
        name: {"value": float(check.value), "threshold": float(check.threshold)}
        for name, check in utterance.checks.items()
    }
    return asdict(utterance) | numbers | {"checks": checks}


def _from_json(stored: dict[str, Any]) -> Utterance:
    """Results are never rewritten, and those from before there were maybes say only whether a word was accepted."""
    decision: Decision = stored.get("decision") or ("match" if stored["accepted"] else "miss")
    checks = {name: Check(**check) for name, check in stored["checks"].items()}
    said = {name: stored[name] for name in ("word", "score", "start", "end", "reference")}
    return Utterance(**said, decision=decision, reason=stored.get("reason", ""), checks=checks)


class Encoding(models.Model):
    """A take or a known voice, as one version encoded it. Kept in the row, so that it is erased with them."""

    name = models.CharField(max_length=100)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    reference = models.ForeignKey(Reference, models.CASCADE, null=True, related_name="encodings")
    voice = models.ForeignKey(KnownVoice, models.CASCADE, null=True, related_name="encodings")
    data = models.BinaryField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="one_encoding_per_name")]

    def __str__(self) -> str:
        return self.name
