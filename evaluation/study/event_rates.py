"""Shares, rates an hour and means of events, with their intervals.

Each interval is the bootstrap's over households, and never narrower than what chance alone allows: Wilson's for a
share, Poisson's for a rate and Student's for a mean. Under three households, it is only the latter.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from buddybird.fitting.caps import CONFIDENCE, wilson_interval
from buddybird.fitting.fitted import Thresholds
from evaluation.study.metrics import MIN_HOUSEHOLDS, Bootstrap, Estimate, ratio
from evaluation.study.report import TOO_FEW, figure

TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True)
class EventRate:
    """`estimate` is None where there is no case at all."""

    estimate: Estimate | None
    cell: dict[str, Any]

    @property
    def value(self) -> float:
        return self.cell.get("value", float("nan"))


class HouseholdSums:
    """An event is given as the number of its recording. `households` holds each recording's."""

    def __init__(self, households: np.ndarray) -> None:
        self._households = households
        self._weights = Bootstrap(int(households.max(initial=0)) + 1).weights

    def share(self, hits: np.ndarray, cases: np.ndarray) -> EventRate:
        counts = {"hits": len(hits), "cases": len(cases)}
        return self._rate(self._sum(hits), self._sum(cases), ".1%", wilson_interval(**counts), counts)

    def an_hour(self, events: np.ndarray, hours: np.ndarray) -> EventRate:
        """`hours` holds each recording's."""
        from scipy.special import gammaincinv

        count, total = len(events), float(hours.sum())
        span = np.array([gammaincinv(count, TAIL) if count else 0, gammaincinv(count + 1, 1 - TAIL)]) / (total or 1)
        listened = self._sum(np.arange(len(hours)), hours)
        return self._rate(self._sum(events), listened, ".2f", span, {"hits": count, "hours": total})

    def mean(self, events: np.ndarray, values: np.ndarray) -> EventRate:
        """Of values that are not negative."""
        from scipy.special import stdtrit

        span = None
        if (count := len(values)) > 1:
            reach = stdtrit(count - 1, 1 - TAIL) * values.std(ddof=1) / np.sqrt(count)
            span = (max(0, values.mean() - reach), values.mean() + reach)
        return self._rate(self._sum(events, values), self._sum(events), ".0f", span, {"cases": count})

    def _sum(self, events: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self._households[events], values, len(self._weights))

    def _rate(self, top: np.ndarray, bottom: np.ndarray, style: str, span: Any, counts: dict[str, Any]) -> EventRate:
        if not bottom.any():
            return EventRate(None, TOO_FEW)
        estimate = ratio(top @ self._weights, bottom @ self._weights)
        if np.count_nonzero(bottom) < MIN_HOUSEHOLDS:
            estimate[1:] = np.nan
        cell = figure(estimate, style) | counts
        if span is not None:
            ends = [*map(float, span), *(cell[end] for end in ("low", "high") if cell[end] is not None)]
            cell |= {"low": min(ends), "high": max(ends)}
        return EventRate(estimate, cell)


def held_to_hourly_cap(thresholds: Thresholds, margins: np.ndarray, hours: float, cap: float) -> Thresholds:
    """A judge's thresholds, raised until the false matches that are left hold the cap with a one-sided 95% bound.

    `margins` says how far above the thresholds each false match of those `hours` was. With too few hours to prove
    the cap, the thresholds rise above them all.
    """
    from scipy.special import gammaincinv

    falling = np.sort(margins)[::-1]
    provable = int(np.sum(gammaincinv(np.arange(len(falling) + 1) + 1, CONFIDENCE) <= cap * hours))

    def raised(values: dict[str, float], allowed: int) -> dict[str, float]:
        rise = float(falling[allowed]) + 1e-6 if allowed < len(falling) else 0.0
        return {name: value + rise for name, value in values.items()}

    return replace(
        thresholds,
        values=raised(thresholds.values, max(provable - 1, 0)),
        plain=raised(thresholds.plain, int(cap * hours)),
        proven=thresholds.proven and bool(provable),
    )
