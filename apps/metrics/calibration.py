"""How closely confidence, taken as a probability, matches the share of right answers."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from apps.metrics.binning import BINS, coarsen, fixed_bins
from apps.metrics.bootstrap import SEED
from apps.metrics.estimate import Estimate, wilson
from apps.metrics.spread import Spread
from apps.metrics.weights import Floats, Indices, mean, ratio, totals

CHANCE_DRAWS = 2_000


def bin_gaps(correct: Floats, confidence: Floats, bins: Indices, weights: Floats) -> Floats:
    """Each of ten bins' share right minus its mean confidence, times its share of the rows."""
    return ratio(totals(bins, weights, correct - confidence, BINS), weights.sum(0))


def ece(gaps: Floats) -> Floats:
    """Expected calibration error. From 0 (best) to 1, and biased upward when n is small."""
    error: Floats = np.abs(gaps).sum(0)
    return error


def ece_spread(gaps: Floats) -> Spread:
    """ECE from the bins' gaps on the observed rows (first column) and on resamples.

    Noise can only add to a bin's gap if its true size is 0, so a percentile interval sits too high, by an
    amount that does not cancel in a difference. Instead each resample says how far the ECE may be too
    high, at least and at most: a gap within three standard errors of 0 may have gained all of its noise.
    """
    observed, noise = gaps[:, :1], gaps[:, 1:] - gaps[:, :1]
    signed, value = np.sign(observed) * noise, float(ece(observed)[0])
    is_clear = np.abs(observed) > 3 * np.nan_to_num(noise).std(1, keepdims=True)
    most = np.where(is_clear, signed, np.abs(noise)).sum(0)
    return Spread(value, value - most, value - signed.sum(0), bounds=(0, 1))


def chance_ece(confidence: Floats) -> Estimate:
    """The ECE that perfectly calibrated confidence shows on this few answers, with its 95% range."""
    distinct, counts = np.unique(coarsen(confidence, fixed_bins(confidence)), return_counts=True)
    right = np.random.default_rng(SEED).binomial(counts[:, None], distinct[:, None], (len(counts), CHANCE_DRAWS))
    errors = ece(totals(fixed_bins(distinct), right - (counts * distinct)[:, None]) / len(confidence))
    low, high = np.quantile(errors, [0.025, 0.975]).tolist()
    return Estimate(float(errors.mean()), low, high, len(confidence))


def largest_gap(correct: Floats, confidence: Floats, repeats: float = 1) -> Estimate:
    """The largest |share right - mean confidence| in any of ten equal bins.

    A maximum cannot be bootstrapped, so the interval comes from each bin's own. Any one bin can raise its low
    end, which is why that end has Bonferroni's correction.
    """
    bins = np.unique(fixed_bins(confidence), return_inverse=True)[1]
    sizes = np.bincount(bins)
    share, centre = np.bincount(bins, correct) / sizes, np.bincount(bins, confidence) / sizes
    independent = np.maximum(1, sizes / repeats)
    wide_low, wide_high = wilson(share, independent, float(-ndtri(0.025 / len(sizes))))
    low, high = wilson(share, independent)
    least, most = np.maximum(wide_low - centre, centre - wide_high), np.maximum(high - centre, centre - low)
    return Estimate(float(np.abs(share - centre).max()), max(0, float(least.max())), float(most.max()), len(correct))


def brier(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean squared error of confidence. From 0 (best) to 1."""
    return mean((confidence - correct) ** 2, weights)


class BrierParts(NamedTuple):
    """Murphy's (1973) parts: Brier = reliability - resolution + uncertainty, if a group has one confidence."""

    reliability: Floats
    resolution: Floats
    uncertainty: Floats


def brier_parts(correct: Floats, confidence: Floats, groups: Indices, weights: Floats) -> BrierParts:
    sizes, accuracy = totals(groups, weights), mean(correct, weights)
    share, centre = (ratio(totals(groups, weights, values), sizes) for values in (correct, confidence))
    reliability, resolution = (
        ratio(np.nansum(sizes * (share - other) ** 2, axis=0), sizes.sum(0)) for other in (centre, accuracy)
    )
    return BrierParts(reliability, resolution, accuracy * (1 - accuracy))


def bin_means(values: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean of `values` in each of the ten bins of confidence; NaN for an empty bin."""
    bins = fixed_bins(confidence)
    return ratio(totals(bins, weights, values, BINS), totals(bins, weights, size=BINS))
