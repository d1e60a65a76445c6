"""What aligning a clip with every word's models shows about each word."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from judging.alignment import Bank
from judging.hmm import hmm_endings, hmm_path, train_word
from judging.pacing import NO_FIT, best_on_stretches, paced_endings, paced_path
from judging.rejection import soft_best

# A competitor counts where it explains this share of the word's stretch, so words apart in a clip do not compete.
COVER = 0.4
PRODUCT_CELLS = 2**20


@dataclass(frozen=True)
class Scorer:
    """`models` turns a word's references into what is aligned with a clip."""

    models: Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]
    endings: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
    path: Callable[[np.ndarray], np.ndarray]


SCORERS = {
    "dtw": Scorer(list, paced_endings, paced_path),
    "hmm": Scorer(lambda references: [train_word(references)], hmm_endings, hmm_path),
}


@dataclass(frozen=True)
class Evidence:
    """Each array has a row for each word."""

    fit: np.ndarray  # The mean over the word's models of their best alignments.
    halves: np.ndarray  # [words, 2]: the best model's fit in its first and second half.
    model: np.ndarray  # The best model, counted within the word.
    stretch: np.ndarray  # [words, 2]: its first and last clip frame.
    rivals: np.ndarray  # [words, words]: the column's fit on the row's stretch.
    cohort: np.ndarray  # The soft best of the built-in words on the stretch.
    frames: np.ndarray  # The mean length of its models.


def gather_evidence(clip: np.ndarray, words: Sequence[Sequence[np.ndarray]], cohort: Bank, scorer: Scorer) -> Evidence:
    """`words` holds each word's models."""
    bank = Bank.of([model for models in words for model in models])
    firsts = np.cumsum([0, *map(len, words)])
    scores, starts = all_endings(bank, clip, scorer)
    tops = scores.max(axis=1)

    model = np.array([tops[first:last].argmax() for first, last in pairwise(firsts)])
    stretch, halves = np.empty((len(words), 2), dtype=np.int64), np.full((len(words), 2), NO_FIT)
    for word, index in enumerate(firsts[:-1] + model):
        rows = bank.frames[bank.offsets[index] : bank.offsets[index + 1]] @ clip.T
        path = scorer.path(rows)
        stretch[word] = (path[0], path[-1]) if len(path) else (0, len(clip) - 1)
        if len(path):
            along, middle = rows[np.arange(len(path)), path], len(path) // 2
            halves[word] = along[:middle].mean(), along[middle:].mean()

    cohort_scores = best_on_stretches(*all_endings(cohort, clip, scorer), stretch, COVER)
    return Evidence(
        fit=mean_by_word(tops, firsts),
        halves=halves,
        model=model,
        stretch=stretch,
        rivals=mean_by_word(best_on_stretches(scores, starts, stretch, COVER), firsts),
        cohort=soft_best(cohort_scores, 1.0),
        frames=np.array(list(map(mean_length, words))),
    )


def mean_length(models: Sequence[np.ndarray]) -> float:
    return sum(map(len, models)) / len(models)


def all_endings(bank: Bank, clip: np.ndarray, scorer: Scorer) -> tuple[np.ndarray, np.ndarray]:
    """Each is [models, clip frames]. For a long clip, a few models are aligned at a time."""
    models = len(bank.offsets) - 1
    step = max(1, PRODUCT_CELLS * models // (len(bank.frames) * len(clip)))
    groups = (bank.offsets[first : first + step + 1] for first in range(0, models, step))
    parts = [scorer.endings(bank.frames[edges[0] : edges[-1]] @ clip.T, edges - edges[0]) for edges in groups]
    scores, starts = map(np.concatenate, zip(*parts, strict=True))
    return scores, starts


def mean_by_word(scores: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Over the models that fit: one drawn-out recording must not sink its word."""
    fits = scores > NO_FIT
    counts = np.add.reduceat(fits, firsts[:-1], axis=-1, dtype=np.int64)
    totals = np.add.reduceat(scores * fits, firsts[:-1], axis=-1)
    return np.where(counts > 0, totals / np.maximum(counts, 1), NO_FIT)
