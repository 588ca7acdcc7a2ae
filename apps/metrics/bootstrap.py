"""Percentile intervals from seeded resamples, drawn in chunks so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats

SEED = 0
RESAMPLES = 10_000
CHUNK_CELLS = 400_000
NO_SPREAD = "No interval: it never varies."


@dataclass(frozen=True)
class Draws:
    """A statistic on the observed rows (first) and on each resample of them, along the last axis."""

    values: Floats

    def __sub__(self, other: "Draws") -> "Draws":
        """The paired difference. Both must come from the same resamples."""
        return Draws(self.values - other.values)

    def estimate(self, n: int, reason_if_undefined: str) -> Estimate:
        value, resampled = float(self.values[0]), self.values[1:]
        if np.isnan(value):
            return Estimate(None, n=n, reason=reason_if_undefined)
        defined = resampled[~np.isnan(resampled)]
        undefined = 1 - len(defined) / len(resampled)
        # A figure that hangs on one row is undefined in 37% of draws, and the rest say nothing of its error.
        if undefined > 0.25:
            return Estimate(value, n=n, reason="No interval: it rests on too few answers.")
        low, high = np.quantile(defined, [0.025, 0.975]).tolist()
        if high - low < 1e-9:
            return Estimate(value, n=n, reason=NO_SPREAD)
        warning = f"The interval leaves out {undefined:.0%} of bootstrap draws, where it is undefined."
        return Estimate(value, low, high, n, warning if undefined > 0.025 else None)


def gather(chunks: Iterable[dict[str, Floats]]) -> dict[str, Draws]:
    parts = list(chunks)
    return {name: Draws(np.concatenate([part[name] for part in parts], axis=-1)) for name in parts[0]}


def count_draws(counts: Floats, resamples: int, rows: int, seed: int | tuple[int, int]) -> Iterator[Floats]:
    """Yield the observed counts, then resamples of them, in chunks sized for a table of `rows` rows."""
    random = np.random.default_rng(seed)
    chunk = max(1, CHUNK_CELLS // rows)
    yield counts[:, None]
    for start in range(0, resamples, chunk):
        drawn = random.multinomial(int(counts.sum()), counts / counts.sum(), min(chunk, resamples - start))
        yield np.ascontiguousarray(drawn.T, dtype=float)


def resample_rows(
    statistics: Callable[..., dict[str, Floats]], *columns: Floats, resamples: int = RESAMPLES
) -> dict[str, Draws]:
    """Bootstrap `statistics(*columns, weights)` over rows, of which there must be at least one.

    Equal rows are merged first. The cost then depends on the distinct rows alone, and row order cannot
    change an interval.
    """
    cells, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
    draws = count_draws(counts.astype(float), resamples, len(cells), SEED)
    return gather(statistics(*cells.T, weights) for weights in draws)
