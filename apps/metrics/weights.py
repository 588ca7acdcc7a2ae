"""Arithmetic shared by the statistics.

Every statistic takes `weights` of shape (rows, draws) and returns one value per draw. A column of ones gives
the observed figure and a column of counts a bootstrap resample, so each formula is written once and runs on
thousands of resamples at a time. NaN means undefined.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

BINS = 10


def totals(groups: Indices, weights: Floats, values: Floats | float = 1.0, size: int | None = None) -> Floats:
    """The weighted sum of `values` in each group, with shape (groups, draws)."""
    rows = len(groups)
    shape = (size or int(groups.max()) + 1, rows)
    sums: Floats = csr_array((np.broadcast_to(values, rows), (groups, np.arange(rows))), shape=shape) @ weights
    return sums


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    result: Floats = np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)
    return result


def mean(values: Floats, weights: Floats, among: Floats | None = None) -> Floats:
    """The mean of `values`, over the rows where `among` is 1 if it is given."""
    among = np.ones_like(values) if among is None else among
    return ratio((values * among) @ weights, among @ weights)


def levels(values: Floats) -> tuple[Floats, Indices]:
    """The distinct values in order, and each row's place among them. Rounding keeps 0.1 + 0.2 tied with 0.3."""
    return np.unique(values.round(9), return_inverse=True)


def fixed_bins(probabilities: Floats) -> Indices:
    """Ten bins of equal width, closed on the left, with 1 in the last. Rounding keeps 0.3 out of the third."""
    bins: Indices = np.minimum(np.floor((probabilities * BINS).round(9)), BINS - 1).astype(np.intp)
    return bins
