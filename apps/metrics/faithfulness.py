"""Whether stated confidence matches intrinsic confidence. Every score runs from 0 to 1, and higher is better.

MFG and cMFG follow Liu et al. 2025 (arXiv:2505.24858) and cMFG* Liu et al. 2026 (arXiv:2606.32032).
docs/statistics.md lists where they differ from the published code.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from scipy.sparse import csc_array, vstack

from apps.metrics.binning import BINS, coarsen, fixed_bins
from apps.metrics.bootstrap import Resampler, gather
from apps.metrics.sheet import Sheet
from apps.metrics.spread import Spread
from apps.metrics.weights import Floats, indicator, levels, ratio, totals

SCORES = ("mfg", "cmfg", "cmfg_star", "best_constant", "gain_over_constant")
NAMES = (*SCORES, "correlation")


def score_responses(stated: Floats, intrinsic: Floats) -> tuple[Floats, Floats]:
    """Each response's faithfulness and intrinsic confidence, over its valid units. A row holds a response's units."""
    valid = (stated >= 0) & (stated <= 1) & ~np.isnan(intrinsic)
    error, confidence = (ratio(v.sum(1, where=valid), valid.sum(1)) for v in (np.abs(stated - intrinsic), intrinsic))
    return 1 - error, confidence


def faithfulness_spreads(sheet: Sheet, names: Collection[str], resampler: Resampler) -> dict[str, Spread]:
    """A short answer is one unit, and a long one brings the mean gap of its own."""
    stated, intrinsic = sheet["stated"], sheet["intrinsic"]
    spreads = {"correlation": _correlation(stated, intrinsic, resampler)} if "correlation" in names else {}
    if not set(names).isdisjoint(SCORES):
        whole, confidence = score_responses(stated[:, None], intrinsic[:, None])
        spreads |= run_spreads(np.where(np.isnan(sheet["gap"]), whole, 1 - sheet["gap"]), confidence, resampler)
    return {name: spreads[name] for name in names}


def run_spreads(faithfulness: Floats, intrinsic: Floats, resampler: Resampler) -> dict[str, Spread]:
    """Score one row per response, none of them missing."""
    intrinsic = intrinsic.round(9)
    distinct, level = levels(coarsen(intrinsic, fixed_bins(intrinsic)))
    features = csc_array(vstack([indicator(level), indicator(level, faithfulness)]))
    values = gather(level_scores(distinct, *np.split(sums, 2)) for sums in resampler.sums(features))
    distinct, level = levels(intrinsic)
    once = np.ones((len(level), 1))
    exact = level_scores(distinct, totals(level, once), totals(level, once, faithfulness))
    spreads = {name: Spread.percentile(drawn - drawn[0] + exact[name]) for name, drawn in values.items()}
    if len(distinct) == 1:
        reason = "Every answer has the same intrinsic confidence, so this is the plain mean (MFG)."
        spreads["cmfg_star"] = replace(spreads["cmfg_star"], reason=reason)
    return spreads


def level_scores(distinct: Floats, counts: Floats, sums: Floats) -> dict[str, Floats]:
    """From the number of rows and the sum of their faithfulness, at each distinct intrinsic confidence."""
    shares, bins = _level_shares(distinct, counts), fixed_bins(distinct)
    by_bin = ratio(totals(bins, sums), totals(bins, counts))
    # Tied rows share their mean, which equals averaging the published score over every order of the ties.
    star = (shares * sums / np.maximum(counts, 1)).sum(0)
    # The weighted median is the constant with the least weighted absolute error.
    constant = distinct[(shares.cumsum(0) >= 0.5).argmax(0)]
    best = 1 - (shares * np.abs(distinct[:, None] - constant)).sum(0)
    return {
        "mfg": ratio(sums.sum(0), counts.sum(0)),
        "cmfg": ratio(np.nansum(by_bin, axis=0), (~np.isnan(by_bin)).sum(0)),
        "cmfg_star": star,
        "best_constant": best,
        "gain_over_constant": star - best,
    }


def _level_shares(distinct: Floats, counts: Floats) -> Floats:
    """How much of cMFG* rests on each distinct confidence, in each draw.

    Sorted rows fill bins of equal count, a bin weighs as much as the stretch of the confidence axis that it
    covers, and it shares that weight among its rows.
    """
    filled = counts.cumsum(0)
    n, place = filled[-1], np.arange(BINS + 1)[:, None]
    # With fewer rows than bins, the last bins are empty and have no width.
    ends = place * (n // BINS) + np.minimum(place, n % BINS)

    def confidence_of(row: Floats) -> Floats:
        found: Floats = distinct[(filled > row.clip(0, n - 1)).argmax(0)]
        return found

    edges = np.array([(confidence_of(end - 1) + confidence_of(end)) / 2 for end in ends])
    shares = np.zeros_like(counts)
    for start, end, width in zip(ends, ends[1:], np.diff(edges, axis=0), strict=False):
        rows_inside = filled.clip(start, end) - (filled - counts).clip(start, end)
        shares += rows_inside * (width / np.maximum(end - start, 1))
    support = edges[-1] - edges[0]
    return np.where(support > 0, ratio(shares, support), ratio(counts, n))


def _correlation(stated: Floats, intrinsic: Floats, resampler: Resampler) -> Spread:
    """Pearson's r, from -1 to 1."""
    if min(np.ptp(stated), np.ptp(intrinsic)) < 1e-9:
        return Spread.without_interval(reason="It needs both confidences to vary.")
    # From the median, a resample that misses every unusual row has a variance of exactly 0.
    e, c = stated - np.median(stated), intrinsic - np.median(intrinsic)

    def pearson(sums: Floats) -> dict[str, Floats]:
        mean_e, mean_c, ee, cc, ec = ratio(sums[1:], sums[0])
        variances = (ee - mean_e**2).clip(min=0) * (cc - mean_c**2).clip(min=0)
        return {"r": ratio(ec - mean_e * mean_c, np.sqrt(variances)).clip(-1, 1)}

    moments = csc_array(np.array([np.ones_like(e), e, c, e * e, c * c, e * c]))
    return Spread.percentile(gather(map(pearson, resampler.sums(moments)))["r"])
