"""A figure as it is reported: with its n, its 95% interval, and the reason for anything missing."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from apps.metrics.weights import Floats

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str | None = None

    def as_json(self) -> dict[str, float | str | None]:
        return {"value": self.value, "low": self.low, "high": self.high, "reason": self.reason}


def wilson(share: ArrayLike, n: ArrayLike, z: float = Z_95) -> tuple[Floats, Floats]:
    """Wilson's interval, which stays honest at 0 and 1, where a bootstrap has no width."""
    p, spread = np.asarray(share, dtype=float), z**2 / np.asarray(n)
    centre, half = (p + spread / 2) / (1 + spread), np.sqrt(p * (1 - p) * spread + spread**2 / 4) / (1 + spread)
    return np.clip(centre - half, 0, p), np.clip(centre + half, p, 1)


def proportion(hits: float, n: float, reason_if_empty: str = "", repeats: float = 1) -> Estimate:
    """A share with its interval. Where each question has `repeats` rows, they count as one."""
    if n == 0:
        return Estimate(None, reason=reason_if_empty)
    low, high = wilson(hits / n, max(1, n / repeats))
    return Estimate(float(hits / n), float(low), float(high), int(n))
