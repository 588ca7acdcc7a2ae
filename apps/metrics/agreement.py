"""How far people who label the same units agree. Each figure is 1 for full agreement, and 0 for chance or none."""

from math import exp
from typing import Literal

import numpy as np
from scipy.sparse import csc_array
from scipy.special import fdtri, stdtrit

from apps.metrics.bootstrap import Draws, Resampler, gather
from apps.metrics.estimate import Estimate
from apps.metrics.spread import Spread
from apps.metrics.weights import Floats, Indices, levels, ratio

Level = Literal["nominal", "ordinal", "interval"]

RESAMPLES = 2_000
NO_VARIETY = "It needs items that two people judged, and judgements that vary."


def _pairable(units: Indices, values: Floats) -> tuple[Indices, Floats]:
    """Without missing values, and then without units that have only one."""
    units, values = units[~np.isnan(values)], values[~np.isnan(values)]
    kept = np.bincount(units)[units] > 1
    return np.unique(units[kept], return_inverse=True)[1], values[kept]


def alpha(units: Indices, values: Floats, level: Level) -> Estimate:
    """Krippendorff's (2011). Its interval is from a jackknife over units, with ordinal data's ranks held fixed.

    It is formed on the scale of log F, where it is near normal. A percentile bootstrap misses twice as often as it
    should with a few dozen units.
    """
    units, values = _pairable(units, values)
    (distinct, codes), sizes = levels(values), np.bincount(units)
    if len(distinct) < 2:
        return Estimate(None, n=len(sizes), reason=NO_VARIETY)
    if level == "nominal":
        moments = np.array([np.bincount(units, codes == code) for code in range(len(distinct))], float)
    else:
        # The ordinal distance is the squared difference of mid-ranks.
        counts = np.bincount(codes)
        x = (counts.cumsum() - counts / 2)[codes] if level == "ordinal" else values
        x = (x - x.mean()) / x.std()
        moments = np.array([np.bincount(units, x), np.bincount(units, x * x)])

    def disagreement(n: Floats, own: Floats) -> Floats:
        """The sum of distances over pairs of values, divided by n - 1."""
        return ratio(n**2 - (own**2).sum(0) if level == "nominal" else n * own[1] - own[0] ** 2, n - 1)

    by_unit = np.vstack([disagreement(sizes.astype(float), moments), sizes, moments])
    sums = by_unit.sum(1, keepdims=True) - np.pad(by_unit, ((0, 0), (1, 0)))
    expected, n, k = disagreement(sums[1], sums[2:]), len(sizes), float(sizes.mean())
    alphas = 1 - ratio(sums[0], np.where(expected > 1e-9, expected, 0))
    value, error = float(alphas[0]), float(alphas[1:].std() * (n - 1) ** 0.5)
    if not error > 1e-9 or (above := 1 + (k - 1) * value) <= 0:
        return Estimate(value, n=n, reason="No interval: it rests on one item, or no item changes it.")
    reach = min(30, float(stdtrit(n - 1, 0.975)) * error * k / (above * (1 - value)))
    low, high = ((f - 1) / (f + k - 1) for f in (above / (1 - value) * exp(side * reach) for side in (-1, 1)))
    return Estimate(value, low, high, n)


def one_way_icc(units: Indices, values: Floats) -> tuple[Estimate, Estimate]:
    """Of one rating, and of a unit's mean: ICC(1) and ICC(1, k) of Shrout and Fleiss (1979), with F intervals.

    Where units have different numbers of ratings, k is the usual adjusted mean number.
    """
    units, values = _pairable(units, values)
    sizes = np.bincount(units)
    if len(sizes) < 2 or np.ptp(means := np.bincount(units, values) / sizes) < 1e-12:
        return (Estimate(None, n=len(sizes), reason="It needs two items, each rated twice, whose means differ."),) * 2
    above, below = len(sizes) - 1, len(values) - len(sizes)
    between, within = sizes @ (means - values.mean()) ** 2 / above, ((values - means[units]) ** 2).sum() / below
    k = (len(values) - sizes @ sizes / len(values)) / above
    # The inverse of F, which stays finite when raters agree exactly.
    inverse = within / between * np.array([1, fdtri(above, below, 0.975), 1 / fdtri(below, above, 0.975)])
    single, mean = ((1 - inverse) / (1 + (k - 1) * inverse)).tolist(), (1 - inverse).tolist()
    return Estimate(single[0], single[1], single[2], len(sizes)), Estimate(mean[0], mean[1], mean[2], len(sizes))


def pooled_f1(matched: Floats, marked: Floats) -> Estimate:
    """From each unit's matches and its spans, both summed over its pairs of annotators. Units are resampled."""
    if not marked.any():
        return Estimate(None, n=len(marked), reason="It needs items that two people labelled, and a span in one.")
    sums = Resampler(Draws(len(marked), RESAMPLES), np.arange(len(marked))).sums(
        csc_array(np.array([2.0 * matched, marked]))
    )
    return Spread.percentile(gather({"f1": ratio(own[0], own[1])} for own in sums)["f1"]).estimate(len(marked))
