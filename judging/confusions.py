"""How well a household's words fit each other: Z-norm, with its own other words as the impostors.

In some homes all sounds fit all words better, by their language, voice or microphone. The references show it.
"""

from collections.abc import Sequence

import numpy as np

from judging.alignment import Bank
from judging.evidence import SCORERS, all_endings, mean_by_word
from judging.space import Space

ROOM_FRAMES = 8


def confusions(words: Sequence[Sequence[np.ndarray]], space: Space) -> np.ndarray:
    """[words, words]: the fit of the row's references to the column's first one, heard as a clip."""
    bank, firsts = Bank.of([each for references in words for each in references]), np.cumsum([0, *map(len, words)])
    clips = (np.pad(space.as_clip(references[0]), ((ROOM_FRAMES,) * 2, (0, 0)), "edge") for references in words)
    fits = np.array([all_endings(bank, clip, SCORERS["dtw"])[0].max(axis=1) for clip in clips])
    return mean_by_word(fits, firsts).T
