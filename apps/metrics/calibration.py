"""How closely confidence, taken as a probability, matches the share of right answers."""

import numpy as np

from apps.metrics.bootstrap import NO_SPREAD, SEED
from apps.metrics.estimate import Estimate
from apps.metrics.weights import BINS, Floats, fixed_bins, mean, ratio, totals

CHANCE_DRAWS = 2_000


def bin_gaps(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    """Each bin's share right minus its mean confidence, times its share of the rows."""
    return ratio(totals(fixed_bins(confidence), weights, correct - confidence, BINS), weights.sum(0))


def ece(gaps: Floats) -> Floats:
    """Expected calibration error over ten equal bins. From 0 (best) to 1, and biased upward when n is small."""
    error: Floats = np.abs(gaps).sum(0)
    return error


def ece_estimate(gaps: Floats, n: int) -> Estimate:
    """ECE with an interval, from the bins' gaps on the observed rows (first column) and on resamples.

    Noise can only add to a gap whose true size is 0, so a percentile interval sits too high: it never covers
    a calibrated model, and can miss the estimate itself. For the lower end, a bin whose gap is within three
    standard errors of 0 is therefore taken to have gained all of its noise.
    """
    observed, resampled = gaps[:, :1], gaps[:, 1:]
    value, noise = float(ece(observed)[0]), resampled[:, ~np.isnan(resampled[0])] - observed
    if not noise.size or np.ptp(noise, axis=1).max() < 1e-9:
        return Estimate(value, n=n, reason=NO_SPREAD)
    signed = np.sign(observed) * noise
    is_clear = np.abs(observed) > 3 * noise.std(1, keepdims=True)
    low = value - np.quantile(np.where(is_clear, signed, np.abs(noise)).sum(0), 0.975)
    high = value - np.quantile(signed.sum(0), 0.025)
    return Estimate(value, float(np.clip(low, 0, value)), float(np.clip(high, value, 1)), n)


def chance_ece(confidence: Floats) -> Estimate:
    """The ECE that perfectly calibrated confidence shows on this few answers, with its 95% range."""
    if not len(confidence):
        return Estimate(None, reason="No answer has both a grade and a confidence.")
    distinct, counts = np.unique(confidence, return_counts=True)
    right = np.random.default_rng(SEED).binomial(counts[:, None], distinct[:, None], (len(counts), CHANCE_DRAWS))
    errors = ece(totals(fixed_bins(distinct), right - (counts * distinct)[:, None]) / len(confidence))
    low, high = np.quantile(errors, [0.025, 0.975]).tolist()
    return Estimate(float(errors.mean()), low, high, len(confidence))


def brier(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean squared error of confidence. From 0 (best) to 1."""
    return mean((confidence - correct) ** 2, weights)


def bin_means(values: Floats, confidence: Floats, weights: Floats) -> Floats:
    """The mean of `values` in each of the ten bins of confidence; NaN for an empty bin."""
    bins = fixed_bins(confidence)
    return ratio(totals(bins, weights, values, BINS), totals(bins, weights, size=BINS))
