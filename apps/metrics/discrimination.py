"""How well confidence tells right answers from wrong ones."""

import numpy as np

from apps.metrics.weights import Floats, Indices, levels, ratio, totals


def auroc2_by_person(correct: Floats, confidence: Floats, people: Indices, weights: Floats) -> Floats:
    """The chance that a right answer has more confidence than a wrong one, ties counting half.

    From 0 to 1; 0.5 is chance and higher is better. One row for each distinct value of `people`, in order,
    and NaN for one who met only right or only wrong answers.
    """
    distinct, level = levels(confidence)
    cells, cell = np.unique(people * len(distinct) + level, return_inverse=True)
    owner = np.unique(cells // len(distinct), return_inverse=True)[1]
    right, wrong = totals(cell, weights, correct), totals(cell, weights, 1 - correct)
    all_right, all_wrong = totals(owner, right), totals(owner, wrong)
    # The running count of wrong answers also holds those of earlier people, which are then taken off.
    wins = totals(owner, right * (wrong.cumsum(0) - wrong / 2)) - all_right * (all_wrong.cumsum(0) - all_wrong)
    return ratio(wins, all_right * all_wrong)


def auroc2(correct: Floats, confidence: Floats, weights: Floats) -> Floats:
    area: Floats = auroc2_by_person(correct, confidence, np.zeros(len(correct), dtype=np.intp), weights)[0]
    return area
