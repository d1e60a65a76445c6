"""What the engine answers. It imports nothing of ours, so that every package may use it."""

from dataclasses import dataclass, field
from typing import Literal

Decision = Literal["match", "maybe", "miss"]

# A match scores this or more, and nothing else does.
MATCH_SCORE = 0.5

REASONS = {
    "too_quiet": "It was too quiet to make out. Move the microphone closer to the cage.",
    "no_bird": "We heard no bird in it.",
    "no_reference": "There is no recording of the word to compare it with yet.",
    "unlike_word": "It did not sound like the word.",
    "other_word": "It sounded more like another word.",
    "part_of_word": "It sounded like only a part of the word.",
    "unclear_word": "It sounded like the word, but not clearly enough to be sure.",
    "unsure_voice": "It was the word, but the voice could be a person's.",
    "person": "It was the word, but a person seems to have said it.",
    "whistle": "The tune fits, but a person's whistle sounds just like a bird's.",
}


@dataclass(frozen=True)
class Check:
    value: float
    threshold: float

    @property
    def passed(self) -> bool:
        return self.value >= self.threshold


@dataclass(frozen=True)
class Utterance:
    """A word, a stretch in seconds, and what we make of it. `reason` is a key of REASONS, or empty for a match.

    `reference` names the recording that fitted best, and `checks` holds the tests that it was put to.
    """

    word: str
    score: float
    start: float
    end: float
    decision: Decision
    reason: str = ""
    reference: str = ""
    checks: dict[str, Check] = field(default_factory=dict)

    def overlap(self, other: "Utterance") -> float:
        """As a share of the shorter one."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(0.0, shared) / max(min(self.end - self.start, other.end - other.start), 1e-3)


@dataclass(frozen=True)
class Verdict:
    """`utterances` holds the matches, then the maybes, then each word's closest miss; the best of each first."""

    outcome: str
    loudness_dbfs: float
    gate_score: float | None = None
    utterances: tuple[Utterance, ...] = ()
    reason: str = ""

    @property
    def best(self) -> Utterance | None:
        return self.utterances[0] if self.utterances else None

    @property
    def matches(self) -> tuple[Utterance, ...]:
        return self._in_time_order("match")

    @property
    def maybes(self) -> tuple[Utterance, ...]:
        return self._in_time_order("maybe")

    def _in_time_order(self, decision: Decision) -> tuple[Utterance, ...]:
        chosen = (utterance for utterance in self.utterances if utterance.decision == decision)
        return tuple(sorted(chosen, key=lambda utterance: (utterance.start, -utterance.end)))
