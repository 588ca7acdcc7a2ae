"""Whether stated confidence matches intrinsic confidence. Every score runs from 0 to 1, and higher is better.

MFG and cMFG follow Liu et al. 2025 (arXiv:2505.24858) and cMFG* Liu et al. 2026 (arXiv:2606.32032).
docs/methods.md lists where they differ from the published code.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from apps.metrics.bootstrap import resample_rows
from apps.metrics.calibration import bin_means
from apps.metrics.estimate import Estimate
from apps.metrics.weights import BINS, Floats, fixed_bins, levels, mean, ratio, totals

NO_ROWS = "No answer has both a stated and an intrinsic confidence."


@dataclass(frozen=True)
class Faithfulness:
    mfg: Estimate
    cmfg: Estimate
    cmfg_star: Estimate
    best_constant: Estimate
    occupied_bins: int
    support_width: float | None


def score_response(units: Iterable[tuple[float | None, float | None]]) -> tuple[float | None, float | None]:
    """A response's (faithfulness, intrinsic confidence), over those (stated, intrinsic) units that are valid."""
    valid = [(e, c) for e, c in units if e is not None and c is not None and 0 <= e <= 1]
    if not valid:
        return None, None
    return 1 - fmean(abs(e - c) for e, c in valid), fmean(c for _, c in valid)


def score_run(faithfulness: Floats, intrinsic: Floats) -> Faithfulness:
    """Score one row per response. Rows with a NaN are left out."""
    kept = ~np.isnan(faithfulness + intrinsic)
    faithfulness, intrinsic, n = faithfulness[kept], intrinsic[kept].round(9), int(kept.sum())
    if n == 0:
        missing = Estimate(None, reason=NO_ROWS)
        return Faithfulness(missing, missing, missing, missing, 0, None)
    draws = resample_rows(_scores, faithfulness, intrinsic) | resample_rows(_best_constant, intrinsic)
    scores = {name: values.estimate(n, NO_ROWS) for name, values in draws.items()}
    width = float(np.ptp(intrinsic))
    if width == 0:
        reason = "Every answer has the same intrinsic confidence, so this is the plain mean (MFG)."
        scores["cmfg_star"] = replace(scores["cmfg_star"], reason=reason)
    return Faithfulness(**scores, occupied_bins=len(np.unique(fixed_bins(intrinsic))), support_width=width)


def correlation(stated: Floats, intrinsic: Floats) -> Estimate:
    """Pearson's r between the two confidences, from -1 to 1. Rows with a NaN are left out."""

    def pearson(e: Floats, c: Floats, weights: Floats) -> dict[str, Floats]:
        def covariance(a: Floats, b: Floats) -> Floats:
            return (mean(a * b, weights) - mean(a, weights) * mean(b, weights)).round(12)

        return {"r": ratio(covariance(e, c), np.sqrt(covariance(e, e) * covariance(c, c))).clip(-1, 1)}

    kept = ~np.isnan(stated + intrinsic)
    if not kept.any():
        return Estimate(None, reason=NO_ROWS)
    return resample_rows(pearson, stated[kept], intrinsic[kept])["r"].estimate(
        int(kept.sum()), "It needs both confidences to vary."
    )


def _scores(faithfulness: Floats, intrinsic: Floats, weights: Floats) -> dict[str, Floats]:
    distinct, level = levels(intrinsic)
    counts = totals(level, weights)
    shares = _level_shares(distinct, counts)
    # Tied rows share their mean, which equals averaging the published score over every order of the ties.
    level_means = np.nan_to_num(ratio(totals(level, weights, faithfulness), counts))
    return {
        "mfg": mean(faithfulness, weights),
        "cmfg": np.nanmean(bin_means(faithfulness, intrinsic, weights), axis=0),
        "cmfg_star": (shares * level_means).sum(0),
    }


def _best_constant(intrinsic: Floats, weights: Floats) -> dict[str, Floats]:
    """The cMFG* of always stating the weighted median, which has the least weighted absolute error."""
    distinct, level = levels(intrinsic)
    shares = _level_shares(distinct, totals(level, weights))
    constant = distinct[(shares.cumsum(0) < 0.5).sum(0)]
    return {"best_constant": 1 - (shares * np.abs(distinct[:, None] - constant)).sum(0)}


def _level_shares(distinct: Floats, counts: Floats) -> Floats:
    """How much of cMFG* rests on each distinct confidence, in each draw.

    Sorted rows fill bins of equal count, a bin weighs as much as the stretch of the confidence axis that it
    covers, and it shares that weight among its rows.
    """
    n = int(counts[:, 0].sum())
    bins = min(BINS, n)
    ends = np.cumsum(n // bins + (np.arange(bins) < n % bins)).tolist()
    filled = counts.cumsum(0)

    def confidence_of(row: int) -> Floats:
        found: Floats = distinct[(filled <= row).sum(0)]
        return found

    inner = [(confidence_of(end - 1) + confidence_of(end)) / 2 for end in ends[:-1]]
    edges = [confidence_of(0), *inner, confidence_of(n - 1)]
    shares = np.zeros_like(counts)
    for start, end, width in zip([0, *ends], ends, np.diff(edges, axis=0), strict=False):
        rows_inside = filled.clip(start, end) - (filled - counts).clip(start, end)
        shares += rows_inside * width / (end - start)
    support = edges[-1] - edges[0]
    return np.where(support > 0, ratio(shares, support), counts / n)
