"""Cutting confidence into bins. A value on an edge goes in the upper bin, so ties are never split."""

import numpy as np
from numpy.typing import ArrayLike

from apps.metrics.weights import Floats, Indices, levels

BINS = 10
MONITORING_BINS = 8
RATING_BINS = 4
MOST_LUMPS = 101
MOST_RATINGS = 10
MOST_LEVELS = 128


def fixed_bins(probabilities: Floats) -> Indices:
    """Ten bins of equal width, closed on the left, with 1 in the last. Rounding keeps 0.3 out of the third."""
    bins: Indices = np.minimum(np.floor((probabilities * BINS).round(9)), BINS - 1).astype(np.intp)
    return bins


def bin_of(values: Floats, edges: ArrayLike) -> Indices:
    return np.searchsorted(np.asarray(edges, dtype=float), values, side="right")


def quantile_edges(values: Floats, bins: int) -> Floats:
    """The inner edges of bins of equal count, less any edge that ties would leave with an empty bin."""
    ordered = np.sort(values)
    edges = np.quantile(ordered, np.arange(1, bins) / bins)
    below, first = np.unique(np.searchsorted(ordered, edges), return_index=True)
    return edges[first[below > 0]]


def is_lumpy(distinct: int, questions: int) -> bool:
    """Whether so few values are used that each can be a bin, as with ratings or a model's stated numbers."""
    return distinct <= max(BINS, min(MOST_LUMPS, questions // 10))


def monitoring_edges(values: Floats, reference: Floats, questions: int) -> Floats:
    """Edges for meta-I2r and the z-ROC, shared by all `values`. Quantiles come from the `reference` among them."""
    distinct = np.unique(values)
    return distinct[1:] if is_lumpy(len(distinct), questions) else _edges(reference, MONITORING_BINS, distinct)


def rating_edges(values: Floats, reference: Floats) -> Floats:
    """Edges that turn confidence into the few ratings that meta-d' needs."""
    distinct = np.unique(values)
    return distinct[1:] if len(distinct) <= MOST_RATINGS else _edges(reference, RATING_BINS, distinct)


def _edges(reference: Floats, bins: int, distinct: Floats) -> Floats:
    """Where nearly everything is tied at the lowest value, that value is set against the rest."""
    edges = quantile_edges(reference, bins)
    return edges if len(edges) else distinct[1:2]


def coarsen(values: Floats, *bins: Indices) -> Floats:
    """Replace continuous values by the means of about a hundred narrow groups, none of which crosses a bin.

    Resampling then costs the same however many rows there are. Values with few levels stay as they are.
    """
    distinct, level = levels(values)
    if len(distinct) <= MOST_LEVELS:
        return values
    group = np.unique(bin_of(values, quantile_edges(values, 100)) + sum(bins), return_inverse=True)[1]
    of_level = np.empty(len(distinct), dtype=np.intp)
    of_level[level] = group
    starts = np.searchsorted(of_level, np.arange(of_level[-1] + 2))
    # A mean of equal values can round to just below them, and so into the bin beneath.
    means = (np.bincount(group, values) / np.bincount(group)).clip(distinct[starts[:-1]], distinct[starts[1:] - 1])
    coarse: Floats = means[group]
    return coarse
