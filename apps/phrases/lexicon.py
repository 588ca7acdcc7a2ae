"""A phrase and how people read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

SCALE = np.arange(101) / 100


@dataclass(frozen=True)
class Phrase:
    """`counts[k]` readers took the phrase to mean k percent."""

    text: str
    counts: tuple[int, ...]

    @cached_property
    def n(self) -> int:
        return sum(self.counts)

    @cached_property
    def shares(self) -> NDArray[np.float64]:
        return np.array([count / self.n for count in self.counts])

    @cached_property
    def mean(self) -> float:
        return float(self.shares @ SCALE)

    @cached_property
    def quartiles(self) -> list[float]:
        return [float(value) for value in np.quantile(np.repeat(SCALE, self.counts), [0.25, 0.5, 0.75])]

    def expected_gap(self, intended: float) -> float:
        """How far a reader's number lands from the intended probability, on average."""
        return float(self.shares @ np.abs(SCALE - intended))


Phrases = dict[str, Phrase]
