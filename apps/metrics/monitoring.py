"""The measures that set confidence against correctness, on any task, with their resamples."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import entr

from apps.metrics import calibration, discrimination
from apps.metrics.binning import bin_of, coarsen, fixed_bins, is_lumpy, quantile_edges
from apps.metrics.bootstrap import Resampler, gather
from apps.metrics.risk import Risk, risk_coverage
from apps.metrics.sheet import Sheet
from apps.metrics.spread import Spread
from apps.metrics.weights import Floats, Indices, levels, mean, ratio, tally

ON_ANY_SCALE = (
    *("mean_confidence", "confidence_right", "confidence_wrong", "effective_values"),
    *("auroc2", "meta_i2r", "zroc_slope", "d_a", *Risk._fields),
)
ON_PROBABILITIES = (
    *("overconfidence", "ece", "ece_equal_mass", "ece_rms"),
    *("brier", *calibration.BrierParts._fields, "brier_remainder"),
)
WITHOUT_GRADES = ("mean_confidence", "effective_values")
BIASED = ("meta_i2r", "ece", "ece_equal_mass", "ece_rms", "reliability", "resolution")
EXTRA_OF_A_GRADE = 1.5
ONE_OUTCOME = "It needs both right and wrong answers."
FEW_POINTS = "It needs three levels of confidence that have right and wrong answers on both sides."
UNDEFINED = {
    "confidence_right": "No answer is right.",
    "confidence_wrong": "No answer is wrong.",
    "zroc_slope": FEW_POINTS,
    "d_a": FEW_POINTS,
}


class _Cuts:
    """The bins, which are set on the observed rows and then serve every resample."""

    def __init__(self, sheet: Sheet) -> None:
        self.confidence, self.edges = sheet["confidence"], sheet.design.edges
        self.is_lumpy = is_lumpy(len(levels(self.confidence)[0]), round(len(sheet) / sheet.repeats))
        self.equal_mass = quantile_edges(self.confidence, 10)
        tenths = [fixed_bins(self.confidence)] if sheet.design.is_probability else []
        bins = (bin_of(self.confidence, edges) for edges in (self.edges, self.equal_mass))
        self.coarse = coarsen(self.confidence, *bins, *tenths)


class _Figures:
    """Every measure on one chunk of resamples. Only what is asked for gets computed."""

    def __init__(self, correct: Floats, confidence: Floats, weights: Floats, cuts: _Cuts) -> None:
        self.y, self.p, self.weights, self.cuts = correct, confidence, weights, cuts

    def __getitem__(self, name: str) -> Floats:
        y, p, weights = self.y, self.p, self.weights
        match name:
            case "mean_confidence":
                return mean(p, weights)
            case "confidence_right" | "confidence_wrong":
                return mean(p, weights, among=y if name == "confidence_right" else 1 - y)
            case "effective_values":
                sizes = np.add(*self.by_level)
                return np.asarray(np.exp(entr(ratio(sizes, sizes.sum(0))).sum(0)))
            case "auroc2":
                return discrimination.auroc2(y, p, weights)
            case "meta_i2r":
                return discrimination.meta_i2r(*self.by_bin)
            case "zroc_slope" | "d_a":
                return self.z_roc.slope if name == "zroc_slope" else self.z_roc.d_a
            case "overconfidence":
                return mean(p - y, weights)
            case "ece" | "ece_equal_mass":
                bins = fixed_bins(p) if name == "ece" else bin_of(p, self.cuts.equal_mass)
                return calibration.bin_gaps(y, p, bins, weights)
            case "ece_rms":
                return calibration.brier_parts(y, p, fixed_bins(p), weights).reliability
            case "brier":
                return calibration.brier(y, p, weights)
            case "brier_remainder":
                return self["brier"] - self["reliability"] + self["resolution"] - self["uncertainty"]
        return np.asarray(getattr(self.risk if name in Risk._fields else self.brier_parts, name))

    @cached_property
    def level(self) -> Indices:
        return levels(self.p)[1]

    @cached_property
    def by_level(self) -> tuple[Floats, Floats]:
        return tally(self.y, self.level, self.weights)

    @cached_property
    def by_bin(self) -> tuple[Floats, Floats]:
        return tally(self.y, bin_of(self.p, self.cuts.edges), self.weights)

    @cached_property
    def z_roc(self) -> discrimination.ZRoc:
        return discrimination.z_roc(*self.by_bin)

    @cached_property
    def risk(self) -> Risk:
        return risk_coverage(*self.by_level)

    @cached_property
    def brier_parts(self) -> calibration.BrierParts:
        groups = self.level if self.cuts.is_lumpy else fixed_bins(self.p)
        return calibration.brier_parts(self.y, self.p, groups, self.weights)


def monitoring_spreads(sheet: Sheet, names: Collection[str], resampler: Resampler) -> dict[str, Spread]:
    correct, cuts = sheet["correct"], _Cuts(sheet)
    distinct, level = levels(cuts.coarse)
    y, p = np.tile([0.0, 1.0], len(distinct)), distinct.repeat(2)
    is_thin = sheet.is_thin or _is_separated(correct, cuts.confidence)

    def resampled(names: Collection[str], extra: float) -> dict[str, Floats]:
        counts = resampler.counts(2 * level + correct.astype(np.intp), len(y))
        if extra:
            shares = (np.bincount(level) / len(level) + 1 / len(distinct)) / 2
            counts = resampler.with_extra_rows(counts, extra * shares.repeat(2), sheet.repeats)
        chunks = (_Figures(y, p, weights, cuts) for weights in counts)
        return gather({name: figures[name] for name in names} for figures in chunks) if names else {}

    values = resampled(names, 0)
    for name, wide in resampled([n for n in names if is_thin and n not in WITHOUT_GRADES], EXTRA_OF_A_GRADE).items():
        if name in BIASED:
            # The extra rows pull one way, which must not be taken for the figure's own bias.
            wide[..., 1::2] = 2 * wide[..., :1] - wide[..., 1::2]
            wide[..., 1:] += np.nan_to_num(values[name][..., 1:] - wide[..., :1]).mean(-1, keepdims=True)
        values[name] = wide
    observed = _Figures(correct, cuts.confidence, np.ones((len(sheet), 1)), cuts)
    is_coarse = cuts.coarse is not cuts.confidence
    if is_coarse:
        # The coarse values give the resamples' scatter, which is then moved onto the exact figure.
        values = {name: drawn - drawn[..., :1] + observed[name] for name, drawn in values.items()}
    spreads = {name: _spread(name, values[name], observed, sheet.repeats > 1) for name in names}
    if is_coarse and "effective_values" in spreads:
        spreads["effective_values"] = Spread.without_interval(reason="Confidence is continuous.")
    return spreads


def _is_separated(correct: Floats, confidence: Floats) -> bool:
    right, wrong = confidence[correct == 1], confidence[correct == 0]
    return bool(right.min() > wrong.max() or wrong.min() > right.max())


def _spread(name: str, values: Floats, observed: _Figures, has_repeats: bool) -> Spread:
    reason = UNDEFINED.get(name, ONE_OUTCOME)
    match name:
        case "ece" | "ece_equal_mass":
            return calibration.ece_spread(values)
        case "reliability" | "resolution":
            return replace(Spread.debiased(values), bounds=(0, 1 if name == "reliability" else 0.25))
        case "effective_values":
            return replace(Spread.debiased(values), bounds=(1, np.inf))
        case "ece_rms":
            squared = Spread.debiased(values)
            root = np.sqrt(squared.lower.clip(0, 1))
            return Spread(squared.value**0.5, root, root)
        case "brier_remainder" if observed.cuts.is_lumpy:
            return Spread.without_interval(0, "Each value of confidence is a group, so nothing remains.")
        case "meta_i2r" if not np.isnan(values[0]):
            plug_in = Spread.percentile(values)
            chance = float(discrimination.shuffled_i2r(*observed.by_bin).mean())
            # Shuffling rows misses the chance that a question's repeats share. Resampling questions sees it.
            chance = max(chance, plug_in.bias) if has_repeats else chance
            centred = plug_in.lower - plug_in.bias - chance
            return Spread(plug_in.value - chance, centred, centred, bounds=(-1, 1))
    return Spread.percentile(values, reason)


def shuffle_p(sheet: Sheet) -> float:
    """How often shuffled grades give at least this meta-I2r; NaN without both right and wrong answers."""
    table = tally(sheet["correct"], bin_of(sheet["confidence"], sheet.design.edges), np.ones((len(sheet), 1)))
    observed, shuffled = discrimination.meta_i2r(*table)[0], discrimination.shuffled_i2r(*table)
    return np.nan if np.isnan(observed) else (1 + int((shuffled >= observed - 1e-12).sum())) / (1 + len(shuffled))
