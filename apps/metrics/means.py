"""Means with their intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from apps.metrics.bootstrap import SEED
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats


def mean_of(values: Floats) -> Estimate:
    """With a seeded percentile bootstrap interval, since errors are skewed."""
    if len(values) < 2:
        return Estimate(float(values.mean()), n=len(values), reason="An interval needs two values.")
    distinct, counts = np.unique(values.round(4), return_counts=True)
    means = np.random.default_rng(SEED).multinomial(len(values), counts / len(values), 2000) @ distinct / len(values)
    low, high = np.quantile(means, [0.025, 0.975])
    return Estimate(float(values.mean()), float(low), float(high), len(values))


def squared_errors(readings: Mapping[str, Sequence[float | None]], truth: Sequence[float]) -> dict[str, Floats]:
    """Each rival's, on the texts that all of them read. One that reads no more than half is left out."""
    errors = {name: (np.array(own, float) - truth) ** 2 for name, own in readings.items()}
    errors = {name: own for name, own in errors.items() if np.isnan(own).mean() < 0.5}
    shared = ~np.isnan(sum(errors.values()))
    return {name: own[shared] for name, own in errors.items() if shared.any()}


def student(value: float, parts: Sequence[tuple[float | None, int]], n: int) -> Estimate:
    """A mean, or Welch's difference of two. Each part is a mean's variance and the size of its sample."""
    known = [(variance, size) for variance, size in parts if variance is not None]
    if len(known) < len(parts) or not (total := sum(variance for variance, _ in known)):
        return Estimate(value, n=n, reason="An interval needs two raters who differ.")
    freedom = total**2 / sum(variance**2 / (size - 1) for variance, size in known)
    reach = float(stdtrit(freedom, 0.975)) * total**0.5
    return Estimate(value, value - reach, value + reach, n)
