"""How closely confidence, taken as a probability, matches the share of right answers."""

from dataclasses import dataclass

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


@dataclass(frozen=True)
class Bracketed:
    """An ECE, or a difference of them, with the least and the most that each resample says it may be too high.

    Noise can only add to a bin's gap if its true size is 0. A percentile interval therefore sits too high,
    by an amount that differs between kinds of confidence and so does not cancel in a difference.
    """

    value: float
    least: Floats
    most: Floats

    @classmethod
    def from_gaps(cls, gaps: Floats) -> "Bracketed":
        """From the bins' gaps on the observed rows (first column) and on resamples.

        A gap within three standard errors of 0 may have gained all of its noise.
        """
        observed, noise = gaps[:, :1], gaps[:, 1:] - gaps[:, :1]
        signed = np.sign(observed) * noise
        is_clear = np.abs(observed) > 3 * np.nan_to_num(noise).std(1, keepdims=True)
        return cls(float(ece(observed)[0]), signed.sum(0), np.where(is_clear, signed, np.abs(noise)).sum(0))

    def __sub__(self, other: "Bracketed") -> "Bracketed":
        return Bracketed(self.value - other.value, self.least - other.most, self.most - other.least)

    def estimate(self, n: int, bounds: tuple[float, float]) -> Estimate:
        defined = ~np.isnan(self.most)
        if not defined.any() or max(np.ptp(self.most[defined]), np.ptp(self.least[defined])) < 1e-9:
            return Estimate(self.value, n=n, reason=NO_SPREAD)
        low = self.value - np.quantile(self.most[defined], 0.975)
        high = self.value - np.quantile(self.least[defined], 0.025)
        low, high = np.clip([min(low, self.value), max(high, self.value)], *bounds).tolist()
        return Estimate(self.value, low, high, n)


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
