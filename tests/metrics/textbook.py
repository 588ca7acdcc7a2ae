"""Slow, plain versions of the statistics, and ways to build sheets."""

from statistics import fmean

import numpy as np
from scipy import optimize, stats

from apps.metrics.binning import monitoring_edges
from apps.metrics.sheet import Design, Sheet
from apps.metrics.task import Task


def sheet_of(correct, confidence, is_probability=True, **columns):
    confidence = np.array(confidence, dtype=float)
    known = confidence[~np.isnan(confidence)]
    design = Design(
        is_probability=is_probability,
        edges=tuple(monitoring_edges(known, known, len(set(columns.get("item", range(len(known))))))),
    )
    return Sheet.of(design, correct=correct, confidence=confidence, **columns)


def sheet_of_table(s1, s2, padding=None):
    ratings = len(s1) // 2
    stimulus, place = np.divmod(np.repeat(np.arange(4 * ratings), [*s1, *s2]), 2 * ratings)
    design = Design(Task.TWO_CHOICE, False, *[tuple(range(2, ratings + 1))] * 2, padding)
    confidence = np.where(place < ratings, ratings - place, place - ratings + 1)
    return Sheet.of(design, correct=stimulus == (place >= ratings), confidence=confidence, stimulus=stimulus)


def textbook_bins(correct, confidence):
    """Each tenth's (count, share right, mean confidence), for confidence in whole percent."""
    bins = [[] for _ in range(10)]
    for y, p in zip(correct, confidence, strict=True):
        bins[min(round(p * 100) // 10, 9)].append((y, p))
    return [(len(b), fmean(y for y, _ in b), fmean(p for _, p in b)) for b in bins if b]


def textbook_ece(correct, confidence):
    return sum(n * abs(share - centre) for n, share, centre in textbook_bins(correct, confidence)) / len(correct)


def textbook_risks(correct, confidence):
    errors = [1 - np.mean(correct[confidence == p]) for p in sorted(confidence, reverse=True)]
    return [fmean(errors[:k]) for k in range(1, len(errors) + 1)]


def textbook_meta_d(s1, s2):
    """Meta-d' and its log-likelihood from a general optimiser, written on the evidence axis."""
    counts, k = np.array([s1, s2], dtype=float), len(s1) // 2
    false_alarms, hits = stats.norm.ppf(counts[:, k:].sum(1) / counts.sum(1))
    d_prime, c = hits - false_alarms, -(hits + false_alarms) / 2

    def loss(parameters):
        m, (left, right) = parameters[0], np.exp(parameters[1:]).reshape(2, -1).cumsum(1)
        cuts = c / d_prime * m + np.array([-np.inf, *-left[::-1], 0, *right, np.inf])
        shares = np.diff(stats.norm.cdf(cuts - np.array([[-m / 2], [m / 2]]))).reshape(2, 2, k)
        return -(counts.reshape(2, 2, k) * np.log(shares / shares.sum(2, keepdims=True))).sum()

    with np.errstate(all="ignore"):
        fit = optimize.minimize(loss, [d_prime, *[-0.7] * (2 * k - 2)])
    return fit.x[0], -fit.fun
