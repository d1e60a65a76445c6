"""How well a household's references fit each other, which tells how to read a clip's fit to them.

In some homes all sounds fit all words better, by their language, voice or microphone: Z-norm takes that off, with the
other words as impostors. And references that disagree, by their noise or their speakers, all fit nothing well at once.
"""

from collections.abc import Sequence

import numpy as np

from judging.alignment import Bank
from judging.evidence import SCORERS, all_endings, mean_by_word
from judging.pacing import NO_FIT
from judging.space import Space

ROOM_FRAMES = 8


def confusions(words: Sequence[Sequence[np.ndarray]], space: Space) -> np.ndarray:
    """[words, words]: the fit of the row's references to the column's first one, heard as a clip.

    On the diagonal, that is of its other references; with none, they agree in full.
    """
    bank, firsts = Bank.of([each for references in words for each in references]), np.cumsum([0, *map(len, words)])
    clips = (np.pad(space.as_clip(references[0]), ((ROOM_FRAMES,) * 2, (0, 0)), "edge") for references in words)
    fits = np.array([all_endings(bank, clip, SCORERS["dtw"])[0].max(axis=1) for clip in clips])
    fits[np.arange(len(words)), firsts[:-1]] = NO_FIT
    means = mean_by_word(fits, firsts).T
    np.fill_diagonal(means, np.where(means.diagonal() > NO_FIT, means.diagonal(), 1))
    return means
