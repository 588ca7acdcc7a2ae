"""Risk and coverage: how often a model is wrong if it gives only its most confident answers.

Inside a tie each answer has the tie's mean error, so the order of rows cannot matter.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from apps.metrics.weights import Floats, ratio


class Risk(NamedTuple):
    """`aurc` is the mean error rate of the k most confident answers over every k: from 0 (best) to 1."""

    aurc: Floats
    excess_aurc: Floats
    accuracy_at_half: Floats
    gain_at_half: Floats


def risk_coverage(right: Floats, wrong: Floats) -> Risk:
    """From the counts at each level of confidence, lowest first."""
    right, wrong = right[::-1], wrong[::-1]
    sizes, all_right, all_wrong = right + wrong, right.sum(0), wrong.sum(0)
    n = all_right + all_wrong
    before = sizes.cumsum(0) - sizes
    half = np.ceil(n / 2)
    at_half = ratio((right * (half - before).clip(0, sizes) / np.maximum(sizes, 1)).sum(0), half)
    area = ratio(_summed_risk(sizes, wrong), n)
    best = ratio(_summed_risk(np.stack([all_right, all_wrong]), np.stack([0 * all_wrong, all_wrong])), n)
    return Risk(area, area - best, at_half, at_half - ratio(all_right, n))


def _summed_risk(sizes: Floats, wrong: Floats) -> Floats:
    """The sum of risk(k) over k. Across one tie it has a closed form in harmonic numbers."""
    filled = sizes.cumsum(0)
    harmonic = np.diff(digamma(filled + 1), axis=0, prepend=digamma(1))
    # How many more errors there are so far than there would be at this tie's own rate.
    surplus = wrong.cumsum(0) - filled * wrong / np.maximum(sizes, 1)
    total: Floats = (wrong + surplus * harmonic).sum(0)
    return total
