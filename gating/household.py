"""Whose voice a stretch is, in one household."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from buddybird.engine.results import Check
from gating.voiceprints import Strangers
from gating.voices import VoiceSample

# The shares of other people whom a bird's own voice check would let through to praise, and to a question.
PRAISED_PEOPLE, ASKED_PEOPLE = 0.002, 0.03
# How much more like the bird a voice must be than the household's people.
CLEARANCE = 0.05
FAMILIAR_STRANGERS = 0.001
# From this many confirmed clips on, a doubtful voice that is unlike them all is a person's.
WELL_KNOWN = 3
# In log-odds: how much more like a bird than the household's people a voice must be to count at all.
ABOVE_PEOPLE = 4.5


@dataclass(frozen=True)
class ConfirmedVoice:
    """A direction towards the bird's confirmed clips for each clip left out, and the thresholds along each.

    Praise needs all of them to agree, so it never rests on one confirmation, which may be wrong.
    """

    directions: np.ndarray
    sure: np.ndarray
    possible: np.ndarray

    @classmethod
    def fit(
        cls, bird: Sequence[VoiceSample], people: Sequence[VoiceSample], strangers: Strangers | None, doubtful: float
    ) -> Self | None:
        """A voice below `doubtful` is never taken for the bird's, so such strangers need no threshold against them."""
        if len(bird) < 2 or not strangers:
            return None
        voiceprints = np.stack([sample.voiceprint for sample in bird])
        directions = (voiceprints.sum(axis=0) - voiceprints).T
        directions /= np.linalg.norm(directions, axis=0).clip(1e-9)
        along = strangers.voiceprints @ directions
        contending = np.where(strangers.parrot[:, None] >= doubtful, along, 0)
        sure, possible = np.quantile(contending, [1 - PRAISED_PEOPLE, 1 - ASKED_PEOPLE], axis=0)
        if alike := [person.voiceprint @ directions for person in people if person.whistled == bird[0].whistled]:
            # `FamiliarPeople` guards against each talker, but to it all whistles are one voice.
            typical = np.max(alike, axis=0) if bird[0].whistled else np.median(alike, axis=0)
            sure = np.maximum(sure, typical + CLEARANCE)
        return cls(directions, sure, possible)

    def check(self, sample: VoiceSample) -> Check:
        """Along the direction that doubts the most."""
        along = sample.voiceprint @ self.directions
        worst = np.argmin(along - self.sure)
        return Check(float(along[worst]), float(self.sure[worst]))

    def resembles(self, sample: VoiceSample) -> bool:
        return bool((sample.voiceprint @ self.directions >= self.possible).any())


@dataclass(frozen=True)
class FamiliarPeople:
    """The household's people, and for each how like them hardly any stranger is."""

    voiceprints: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def fit(cls, people: Sequence[VoiceSample], strangers: Strangers | None) -> Self | None:
        if not people or not strangers:
            return None
        voiceprints = np.stack([person.voiceprint for person in people]).T
        return cls(
            voiceprints, np.quantile(strangers.voiceprints @ voiceprints, 1 - FAMILIAR_STRANGERS, axis=0) + CLEARANCE
        )

    def sound_like(self, sample: VoiceSample, at_least: float) -> bool:
        return bool((sample.voiceprint @ self.voiceprints >= np.maximum(self.thresholds, at_least)).any())


def _floor(people: Sequence[VoiceSample]) -> float:
    """Some people sound far more like a bird than others do, and their recordings show it."""
    talk = [person.parrot for person in people if not person.whistled]
    typical = min(float(np.median(talk)), 0.5) if talk else 0.0
    return typical / (typical + (1 - typical) * math.exp(-ABOVE_PEOPLE))


class HouseholdVoices:
    """The gate's thresholds: `sure` and `possible` for any bird, and `faint` for a voice that is like this one's."""

    def __init__(
        self,
        sure: float,
        possible: float,
        faint: float,
        strangers: Strangers | None,
        people: Sequence[VoiceSample],
        bird: Sequence[VoiceSample],
    ) -> None:
        floor = _floor(people)
        self._sure, self._possible, self._faint = max(sure, floor), max(possible, floor), faint
        self.teaches_a_tune = any(sample.whistled for sample in people)
        self._talk, self._whistle = (
            ConfirmedVoice.fit([sample for sample in bird if sample.whistled == whistled], people, strangers, doubtful)
            for whistled, doubtful in ((False, faint), (True, 0.0))
        )
        # One wrong answer, "a person", must not silence the bird.
        self._owner = FamiliarPeople.fit([each for each in people if not self._is_the_bird(each)], strangers)

    @property
    def knows_its_bird(self) -> bool:
        return self._talk is not None

    def _is_the_bird(self, sample: VoiceSample) -> bool:
        return self._talk is not None and sample.parrot >= self._sure and self._talk.resembles(sample)

    def doubt_about(self, sample: VoiceSample) -> tuple[str, Check]:
        """A reason, which is empty where the voice is the bird's, and the check that decided."""
        any_bird = Check(sample.parrot, self._sure)
        known = self._whistle if sample.whistled else self._talk
        this_bird = known.check(sample) if known else None
        like_the_bird = this_bird.value if this_bird and this_bird.passed else 0.0
        familiar = self._owner is not None and self._owner.sound_like(sample, at_least=like_the_bird)
        if this_bird and this_bird.passed and (sample.whistled or (sample.parrot >= self._faint and not familiar)):
            return "", this_bird
        if sample.whistled:
            return "whistle", this_bird or Check(0.0, self._sure)
        if any_bird.passed:
            return "unsure_voice" if familiar else "", any_bird
        possible = sample.parrot >= self._possible
        if known and len(known.sure) >= WELL_KNOWN:
            possible = sample.parrot >= self._faint and known.resembles(sample)
        return "unsure_voice" if possible else "person", any_bird
