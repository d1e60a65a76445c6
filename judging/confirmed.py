"""A bird's confirmed mimics, as a second witness to its words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from judging.alignment import Bank
from judging.evidence import SCORERS, Evidence, all_endings
from judging.pacing import NO_FIT, best_on_stretches
from judging.words import TaughtWord

COVER = 0.6
# Any two sounds of one bird are somewhat alike. Up to this share, that lifts no wrong word past the thresholds.
SHARE = 0.35


def with_confirmed(evidence: Evidence, clip: np.ndarray, words: Sequence[TaughtWord]) -> Evidence:
    """Moves a word's fit on each stretch towards the mean fit of its confirmed mimics there."""
    moves = np.zeros_like(evidence.rivals)
    for column, word in enumerate(words):
        if word.confirmed:
            bank, taught = Bank.of([mimic.frames for mimic in word.confirmed.values()]), evidence.rivals[:, [column]]
            fits = best_on_stretches(*all_endings(bank, clip, SCORERS["dtw"]), evidence.stretch, COVER)
            moves[:, column] = SHARE * np.where(np.minimum(fits, taught) > NO_FIT, fits - taught, 0).mean(axis=1)
    own = moves.diagonal()
    return replace(
        evidence, fit=evidence.fit + own, halves=evidence.halves + own[:, None], rivals=evidence.rivals + moves
    )
