"""A linear probe on standardised embeddings."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from buddybird.fitting.fitted import Arrays

NOT_PARROT = ("human", "noise", "other")


@dataclass(frozen=True)
class Probe:
    """A softmax over `classes`, with the standardisation folded into its weights."""

    classes: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> Self:
        return cls(*(arrays[f"{name}/{field}"] for field in ("classes", "weights", "bias")))

    def arrays(self, name: str) -> Arrays:
        return {f"{name}/{field}": value for field, value in vars(self).items()}

    def probability(self, embeddings: np.ndarray) -> np.ndarray:
        """Of a parrot, for each row."""
        logits = (embeddings @ self.weights + self.bias).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        return odds[..., ~np.isin(self.classes, NOT_PARROT)].sum(axis=-1) / odds.sum(axis=-1)

    def beside(self, other: Self, weight: float) -> Self:
        """One probe on both probes' embeddings side by side, whose log-odds are the weighted sum of theirs."""
        weights = np.concatenate([self.weights, weight * other.weights])
        return replace(self, weights=weights, bias=self.bias + weight * other.bias)

    def last_of(self, values: int) -> Self:
        """The same probe, on the end of longer embeddings."""
        return replace(self, weights=np.pad(self.weights, [(values - len(self.weights), 0), (0, 0)]))

    def favouring(self, bonuses: Mapping[str, float]) -> Self:
        """With the log-odds of some classes raised."""
        return replace(self, bias=self.bias + np.array([bonuses.get(name, 0) for name in self.classes], np.float32))


def fit_probe(embeddings: np.ndarray, labels: np.ndarray, c: float, counts: np.ndarray | None = None) -> Probe:
    """L2 logistic regression with balanced class weights, as in the study. `counts` weighs the rows."""
    from sklearn.linear_model import LogisticRegression

    mean, scale = embeddings.mean(axis=0, dtype=np.float32), embeddings.std(axis=0, dtype=np.float32) + 1e-4
    model = LogisticRegression(C=c, class_weight="balanced", max_iter=1000, tol=1e-3)
    model.fit((embeddings - mean) / scale, labels, counts)
    weights, bias = model.coef_ / scale, model.intercept_
    if len(model.classes_) == 2:
        weights, bias = np.concatenate([0 * weights, weights]), np.concatenate([[0], bias])
    return Probe(model.classes_.astype(str), weights.T.astype(np.float32), (bias - weights @ mean).astype(np.float32))


def grouped_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int | None = None) -> list[np.ndarray]:
    """A mask of the rows that each fold holds out. A group is never split, and each class is spread evenly."""
    from sklearn.model_selection import StratifiedGroupKFold

    count = min(count, len(np.unique(groups)), np.unique(labels, return_counts=True)[1].max())
    if count < 2:
        raise ValueError("Cross-validation needs clips from at least two households or recordings.")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A rare class may miss some folds.
        splits = list(
            StratifiedGroupKFold(count, shuffle=seed is not None, random_state=seed).split(labels, labels, groups)
        )
    return [np.isin(np.arange(len(labels)), held) for _, held in splits if len(held)]


def choose_c(embeddings: np.ndarray, labels: np.ndarray, groups: np.ndarray, choices: Sequence[float]) -> float:
    """The C with the least log loss for parrot against the rest, by inner cross-validation."""
    is_parrot = ~np.isin(labels, NOT_PARROT)
    folds = [held for held in grouped_folds(labels, groups, 3) if len(np.unique(is_parrot[~held])) == 2]

    def loss(c: float) -> float:
        total = 0.0
        for held in folds:
            parrot = fit_probe(embeddings[~held], labels[~held], c).probability(embeddings[held])
            total -= np.log(np.where(is_parrot[held], parrot, 1 - parrot) + 1e-9).sum()
        return total

    return float(min(choices, key=loss))
