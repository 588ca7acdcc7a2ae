"""How closely confidence, taken as a probability, matches the share of right answers."""

import numpy as np

from apps.metrics.weights import BINS, Floats, fixed_bins, mean, ratio, totals


def ece(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    """Expected calibration error over ten equal bins. From 0 (best) to 1, and biased upward when n is small."""
    gaps = totals(fixed_bins(confidence), weights, correct - confidence)
    return ratio(np.abs(gaps).sum(0), weights.sum(0))


def brier(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean squared error of confidence. From 0 (best) to 1."""
    return mean((confidence - correct) ** 2, weights)


def bin_means(values: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean of `values` in each of the ten bins of confidence; NaN for an empty bin."""
    bins = fixed_bins(confidence)
    return ratio(totals(bins, weights, values, BINS), totals(bins, weights, size=BINS))
