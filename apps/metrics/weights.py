"""Arithmetic shared by the statistics.

Every statistic takes `weights` of shape (rows, draws) and returns one value per draw. A column of ones gives
the observed figure and a column of counts a bootstrap resample, so each formula is written once and runs on
thousands of resamples at a time. NaN means undefined.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
type Matrix = csc_array[np.float64]


def indicator(groups: Indices, values: Floats | float = 1.0, size: int | None = None) -> Matrix:
    """A matrix of shape (groups, rows) that holds each row's value in its group."""
    rows = len(groups)
    shape = (size or int(groups.max()) + 1, rows)
    return csc_array((np.full(rows, values, dtype=float), groups, np.arange(rows + 1)), shape=shape)


def totals(groups: Indices, weights: Floats, values: Floats | float = 1.0, size: int | None = None) -> Floats:
    """The weighted sum of `values` in each group, with shape (groups, draws)."""
    return np.asarray(indicator(groups, values, size) @ weights)


def ratio(top: NDArray[Any], bottom: NDArray[Any]) -> Floats:
    result: Floats = np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom != 0)
    return result


def mean(values: Floats, weights: Floats, among: Floats | None = None) -> Floats:
    """The mean of `values`, over the rows where `among` is 1 if it is given."""
    among = np.ones_like(values) if among is None else among
    return ratio((values * among) @ weights, among @ weights)


def levels(values: Floats) -> tuple[Floats, Indices]:
    """The distinct values in order, and each row's place among them."""
    return np.unique(values, return_inverse=True)


def tally(correct: Floats, groups: Indices, weights: Floats, size: int | None = None) -> tuple[Floats, Floats]:
    """How many right and how many wrong answers each group has."""
    return totals(groups, weights, correct, size), totals(groups, weights, 1 - correct, size)
