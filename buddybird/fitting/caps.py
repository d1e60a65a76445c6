"""Thresholds that hold a cap on false accepts. A score passes at or above its threshold."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

CONFIDENCE = 0.95
CURVE_POINTS = 400


@dataclass(frozen=True)
class Threshold:
    """`bounded` keeps the cap on new data with 95% confidence, where that is `proven`."""

    bounded: float
    plain: float
    proven: bool


def false_accept_curve(negatives: np.ndarray, *, rescored: bool = False) -> np.ndarray:
    """[3, points]: falling thresholds, the share of negatives that pass each, and its one-sided 95% bound.

    `negatives` is [clips], or [clips, trials]. One clip's trials tend to pass together, so they
    count only for as many independent ones as their spread shows (Korn and Graubard's bound).
    `rescored` trials are one sound scored by several fits, and count as one.
    """
    from scipy.special import betaincinv

    if not np.size(negatives):
        raise ValueError("A cap needs at least one negative example.")
    scores = np.asarray(negatives, dtype=np.float64).reshape(len(negatives), -1)
    clips = len(scores)
    falling = np.sort(scores, axis=None)[::-1]
    # Every rank near the top, where caps fall, and fewer below.
    dense = np.arange(min(CURVE_POINTS // 2, scores.size))
    ranks = np.union1d(dense, np.geomspace(len(dense), scores.size, CURVE_POINTS // 2).round().astype(int) - 1)
    thresholds = np.nextafter(falling[ranks], np.inf)
    shares = np.stack([(scores >= threshold).mean(axis=1) for threshold in thresholds])
    rates, spread = shares.mean(axis=1), shares.var(axis=1)
    independent = np.clip(
        clips * rates * (1 - rates) / np.maximum(spread, 1e-12), clips, clips if rescored else scores.size
    )
    bounds = betaincinv(rates * independent + 1, (1 - rates) * independent, CONFIDENCE)
    return np.stack([thresholds, rates, bounds])


def threshold_on_curve(curve: np.ndarray, cap: float) -> Threshold:
    """With too few negatives to prove the cap, the threshold lies just above all of them."""
    thresholds, rates, bounds = curve
    proven = bounds <= cap
    return Threshold(
        bounded=float(thresholds[proven].min() if proven.any() else thresholds[0]),
        plain=float(thresholds[rates <= cap + 1e-12].min()),
        proven=bool(proven.any()),
    )


def threshold_for_cap(negatives: np.ndarray, cap: float) -> Threshold:
    """`negatives` is [clips], or [clips, fits]."""
    return threshold_on_curve(false_accept_curve(negatives, rescored=True), cap)


def wilson_interval(hits: int, cases: int) -> tuple[float, float]:
    """Two-sided. SciPy has it too, but would add a second to the first staff page."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    middle, reach = hits + z**2 / 2, z * math.sqrt(hits * (1 - hits / max(cases, 1)) + z**2 / 4)
    return max(0, (middle - reach) / (cases + z**2)), min(1, (middle + reach) / (cases + z**2))
