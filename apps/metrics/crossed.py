"""Means and their differences, where both people and items are samples.

The interval is a two-way jackknife: the variance from leaving out each person, plus that from leaving out each item,
less that from leaving out each pairing, which both have counted (Cameron, Gelbach and Miller 2011). A bootstrap of
both counts trial noise three times, and so calls far fewer than 5% of null effects.
"""

import numpy as np
from scipy.special import stdtrit

from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats, Indices

# Centring a smaller cluster would tie its few rows together, and overstate the degrees of freedom.
FEWEST_CENTRED = 6
FEW = "An interval needs two participants in each condition, and answers that differ."


def _codes(values: Indices) -> Indices:
    return np.unique(values, return_inverse=True)[1]


def _jackknife(residuals: Floats, side: Indices, cluster: Indices) -> float:
    """The variance of the last side's mean minus any other's. NaN if a side rests on one cluster."""
    size, shifts = cluster.max() + 1, []
    for own in range(side.max() + 1):
        counts, sums = (np.bincount(cluster[side == own], w, size) for w in (None, residuals[side == own]))
        left = counts.sum() - counts
        if not left.all():
            return float("nan")
        shifts.append((sums.sum() - sums) / left - sums.sum() / counts.sum())
    change = shifts[-1] - sum(shifts[:-1])
    return float((size - 1) / size * ((change - change.mean()) ** 2).sum())


def _centred(residuals: Floats, side: Indices, cluster: Indices) -> Floats:
    """Without the means of those clusters that are on both sides. They cancel in a difference, and would only make
    the other factor's share noisy. The rest is scaled back up to the variance that it had."""
    counts, on_last = np.bincount(cluster)[cluster], np.bincount(cluster, side)[cluster]
    is_shared = (on_last > 0) & (on_last < counts) & (counts >= FEWEST_CENTRED)
    means = np.bincount(cluster, residuals)[cluster] / counts
    return np.where(is_shared, (residuals - means) * np.sqrt(counts / np.maximum(counts - 1, 1)), residuals)


def crossed_mean(values: Floats, people: Indices, items: Indices, side: Indices | None = None) -> Estimate:
    """The mean, or with `side` that of side 1 minus that of side 0. NaN is missing. A lone item is taken as fixed."""
    known = ~np.isnan(values)
    sides, side = (1, np.zeros(known.sum(), np.intp)) if side is None else (2, side[known].astype(np.intp))
    if not np.bincount(side, minlength=sides).all():
        return Estimate(None, reason="There are no such trials.")
    values, people, items = values[known], _codes(people[known]), _codes(items[known])
    means = np.bincount(side, values) / np.bincount(side)
    value, residuals = float(means[-1] - means[:-1].sum()), values - means[side]
    without_items = _centred(residuals, side, items)
    by_person = _jackknife(without_items, side, people)
    by_item = _jackknife(_centred(residuals, side, people), side, items)
    shared = _jackknife(_centred(without_items, side, people), side, _codes(people * (items.max() + 1) + items))
    if np.isnan(by_item):
        by_person, by_item, shared = _jackknife(residuals, side, people), 0, 0
    if not (variance := max(by_person + by_item - shared, min(by_person, by_item))) > 1e-24:
        return Estimate(value, n=len(values), reason=FEW)
    # Satterthwaite's degrees of freedom. They would fall to nothing where the subtraction happens to leave little.
    freedom = variance**2 / (by_person**2 / people.max() + by_item**2 / max(int(items.max()), 1))
    fewest = min(people.max(), items.max() or people.max())
    reach = float(stdtrit(max(freedom, (fewest + 1) / 2), 0.975)) * variance**0.5
    return Estimate(value, value - reach, value + reach, len(values))
