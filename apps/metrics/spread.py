"""A figure with its resamples, from which intervals, differences and p-values follow."""

from dataclasses import dataclass, replace
from math import inf, isnan, nan
from typing import Self

import numpy as np
from scipy.special import ndtr

from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats

NO_SPREAD = "No interval: it never varies."
TOO_FEW = "No interval: it rests on too few answers."
FAILURES_ALLOWED = 0.025


@dataclass(frozen=True)
class Spread:
    """An interval's low end is a quantile of `lower`, and its high end one of `upper`.

    The two differ only where a figure's bias is unknown. `reason` says why the value or the resamples are
    missing, or else is a warning.
    """

    value: float
    lower: Floats
    upper: Floats
    reason: str | None = None
    bounds: tuple[float, float] = (-inf, inf)

    @classmethod
    def without_interval(cls, value: float = nan, reason: str | None = None) -> Self:
        return cls(value, np.full(1, nan), np.full(1, nan), reason)

    @classmethod
    def percentile(cls, values: Floats, reason_if_undefined: str | None = None) -> Self:
        """From a statistic on the observed rows (first) and on each resample."""
        return cls(float(values[0]), values[1:], values[1:], reason_if_undefined if isnan(values[0]) else None)

    @classmethod
    def debiased(cls, values: Floats, reason_if_undefined: str | None = None) -> Self:
        """For a figure that noise inflates, such as a sum of squares. Resamples carry that bias twice."""
        plain = cls.percentile(values, reason_if_undefined)
        moved = plain.lower - 2 * plain.bias
        return replace(plain, lower=moved, upper=moved)

    @property
    def bias(self) -> float:
        defined = self.lower[~np.isnan(self.lower)]
        return float(defined.mean()) - self.value if len(defined) else nan

    @property
    def failures(self) -> float:
        return float(np.isnan(self.lower).mean())

    @property
    def obstacle(self) -> str | None:
        """Why there can be no interval, if so."""
        # A figure that hangs on one row is undefined in 37% of draws, and the rest say nothing of its error.
        if isnan(self.value) or self.failures > 0.25:
            return (self.reason if self.failures == 1 or isnan(self.value) else None) or TOO_FEW
        ends = (np.nanmax(draws) - np.nanmin(draws) for draws in (self.lower, self.upper))
        return (self.reason or NO_SPREAD) if max(ends) < 1e-6 else None

    def __sub__(self, other: Spread) -> Spread:
        """The difference, which is paired if both come from the same resamples."""
        reason = next((side.reason for side in (self, other) if isnan(side.value) or side.failures == 1), None)
        bounds = (self.bounds[0] - other.bounds[1], self.bounds[1] - other.bounds[0])
        return Spread(self.value - other.value, self.lower - other.upper, self.upper - other.lower, reason, bounds)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        low, high = _quantile(self.lower, (1 - level) / 2), _quantile(self.upper, (1 + level) / 2)
        return max(min(low, self.value), self.bounds[0]), min(max(high, self.value), self.bounds[1])

    def p_above(self, limit: float) -> float:
        """The one-sided p-value for the claim that the figure is above `limit`."""
        return _tail(self.lower - limit) if self.value > limit else max(0.5, _tail(self.lower - limit))

    def p_below(self, limit: float) -> float:
        return _tail(limit - self.upper) if self.value < limit else max(0.5, _tail(limit - self.upper))

    def estimate(self, n: int) -> Estimate:
        if obstacle := self.obstacle:
            return Estimate(None if isnan(self.value) else self.value, n=n, reason=obstacle)
        left_out = f"The interval leaves out {self.failures:.0%} of resamples, where it is undefined."
        warnings = (self.reason, left_out if self.failures > FAILURES_ALLOWED else None)
        return Estimate(self.value, *self.interval(), n, " ".join(filter(None, warnings)) or None)


def _quantile(draws: Floats, share: float) -> float:
    return float(np.quantile(draws[~np.isnan(draws)], share))


def _tail(draws: Floats) -> float:
    """The share of draws at or below 0. If there is none, a normal tail says how far below 1/draws it lies."""
    draws = draws[~np.isnan(draws)]
    beyond = int((draws <= 1e-9).sum())
    share = (1 + beyond) / (1 + len(draws))
    return share if beyond or not draws.std() else min(share, float(ndtr(-draws.mean() / draws.std())))
