"""Maps from confidence to the probability of being right, fitted on half of the questions and scored on the rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, log_expit, logit

from apps.metrics.comparison import Contrast, against
from apps.metrics.estimate import Estimate
from apps.metrics.measures import GRADED, score
from apps.metrics.sheet import Sheet
from apps.metrics.weights import Floats, levels

CLIP = 0.001
FOLDS = 5
FEWEST_OF_A_GRADE = 5


@dataclass(frozen=True)
class Map:
    """A fitted map, and its parameters in words."""

    apply: Callable[[Floats], Floats]
    description: str


@dataclass(frozen=True)
class Recalibration:
    """`change` is the Brier score minus that of the confidence as it was."""

    method: str
    description: str
    ece: Estimate
    brier: Estimate
    change: Contrast | None


def log_odds(probability: Floats) -> Floats:
    return np.asarray(logit(probability.clip(CLIP, 1 - CLIP)))


def _logistic(columns: Floats, targets: Floats, lowest: float | None = None) -> Floats:
    def loss(weights: Floats) -> tuple[float, Floats]:
        z = weights @ columns
        return float(np.mean((1 - targets) * z - log_expit(z))), columns @ (expit(z) - targets) / len(z)

    start, bounds = np.ones(len(columns)), [(lowest, None)] * len(columns)
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-13, "gtol": 1e-9})
    return np.asarray(fit.x)


def fit_temperature(correct: Floats, confidence: Floats) -> Map:
    """Divide the log-odds by one number (Guo et al. 2017), of at most 1,000."""
    scale = float(_logistic(log_odds(confidence)[None], correct, lowest=0.001)[0])
    return Map(lambda p: np.asarray(expit(scale * log_odds(p))), f"Log-odds divided by {1 / scale:.3g}.")


def fit_platt(correct: Floats, confidence: Floats, is_probability: bool) -> Map:
    """A logistic curve, with Platt's (1999) softened targets, which keep it finite on separated data."""

    def feature(values: Floats) -> Floats:
        return log_odds(values) if is_probability else values

    x, right, wrong = feature(confidence), correct.sum(), (1 - correct).sum()
    centre, unit = x.mean(), x.std() if np.ptp(x) else np.inf
    targets = np.where(correct == 1, (right + 1) / (right + 2), 1 / (wrong + 2))
    weight, offset = _logistic(np.array([(x - centre) / unit, np.ones_like(x)]), targets)
    slope, intercept = weight / unit, offset - weight * centre / unit
    words = f"Log-odds = {slope:.3g} × {'its log-odds' if is_probability else 'confidence'} {intercept:+.3g}."
    return Map(lambda p: np.asarray(expit(slope * feature(p) + intercept)), words)


def fit_isotonic(correct: Floats, confidence: Floats) -> Map:
    """The best map that never falls, joined by straight lines between the values that were seen."""
    distinct, level = levels(confidence)
    sizes = np.bincount(level).astype(float)
    fitted = isotonic_regression(np.bincount(level, correct) / sizes, weights=sizes).x.clip(0, 1)
    steps = len(np.unique(fitted))
    return Map(lambda p: np.interp(p, distinct, fitted), f"A rising map with {steps} step{'s' * (steps != 1)}.")


def cross_fitted(correct: Floats, confidence: Floats, item: NDArray[np.int64]) -> Floats | None:
    """Each confidence through a Platt map that was fitted on other questions, so that its own grade has no say.

    An ungraded row is NaN in `correct`. None if some fold leaves too few right or wrong answers.
    """
    mapped, fold = np.empty(len(item)), np.unique(item, return_inverse=True)[1] % FOLDS
    for own in range(FOLDS):
        others = (fold != own) & ~np.isnan(correct)
        if min(correct[others].sum(), (1 - correct[others]).sum()) < FEWEST_OF_A_GRADE:
            return None
        mapped[fold == own] = fit_platt(correct[others], confidence[others], True).apply(confidence[fold == own])
    return mapped


def recalibrate(sheet: Sheet, resamples: int) -> list[Recalibration]:
    """Each method's scores on the held-out half; none if the other half has too few right or wrong answers."""
    fitting, held_out = sheet.having(*GRADED).halves()
    y, p, is_probability = fitting["correct"], fitting["confidence"], sheet.design.is_probability
    if min(y.sum(), (1 - y).sum()) < FEWEST_OF_A_GRADE or not len(held_out):
        return []
    maps = {"Platt": fit_platt(y, p, is_probability), "Isotonic": fit_isotonic(y, p)}
    if is_probability:
        maps = {"As it is": Map(np.asarray, "No change."), "Temperature": fit_temperature(y, p), **maps}
    # Numbering rows that have no question of their own pairs each with itself.
    design, item = replace(sheet.design, is_probability=True), held_out.unit + 1
    sheets = [
        Sheet.of(design, item=item, correct=held_out["correct"], confidence=fitted.apply(held_out["confidence"]))
        for fitted in maps.values()
    ]
    changes = [None, *against(sheets[0], sheets[1:], "brier", resamples)] if is_probability else [None] * len(maps)
    return [
        Recalibration(method, fitted.description, **score(mapped, ("ece", "brier"), resamples), change=change)
        for (method, fitted), mapped, change in zip(maps.items(), sheets, changes, strict=True)
    ]
