"""A bird's confirmed mimics, as a second witness to its words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judging.alignment import Bank
from judging.evidence import SCORERS, Evidence, all_endings
from judging.pacing import NO_FIT, best_on_stretches
from judging.words import TaughtWord

COVER = 0.6
# In spreads of chance. Any two sounds of one bird are somewhat alike, and more so to a frozen encoder.
HANDICAP = {True: 0.7, False: 3.0}
SHARE = 0.7


def with_confirmed(
    evidence: Evidence, clip: np.ndarray, words: Sequence[TaughtWord], spread: float, *, local: bool
) -> Evidence:
    """Raises a word's fit on each stretch that its confirmed mimics fit better than its references do."""
    if not any(word.confirmed for word in words):
        return evidence
    lifts = np.zeros_like(evidence.rivals)
    for column, word in enumerate(words):
        if word.confirmed:
            bank = Bank.of([mimic.frames for mimic in word.confirmed.values()])
            fits = best_on_stretches(*all_endings(bank, clip, SCORERS["dtw"]), evidence.stretch, COVER)
            counted = fits > NO_FIT
            mean = (fits * counted).sum(axis=1) / counted.sum(axis=1).clip(1)
            gain = (mean - HANDICAP[local] * spread - evidence.rivals[:, column]).clip(0)
            lifts[:, column] = SHARE * gain * (counted.any(axis=1) & (evidence.rivals[:, column] > NO_FIT))
    own = lifts.diagonal()
    return replace(
        evidence, fit=evidence.fit + own, halves=evidence.halves + own[:, None], rivals=evidence.rivals + lifts
    )
