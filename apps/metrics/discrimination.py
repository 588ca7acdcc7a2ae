"""How well confidence tells right answers from wrong ones."""

from typing import NamedTuple

import numpy as np
from scipy.special import entr, ndtri

from apps.metrics.bootstrap import SEED
from apps.metrics.weights import Floats, Indices, levels, ratio, tally, totals

SHUFFLES = 2_000


def auroc2_by_person(correct: Floats, confidence: Floats, people: Indices, weights: Floats) -> Floats:
    """The chance that a right answer has more confidence than a wrong one, ties counting half.

    From 0 to 1; 0.5 is chance and higher is better. One row for each distinct value of `people`, in order,
    and NaN for one who met only right or only wrong answers.
    """
    distinct, level = levels(confidence)
    cells, cell = np.unique(people * len(distinct) + level, return_inverse=True)
    owner = np.unique(cells // len(distinct), return_inverse=True)[1]
    right, wrong = tally(correct, cell, weights)
    all_right, all_wrong = totals(owner, right), totals(owner, wrong)
    # The running count of wrong answers also holds those of earlier people, which are then taken off.
    wins = totals(owner, right * (wrong.cumsum(0) - wrong / 2)) - all_right * (all_wrong.cumsum(0) - all_wrong)
    return ratio(wins, all_right * all_wrong)


def auroc2(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    area: Floats = auroc2_by_person(correct, confidence, np.zeros(len(correct), dtype=np.intp), weights)[0]
    return area


def meta_i2r(right: Floats, wrong: Floats) -> Floats:
    """The share of correctness's entropy that the confidence bin explains (Dayan 2023), from 0 to 1.

    This is the plug-in value, which is biased upward. `shuffled_i2r` shows by how much.
    """

    def entropy(right: Floats, wrong: Floats) -> Floats:
        times_count: Floats = entr(right) + entr(wrong) - entr(right + wrong)
        return times_count

    return 1 - ratio(entropy(right, wrong).sum(0), entropy(right.sum(0), wrong.sum(0)))


def shuffled_i2r(right: Floats, wrong: Floats) -> Floats:
    """Meta-I2r of one table, with the grades dealt out at random among its answers again and again."""
    sizes = (right + wrong).astype(np.int64).ravel()
    dealt = np.random.default_rng(SEED).multivariate_hypergeometric(sizes, int(right.sum()), SHUFFLES).T
    return meta_i2r(dealt.astype(float), (sizes[:, None] - dealt).astype(float))


class ZRoc(NamedTuple):
    slope: Floats
    d_a: Floats
    r_squared: Floats


def z_points(counts: Floats) -> Floats:
    """The z-score of the share above each inner edge; NaN where that share is 0 or 1."""
    above = 1 - ratio(counts.cumsum(0)[:-1], counts.sum(0))
    return np.where((above > 0) & (above < 1), ndtri(above), np.nan)


def z_roc(right: Floats, wrong: Floats) -> ZRoc:
    """The least-squares line of z(right) on z(wrong). It needs three points."""
    # An empty bin would repeat its neighbour's point.
    usable = ~np.isnan(z_points(right) + z_points(wrong)) & ((right + wrong)[:-1] > 0)
    n = np.where(usable.sum(0) < 3, np.nan, usable.sum(0))
    x, y = (np.where(usable, z_points(counts), 0) for counts in (wrong, right))
    mean_x, mean_y = x.sum(0) / n, y.sum(0) / n
    dx, dy = (x - mean_x) * usable, (y - mean_y) * usable
    xx, xy, yy = ((a * b).sum(0) for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    slope = ratio(xy, np.where(xx > 1e-18, xx, 0))
    return ZRoc(slope, (mean_y - slope * mean_x) * np.sqrt(2 / (1 + slope**2)), ratio(slope * xy, yy))
