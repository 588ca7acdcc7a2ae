"""Means with their intervals."""

from collections.abc import Sequence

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


def student(value: float, parts: Sequence[tuple[float | None, int]], n: int) -> Estimate:
    """A mean, or Welch's difference of two. Each part is a mean's variance and the size of its sample."""
    known = [(variance, size) for variance, size in parts if variance is not None]
    if len(known) < len(parts) or not (total := sum(variance for variance, _ in known)):
        return Estimate(value, n=n, reason="An interval needs two raters who differ.")
    freedom = total**2 / sum(variance**2 / (size - 1) for variance, size in known)
    reach = float(stdtrit(freedom, 0.975)) * total**0.5
    return Estimate(value, value - reach, value + reach, n)
