"""A figure as it is reported: with its n, its 95% interval, and the reason for anything missing."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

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


def proportion(hits: int, n: int, reason_if_empty: str) -> Estimate:
    """A share with Wilson's interval, which stays honest at 0 and 1, where a bootstrap has no width."""
    if n == 0:
        return Estimate(None, reason=reason_if_empty)
    centre = (hits + Z_95**2 / 2) / (n + Z_95**2)
    half = Z_95 * sqrt(hits * (n - hits) / n + Z_95**2 / 4) / (n + Z_95**2)
    share = hits / n
    return Estimate(share, min(share, max(0.0, centre - half)), max(share, min(1.0, centre + half)), n)
