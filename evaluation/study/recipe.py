"""Scores trials by the published recipe, in both DTW modes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import get_args

import numpy as np

from buddybird.encoders.encoder import Encoder
from buddybird.encoders.features import ClipFeatures
from buddybird.fitting.fitted import Arrays
from buddybird.manifests import Entry
from evaluation.study.scoring import Cache, Run, milliseconds_a_clip, uncached
from evaluation.study.trials import Trials
from judging.alignment import Bank, Mode, dtw_both, dtw_scores
from judging.published import published_frames

MODES: tuple[Mode, ...] = get_args(Mode)
# As many as the study's service gives a word.
TIMED_REFERENCES = 20


class RecipeScorer:
    """Layers of one preset share a pass through it."""

    def __init__(self, encoders: Sequence[Encoder], trials: Trials, cache: Cache = uncached) -> None:
        self.encoders, self.trials, self.cache = encoders, trials, cache
        self._pools = lru_cache(maxsize=256)(trials.pools)

    def score_clip(self, clip: Entry) -> Arrays:
        """[words] for each `ENCODER/MODE/POOL`."""
        scores = {}
        for encoder, bank, frames in zip(self.encoders, self._banks, self._frames(clip), strict=True):
            for mode, pairs in dtw_both(frames, bank).items():
                for pool, mask in self._pools(clip.household).items():
                    scores[f"{encoder.title}/{mode}/{pool}"] = self._mean_by_word(pairs, mask)
        return scores

    def costs(self) -> dict[str, float]:
        """By encoder: milliseconds to decode and encode a clip, and align it with one word's references."""

        def judge(encoder: Encoder, bank: Bank, clip: Entry) -> None:
            dtw_scores(published_frames(ClipFeatures(clip.load()), encoder), bank, "subsequence")

        costs = {}
        for encoder, bank in zip(self.encoders, self._banks, strict=True):
            offsets = bank.offsets[: TIMED_REFERENCES + 1]
            one_word = Bank(bank.frames[: offsets[-1]], offsets)
            costs[encoder.title] = milliseconds_a_clip(partial(judge, encoder, one_word), self.trials.clips)
        return costs

    @cached_property
    def _banks(self) -> list[Bank]:
        return [Bank.of(frames) for frames in zip(*map(self._frames, self.trials.references), strict=True)]

    def _frames(self, entry: Entry) -> list[np.ndarray]:
        heard = cache(lambda: ClipFeatures(entry.load(), self.encoders))

        def encode(encoder: Encoder) -> Arrays:
            # Half the cache's size. Uncached frames are rounded too, so that no score depends on the cache.
            return {"frames": published_frames(heard(), encoder).astype(np.float16)}

        return [
            self.cache(entry, f"published-{encoder.key}", partial(encode, encoder))["frames"].astype(np.float32)
            for encoder in self.encoders
        ]

    def _mean_by_word(self, pairs: np.ndarray, mask: np.ndarray) -> np.ndarray:
        words, size = self.trials.reference_words[mask], len(self.trials.words)
        counts = np.bincount(words, minlength=size)
        return np.where(counts > 0, np.bincount(words, pairs[mask], size) / np.maximum(counts, 1), np.nan)


def recipe_runs(scores: Arrays, costs: Mapping[str, float]) -> Iterator[Run]:
    """The scorer's arrays, by encoder and mode."""
    for method in dict.fromkeys(name.rpartition("/")[0] for name in scores):
        encoder, mode = method.split("/")
        own = {name.rpartition("/")[2]: array for name, array in scores.items() if name.startswith(f"{method}/")}
        yield Run(f"{encoder}, {mode}", own, costs.get(encoder), encoder, mode)
