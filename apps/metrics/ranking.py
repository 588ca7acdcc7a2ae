"""Rankings from paired comparisons."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from apps.metrics.estimate import Z_95, Estimate
from apps.metrics.weights import Floats, Indices

DISCONNECTED = "Some were never compared with the others, even by way of a third."
UNBEATEN = "One of them, or one group, never lost, so its strength has no bound."
MOST_STEPS = 100


def bradley_terry(first: Indices, second: Indices, score: Floats, people: Indices) -> list[Estimate]:
    """Maximum-likelihood log-strengths, centred on 0. `score` is the first's: 1, 0, or 0.5 for a tie.

    The intervals are robust to one person's choices being alike.
    """
    size = max(first.max(), second.max()) + 1
    wins = np.zeros((size, size))
    np.add.at(wins, (first, second), score)
    np.add.at(wins, (second, first), 1 - score)
    met = wins + wins.T
    if connected_components(wins, connection="strong")[0] > 1:
        reason = DISCONNECTED if connected_components(met)[0] > 1 else UNBEATEN
        return [Estimate(None, n=int(n), reason=reason) for n in met.sum(1).round()]
    strength = np.zeros(size)
    for _ in range(MOST_STEPS):
        chance = 1 / (1 + np.exp(strength - strength[:, None]))
        weights = met * chance * chance.T
        inverse = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-12, hermitian=True)
        step = inverse @ (wins - met * chance).sum(1)
        strength += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break
    people = np.unique(people, return_inverse=True)[1]
    slopes = np.zeros((people.max() + 1, size))
    np.add.at(slopes, (people, first), score - chance[first, second])
    np.add.at(slopes, (people, second), chance[first, second] - score)
    reach = Z_95 * np.sqrt(((slopes @ inverse) ** 2).sum(0) * len(slopes) / max(len(slopes) - 1, 1))
    if len(slopes) < 2:
        return [
            Estimate(float(s), n=round(n), reason="An interval needs two people.")
            for s, n in zip(strength, met.sum(1), strict=True)
        ]
    return [
        Estimate(float(s), float(s - r), float(s + r), round(n))
        for s, r, n in zip(strength, reach, met.sum(1), strict=True)
    ]
