"""Each stage's score against its threshold, in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from buddybird.audio.level import MIN_DBFS
from buddybird.engine.results import Utterance
from buddybird.households.models import Outcome
from buddybird.pipeline.reasons import explain
from buddybird.pipeline.triage import log_odds

# In the order in which a sound meets them: what a pass says, what a failure says, and what is measured.
STAGES = {
    "loudness": (_("Loud enough"), _("Too quiet"), _("The loudest tenth of a second, in dBFS.")),
    "parrot": (_("A parrot"), _("No parrot heard"), _("How likely it is that the clip holds a parrot.")),
    "non_speech": (
        _("More than a squawk"),
        _("No more than a squawk"),
        _("How much better it fits the word's references than squawks and whistles do."),
    ),
    "competitors": (
        _("Ahead of other words"),
        _("Not ahead of other words"),
        _("Its fit, with its lead over taught and built-in words added."),
    ),
    "whole_word": (_("The whole word"), _("Only a part of the word"), _("How well the weaker half of the word fits.")),
    "closest_word": (
        _("The closest word"),
        _("Another word is closer"),
        _("Its fit, against that of the next taught word."),
    ),
    "word": (_("It is the word"), _("Not clearly the word"), _("The word's score, whoever said it.")),
    "parrot_voice": (
        _("In a parrot's voice"),
        _("The voice could be a person's"),
        _("How likely it is that a parrot, not a person, speaks this stretch."),
    ),
}
PROBABILITIES = ("parrot", "parrot_voice")


@dataclass(frozen=True)
class Stage:
    name: str
    value: float
    threshold: float

    @property
    def title(self) -> str:
        return str(STAGES[self.name][0 if self.passed else 1]) if self.name in STAGES else self.name

    @property
    def meaning(self) -> str:
        return str(STAGES[self.name][2]) if self.name in STAGES else ""

    @property
    def passed(self) -> bool:
        return self.value >= self.threshold

    @property
    def figures(self) -> tuple[str, str]:
        """With enough decimals to tell the value from the threshold."""
        fewest = 1 if self.name == "loudness" else 2
        digits = next((n for n in range(fewest, 6) if round(self.value, n) != round(self.threshold, n)), fewest)
        return f"{self.value:.{digits}f}", f"{self.threshold:.{digits}f}"

    @property
    def position(self) -> int:
        """On a bar from 0 to 100 whose middle is the threshold."""
        if self.name in PROBABILITIES:
            lead = (log_odds(self.value) - log_odds(self.threshold)) / 6
        else:
            lead = (self.value - self.threshold) / (25 if self.name == "loudness" else 0.3)
        return round(50 + 47 * math.tanh(lead))


def stages_of_clip(loudness: float, gate_score: float | None, gate_threshold: float) -> list[Stage]:
    gate = [] if gate_score is None else [Stage("parrot", gate_score, gate_threshold)]
    return [Stage("loudness", loudness, MIN_DBFS), *gate]


def stages_of(utterance: Utterance) -> list[Stage]:
    checks = utterance.checks
    names = [name for name in STAGES if name in checks] + [name for name in checks if name not in STAGES]
    return [Stage(name, checks[name].value, checks[name].threshold) for name in names]


def why(utterance: Utterance) -> str:
    """Results from before there were reasons have only their tests."""
    if utterance.decision == "match":
        return gettext("It passed every test.")
    if utterance.reason:
        return explain(utterance.reason)
    return " ".join(f"{stage.title}." for stage in stages_of(utterance) if not stage.passed)


def in_a_sentence(outcome: str, utterances: Sequence[Utterance]) -> str:
    matches = sum(each.decision == "match" for each in utterances)
    maybes = sum(each.decision == "maybe" for each in utterances)
    if matches or maybes:
        counts = {
            ngettext("%d match", "%d matches", matches) % matches: matches,
            ngettext("%d maybe", "%d maybes", maybes) % maybes: maybes,
        }
        return ", ".join(text for text, count in counts.items() if count)
    if utterances:
        return gettext("No word counts. “%(word)s” came closest.") % {"word": utterances[0].word}
    sentences: dict[str, str] = {
        Outcome.PENDING: gettext("It has not been judged yet."),
        Outcome.TOO_QUIET: gettext("It is too quiet to be judged."),
        Outcome.NOT_PARROT: gettext("The gate heard no parrot, so no word counts."),
        Outcome.NO_REFERENCE: gettext("It is a parrot, but there was no reference to compare it with."),
        Outcome.FAILED: gettext("Judging it failed. Select it in the list of clips to have it judged again."),
    }
    return sentences.get(outcome, "")
