"""The tests that a mimic must pass, and the thresholds for a household's situation."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from judging.rejection import soft_best

if TYPE_CHECKING:
    from judging.evidence import Evidence

# The two calibrated tests, by the cap that sets each.
CAPPED_TESTS = {"non_speech": "non_speech", "wrong_word": "competitors"}
VOCABULARIES = (1, 2, 4, 8, 16, 28)
SEVERAL_REFERENCES = 3
COHORT_SHARE = 0.1
FEW_WORDS = 4
# In frames.
SHORT_WORD, USUAL_WORD, LONG_WORD = 20, 30, 70
# The weaker half of a word must rise this share as far above chance as the stronger.
WHOLE_WORD_SHARE = 0.45
# No pair of words counts as further than this from chance, and the mean of few pairs is shrunk as if by this many more.
CONFUSION_REACH, PAIRS_AT_CHANCE = 0.13, 2.5
# How well one person's clean takes fit each other, and the most of a shortfall that counts.
USUAL_AGREEMENT, MOST_DISAGREEMENT = 0.13, 0.2


@dataclass(frozen=True)
class Fusion:
    """How much the word's weaker half, and its margin over competitors, count beside its fit.

    Other sounds fit a short word by chance more often than a long one, so `length` adds to a long one's fit.
    `confusion` takes off a share of how far above `chance` the word fits its competitors' references, and
    `disagreement` adds a share of how much worse than usual its own fit each other.
    """

    weaker_half: float = 0.25
    margin: float = 1.3
    fit: float = 1.0
    length: float = 0.0
    confusion: float = 0.0
    disagreement: float = 0.0
    chance: float = 0.0

    def bonus(self, frames: np.ndarray, confusions: np.ndarray, competes: np.ndarray) -> np.ndarray:
        excess = np.clip(confusions - self.chance, -CONFUSION_REACH, CONFUSION_REACH)
        usual = (excess * competes).sum(axis=-1) / (competes.sum(axis=-1) + PAIRS_AT_CHANCE)
        shortfall = np.clip(USUAL_AGREEMENT - confusions.diagonal(), 0, MOST_DISAGREEMENT)
        longer = np.log(np.clip(frames, SHORT_WORD, LONG_WORD) / USUAL_WORD)
        return self.length * longer - self.confusion * usual + self.disagreement * shortfall


# With no weight on the fit, the HMM's second test is Kim and Chien's: L over its training mean, against α.
DEFAULT_FUSION = {"dtw": Fusion(), "hmm": Fusion(weaker_half=0.0, margin=1.0, fit=0.0)}
# Our own encoder already tells words apart, and competitors mostly add their noise.
TRAINED_FUSION = Fusion(weaker_half=0.5, margin=0.15, length=0.07, confusion=0.8, disagreement=0.25)


@dataclass(frozen=True)
class Situation:
    """False accepts grow with the number of words tried, and with noisier scores from a lone reference."""

    named: bool
    vocabulary: int
    single_reference: bool

    def key(self, test: str) -> str:
        tried = "named" if self.named else "any"
        return f"{test}/{tried} of {self.vocabulary}/{'one' if self.single_reference else 'several'}"


SITUATIONS = [Situation(*values) for values in product((True, False), VOCABULARIES, (True, False))]


def capped_values(
    evidence: "Evidence", scales: np.ndarray, confusions: np.ndarray, competes: np.ndarray, fusion: Fusion
) -> dict[str, np.ndarray]:
    """Each word's value in the two calibrated tests. `competes[..., w, u]` says whether u competes with w."""
    fit = (1 - fusion.weaker_half) * evidence.fit + fusion.weaker_half * evidence.halves.min(axis=1)
    count = competes.sum(axis=-1, keepdims=True)
    # The cohort weighs most where the household's own words are too few to be a steady yardstick.
    weights = np.concatenate([competes, np.maximum(COHORT_SHARE * count, FEW_WORDS - count).clip(0.5)], axis=-1)
    competitors = soft_best(np.column_stack([evidence.rivals, evidence.cohort]), weights)
    lead, fit = fit - competitors, fit + fusion.bonus(evidence.frames, confusions, competes)
    ahead = (fusion.fit * fit + fusion.margin * lead) / scales
    return {"non_speech": fit, "competitors": ahead}


def threshold_for(values: Mapping[str, float], test: str, *, named: bool, vocabulary: int, references: int) -> float:
    """Between the calibrated situations, by the vocabulary's logarithm and the references' reciprocal."""
    sizes, size = np.log(VOCABULARIES), np.log(vocabulary)
    more_tries = 0 if named else max(0, size - sizes[-1])

    def threshold(single: bool) -> float:
        known = [values[Situation(named, count, single).key(test)] for count in VOCABULARIES]
        one, many = (values[Situation(False, VOCABULARIES[end], single).key(test)] for end in (0, -1))
        return float(np.interp(size, sizes, known) + more_tries * max(0, many - one) / sizes[-1])

    return float(np.interp(1 / references, [1 / SEVERAL_REFERENCES, 1], [threshold(False), threshold(True)]))


def whole_word_test(halves: np.ndarray, chance: float) -> tuple[float, float]:
    """The weaker half's fit and what it must reach, so that half a word, however well said, does not count."""
    return float(halves.min()), chance + WHOLE_WORD_SHARE * max(float(halves.max()) - chance, 0)
