"""The points of curves and maps, each with the stretch of confidence that holds its answers."""

from dataclasses import dataclass

import numpy as np

from apps.metrics.binning import MOST_LUMPS, bin_of, fixed_bins, quantile_edges
from apps.metrics.estimate import Estimate, proportion
from apps.metrics.sheet import Sheet
from apps.metrics.weights import Floats, Indices, Mask

MOST_STEPS = 40
MASTERED = 0.8
MISSING = 0.1
STATES = ("mastered", "confused", "missing")


@dataclass(frozen=True)
class Bin:
    least: float
    most: float
    confidence: float
    accuracy: Estimate


@dataclass(frozen=True)
class Bar:
    least: float
    most: float
    confidence: float
    right: int
    wrong: int


@dataclass(frozen=True)
class Step:
    """The answers with at least `threshold` confidence: their share of all, of right and of wrong answers."""

    threshold: float
    coverage: float
    risk: Estimate
    hits: Estimate
    false_alarms: Estimate


@dataclass(frozen=True)
class Patch:
    """Answers that are alike in stated and in intrinsic confidence. Each is (least, mean, most)."""

    stated: tuple[float, float, float]
    intrinsic: tuple[float, float, float]
    n: int


def _groups(bins: Indices) -> list[Indices]:
    order = np.argsort(bins, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(bins[order])) + 1)


def _span(values: Floats) -> tuple[float, float, float]:
    return float(values.min()), float(values.mean()), float(values.max())


def reliability(graded: Sheet) -> list[Bin]:
    """Accuracy in ECE's ten bins or, where confidence is no probability, in meta-I2r's."""
    correct, confidence, design = graded["correct"], graded["confidence"], graded.design
    bins = []
    for rows in _groups(fixed_bins(confidence) if design.is_probability else bin_of(confidence, design.edges)):
        least, centre, most = _span(confidence[rows])
        bins.append(Bin(least, most, centre, proportion(correct[rows].sum(), len(rows), repeats=graded.repeats)))
    return bins


def usage(graded: Sheet) -> list[Bar]:
    """Each value that is used or, for continuous confidence, bins of equal width."""
    correct, confidence = graded["correct"], graded["confidence"]
    distinct = np.unique(confidence)
    edges = (
        distinct[1:] if len(distinct) <= MOST_LUMPS else np.linspace(distinct[0], distinct[-1], MOST_STEPS + 1)[1:-1]
    )
    bars = []
    for rows in _groups(bin_of(confidence, edges)):
        least, _, most = _span(confidence[rows])
        right = int(correct[rows].sum())
        bars.append(Bar(least, most, (least + most) / 2, right, len(rows) - right))
    return bars


def steps(graded: Sheet, bins: Indices | None = None) -> list[Step]:
    """The type-2 ROC and the risk-coverage curve, from the highest threshold down."""
    correct, confidence, repeats = graded["correct"], graded["confidence"], graded.repeats
    if bins is None:
        distinct = np.unique(confidence)
        bins = bin_of(
            confidence, distinct[1:] if len(distinct) <= MOST_LUMPS else quantile_edges(confidence, MOST_STEPS)
        )
    all_right, all_wrong, right, wrong, found = correct.sum(), (1 - correct).sum(), 0.0, 0.0, []
    for rows in reversed(_groups(bins)):
        right, wrong = right + correct[rows].sum(), wrong + (1 - correct[rows]).sum()
        shares = ((wrong, right + wrong), (right, all_right), (wrong, all_wrong))
        estimates = (proportion(part, whole, repeats=repeats) for part, whole in shares)
        found.append(Step(float(confidence[rows].min()), float(right + wrong) / len(graded), *estimates))
    return found


def patches(sheet: Sheet) -> list[Patch]:
    """Stated against intrinsic confidence, to the nearest five points."""
    both = sheet.having("stated", "intrinsic")
    stated, intrinsic = both["stated"], both["intrinsic"]
    grid = (21 * (20 * stated).round() + (20 * intrinsic).round()).astype(np.intp)
    return [Patch(_span(stated[rows]), _span(intrinsic[rows]), len(rows)) for rows in _groups(grid) if len(rows)]


def knowledge_map(sheet: Sheet) -> dict[str, dict[str, Estimate]]:
    """The share of questions in each of STATES, for all questions (under "") and for each named domain."""
    known = sheet.having("knowledge")
    questions = known.rows[np.unique(known.unit, return_index=True)[1]]
    state = np.select([questions["knowledge"] >= MASTERED, questions["knowledge"] > MISSING], [0, 1], 2)

    def shares(among: Mask) -> dict[str, Estimate]:
        return {name: proportion((state[among] == code).sum(), int(among.sum())) for code, name in enumerate(STATES)}

    named = {sheet.domains[index]: index for index in np.unique(questions["domain"]) if sheet.domains[index]}
    domains = {name: shares(questions["domain"] == named[name]) for name in sorted(named)}
    return {"": shares(state >= 0), **domains} if len(state) else {}
