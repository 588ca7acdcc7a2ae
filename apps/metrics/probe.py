"""A linear probe: the chance that an answer is right, read from the model's hidden state (Alain and Bengio 2016)."""

import numpy as np

from apps.metrics.bootstrap import SEED
from apps.metrics.recalibration import fit_platt
from apps.metrics.weights import Floats, Indices

FOLDS = 5
FEWEST_OF_A_GRADE = 10
PENALTIES = np.logspace(-2, 2, 9)


def cross_validated(states: Floats, correct: Floats, questions: Indices) -> Floats | None:
    """Each row's probability from a probe that never saw its question. None if either grade is too rare."""
    if min(correct.sum(), (1 - correct).sum()) < FEWEST_OF_A_GRADE:
        return None
    _, first, question = np.unique(questions, return_index=True, return_inverse=True)
    # Folds with unequal accuracy would push each fold's scores against its own grades.
    order = np.lexsort([np.random.default_rng(SEED).random(len(first)), correct[first]])
    fold, found = (order.argsort() % FOLDS)[question], np.empty(len(correct))
    for held_out in (fold == number for number in np.unique(fold)):
        if len(np.unique(correct[~held_out])) < 2:
            return None
        found[held_out] = _fit_and_apply(states[~held_out], correct[~held_out], states[held_out])
    return found


def _fit_and_apply(states: Floats, correct: Floats, new: Floats) -> Floats:
    """Ridge regression, whose leave-one-out scores pick the penalty and are then mapped to probabilities."""
    centre, unit = states.mean(0), states.std(0) * states.shape[1] ** 0.5 + 1e-12
    left, singular, right = np.linalg.svd((states - centre) / unit, full_matrices=False)
    target = correct - correct.mean()
    projected = left.T @ target

    def left_out(penalty: float) -> Floats:
        kept = singular**2 / (singular**2 + penalty)
        scores: Floats = target - (target - left @ (kept * projected)) / (1 - 1 / len(target) - left**2 @ kept)
        return scores

    penalty = min(PENALTIES, key=lambda each: float(((left_out(each) - target) ** 2).sum()))
    weights = right.T @ (singular / (singular**2 + penalty) * projected)
    # Leaving a row out moves the mean against it, which is no signal.
    scores = left_out(penalty) + target / (len(target) - 1)
    return fit_platt(correct, scores, is_probability=False).apply((new - centre) / unit @ weights)
