"""Whether a bird has learned a word, from many days of clips judged together. Arrays only.

Counting praise is not enough. The caps let 1% of squawks through, about as many as a learner's recognised mimics,
and one unlucky squawk that a bird repeats can pass far more often. But a squawk passes by a hair, and a word by a
margin: its score less MATCH_SCORE. So a day counts for the word by how far its margins exceed what chance would give.
Each version scales its scores by its own threshold and its own spread, so a margin means the same under all of them.
A clip is one piece of evidence however often it holds the word, since a burst is one call repeated.
"""

from dataclasses import dataclass

import numpy as np

STATES = ("not_yet", "emerging", "learned")
NOT_YET, EMERGING, LEARNED = STATES
# Days on which the bird was heard, so that a phone that is switched off makes it forget nothing.
REMEMBERED_DAYS = 60

# A margin counts up to this, so that a freak score cannot make a day.
MAX_MARGIN = 0.2
# Mean margins: of a praised squawk, of one that the bird has the bad luck to repeat, and of another word.
SQUAWK_MARGIN, REPEATED_SQUAWK_MARGIN, WRONG_WORD_MARGIN = 0.035, 0.065, 0.07
RECALL = 0.35
# A clip that names no word is tried for several, which share the cap. Each has a higher threshold, and margins shrink.
MAX_TRIED, MOST_SHRINKAGE = 6, 0.0125

# One day's evidence is bounded either way, so `emerging` takes at least three days and `learned` six.
MAX_DAY = 0.15
EMERGING_EVIDENCE, LEARNED_EVIDENCE = 0.4, 0.8
CONFIRMED_DAYS = 3
# Owners mistap, and hear what they hope for, so a "yes" counts only while it is over a third of their answers.
YES, NO = MAX_DAY, MAX_DAY / 2


@dataclass(frozen=True)
class Days:
    """One value a day in each array, the oldest first."""

    sounds: np.ndarray  # Every parrot sound.
    other_words: np.ndarray  # Utterances of other words.
    praised: np.ndarray  # Clips in which the judge found this word.
    tried: np.ndarray  # The sum of how many words each of those was judged for.
    margin: np.ndarray  # The sum of their mean margins. One that the owner calls wrong has none.
    confirmed: np.ndarray  # Staff heard this word,
    inaccurate: np.ndarray  # or a poor attempt at it.
    agreed: np.ndarray  # Clips in which the owner heard this word.
    refused: np.ndarray  # Its matches and maybes that the owner said were something else,
    retracted: np.ndarray  # and the matches among them.


def learning_state(days: Days, *, non_speech: np.ndarray | float, wrong_word: np.ndarray | float) -> str:
    """`non_speech` and `wrong_word` are the judge's caps, on all days or on each."""
    tried = max(1, days.tried.sum() / max(1, days.praised.sum()))
    repeated = REPEATED_SQUAWK_MARGIN - MOST_SHRINKAGE * (tried - 1) / (MAX_TRIED - 1)
    by_squawks = np.maximum(
        SQUAWK_MARGIN * non_speech / tried * days.sounds, repeated * (days.praised + days.retracted)
    )
    by_other_words = WRONG_WORD_MARGIN * wrong_word * np.minimum(days.other_words / RECALL, days.sounds)
    judged = np.clip(days.margin - by_squawks - by_other_words, -MAX_DAY, MAX_DAY)
    # A "no" to a maybe takes nothing from what the judge is sure of.
    evidence = max(_best_run(judged), _best_run(judged + YES * days.agreed - NO * days.refused))
    if evidence >= LEARNED_EVIDENCE or np.count_nonzero(days.confirmed) >= CONFIRMED_DAYS:
        return LEARNED
    if evidence >= EMERGING_EVIDENCE or days.confirmed.any() or days.inaccurate.any():
        return EMERGING
    return NOT_YET


def _best_run(by_day: np.ndarray) -> float:
    """A CUSUM: the weeks before the bird began must not count against it."""
    total = np.cumsum(np.r_[0, np.clip(by_day, -MAX_DAY, MAX_DAY)])
    return np.max(total - np.minimum.accumulate(total))
