"""Which answers must go to a person so that the rest are right often enough."""

from dataclasses import dataclass

import numpy as np

from apps.metrics.estimate import Estimate, proportion, wilson
from apps.metrics.measures import GRADED
from apps.metrics.sheet import Sheet
from apps.metrics.weights import Floats, levels

FEWEST_KEPT = 10


@dataclass(frozen=True)
class Deferral:
    """Keep answers with at least `threshold` confidence. Both shares are measured on held-out questions."""

    threshold: float
    deferred: Estimate
    accuracy: Estimate


def _reached(fitting: Sheet, cautious: bool) -> tuple[Floats, Floats]:
    """Each threshold that keeps enough answers, and the share of those that are right."""
    distinct, level = levels(fitting["confidence"])
    kept, right = (np.bincount(level, counted)[::-1].cumsum()[::-1] for counted in (None, fitting["correct"]))
    reached = wilson(right / kept, kept / fitting.repeats)[0] if cautious else right / kept
    return distinct[kept >= FEWEST_KEPT], reached[kept >= FEWEST_KEPT]


def highest_target(sheet: Sheet) -> float | None:
    reached = _reached(sheet.having(*GRADED).halves()[0], cautious=False)[1]
    return float(reached.max()) if len(reached) else None


def pick_threshold(sheet: Sheet, target: float, cautious: bool) -> Deferral | None:
    """The lowest threshold at which the fitting half reaches `target`, if there is one.

    The luckiest threshold tends to fall short on new questions. A `cautious` one must reach the target with
    the low end of its 95% interval.
    """
    fitting, held_out = sheet.having(*GRADED).halves()
    if not len(held_out):
        return None
    distinct, reached = _reached(fitting, cautious)
    if not len(enough := np.flatnonzero(reached >= target - 1e-12)):
        return None
    threshold = float(distinct[enough[0]])
    grades, repeats = held_out["correct"][held_out["confidence"] >= threshold], held_out.repeats
    return Deferral(
        threshold,
        proportion(len(held_out) - len(grades), len(held_out), repeats=repeats),
        proportion(grades.sum(), len(grades), "No held-out answer is that confident.", repeats),
    )
