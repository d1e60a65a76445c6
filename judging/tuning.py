"""What labelled clips can settle beyond the projection: the fusion's weights, and thresholds for single words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from buddybird.fitting.caps import threshold_for_cap
from judging.calibration import cap_of
from judging.decision import CAPPED_TESTS, Fusion
from judging.policies import DEFAULT_JUDGE_POLICY, JUDGE_POLICIES
from judging.trials import Trial
from judging.words import word_digest

LEAST_MIMICS = 100
LEAST_NEGATIVES = 100
# A gain in AUC below this is as likely to be noise, so the default stays.
LEAST_GAIN = 0.01
# Only the part of the ROC curve that a policy can reach counts.
MOST_FALSE = 0.05


def fit_fusion(trials: Sequence[Trial], default: Fusion) -> Fusion:
    """The weights that best tell the word from other sounds, in held-out trials."""
    from sklearn.metrics import roc_auc_score

    trials = [trial for trial in trials if not trial.single_reference]
    if sum(trial.said.sum() for trial in trials) < LEAST_MIMICS:
        return default
    said, others = (np.concatenate([getattr(trial, name) for trial in trials]) for name in ("said", "others"))
    caps = np.concatenate([[cap_of(trial)] * len(trial.words) for trial in trials])

    def merit(fusion: Fusion) -> float:
        values, aucs = [_as_taught(trial, fusion) for trial in trials], []
        for cap in np.unique(caps[others]):
            scores, kept = np.concatenate([each[CAPPED_TESTS[cap]] for each in values]), said | (others & (caps == cap))
            aucs.append(roc_auc_score(said[kept], scores[kept], max_fpr=MOST_FALSE))
        return sum(aucs) / max(len(aucs), 1) + LEAST_GAIN * (fusion == default)

    grid = product((0.0, 0.25, 0.5), (0.5, 1.0, 2.0) if default.fit else (1.0,))
    return max((replace(default, weaker_half=half, margin=default.margin * times) for half, times in grid), key=merit)


def word_offsets(trials: Sequence[Trial], fusion: Fusion) -> dict[str, dict[str, float]]:
    """A word's threshold rises where the shared one would let it exceed a cap."""
    negatives: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for trial in (trial for trial in trials if not trial.single_reference):
        values = trial.values(trial.others, fusion)[CAPPED_TESTS[cap_of(trial)]]
        for index in np.flatnonzero(trial.others):
            negatives[cap_of(trial)][trial.words[index]].append(values[index])
    offsets: dict[str, dict[str, float]] = defaultdict(dict)
    for cap, by_word in negatives.items():
        limit = JUDGE_POLICIES[DEFAULT_JUDGE_POLICY][cap]
        shared = threshold_for_cap(np.concatenate(list(by_word.values())), limit).bounded
        for word, scores in by_word.items():
            excess = threshold_for_cap(np.array(scores), limit).plain - shared
            if len(scores) >= LEAST_NEGATIVES and excess > 0:
                offsets[word_digest(word)][CAPPED_TESTS[cap]] = excess
    return dict(offsets)


def _as_taught(trial: Trial, fusion: Fusion) -> dict[str, np.ndarray]:
    return trial.values(trial.said | trial.others, fusion)
