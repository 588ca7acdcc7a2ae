"""One condition's trials, as the statistics take them: a model's run, say, or one participant."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from apps.metrics.bootstrap import SEED, Draws, Resampler
from apps.metrics.task import Task
from apps.metrics.weights import Floats, Indices, Mask

# `stimulus` is 0 or 1, for the right one of two choices. `knowledge` is the share of resamples that are right.
# `gap` is the mean of |stated - intrinsic| over the sentences of an answer that is scored by sentence.
VALUES = ("correct", "confidence", "stimulus", "stated", "intrinsic", "knowledge", "gap")
# `item` is a number that stands for the question, or 0 if that is unknown. `domain` indexes `Sheet.domains`.
ROW = np.dtype([("item", np.int64), ("domain", np.int32), *((name, float) for name in VALUES)])
TENTHS = tuple(step / 10 for step in range(1, 11))
FEWEST_ITEMS = 20
FEWEST_OF_A_GRADE = 15


def sampled_items(item: NDArray[np.int64]) -> NDArray[np.int64]:
    """The distinct questions. There are none if they are unknown, or if a handful is asked over and over,
    since those are then a fixed part of the design and no sample."""
    items = np.unique(item, return_counts=True)[0]
    return items[:0] if 0 in items or len(items) < min(FEWEST_ITEMS, len(item) / 2) else items


@dataclass(frozen=True)
class Design:
    """What decides the measures. Edges are fixed here so that domains and resamples all share them.

    Items can be matched only within one `numbering`, such as a file's own ids; questions' texts have "".
    """

    task: Task = Task.OPEN_ENDED
    is_probability: bool = True
    edges: tuple[float, ...] = TENTHS
    rating_edges: tuple[float, ...] = (0.5, 0.75, 0.9)
    padding: float | None = None
    numbering: str = ""
    pools_people: bool = False


@dataclass(frozen=True)
class Sheet:
    """Rows of the type ROW. NaN is a missing value."""

    rows: NDArray[Any]
    design: Design = Design()
    domains: tuple[str, ...] = ("",)

    @classmethod
    def of(cls, design: Design, **columns: ArrayLike) -> Self:
        rows = np.zeros(np.size(next(iter(columns.values()))), ROW)
        for name, values in (dict.fromkeys(VALUES, np.nan) | columns).items():
            rows[name] = values
        return cls(rows, design)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Floats:
        return np.ascontiguousarray(self.rows[name])

    def where(self, kept: Mask) -> Self:
        return self if kept.all() else replace(self, rows=self.rows[kept])

    def having(self, *names: str) -> Self:
        return self.where(np.logical_and.reduce([~np.isnan(self.rows[name]) for name in names]))

    @cached_property
    def items(self) -> NDArray[np.int64]:
        return sampled_items(self.rows["item"])

    @property
    def repeats(self) -> float:
        """The mean number of rows for a question. A stray duplicate does not count."""
        return len(self) / len(self.items) if 0 < len(self.items) < 0.98 * len(self) else 1

    @property
    def is_thin(self) -> bool:
        """Whether right or wrong answers are too rare for plain resampling."""
        right = self["correct"].sum()
        return bool(min(right, len(self) - right) < FEWEST_OF_A_GRADE * self.repeats)

    @cached_property
    def unit(self) -> Indices:
        """Each row's question, or else its place in sorted order, so that the order of rows never matters."""
        if len(self.items):
            return np.searchsorted(self.items, self.rows["item"])
        return np.lexsort([self[name] for name in VALUES]).argsort()

    def resampler(self, resamples: int, stream: int = 0) -> Resampler:
        return Resampler(Draws(len(self.items) or len(self), resamples, stream), self.unit, self.repeats == 1)

    def halves(self) -> tuple[Self, Self]:
        """A seeded split by question: one half to fit on, and one to judge on."""
        is_held_out = (np.random.default_rng(SEED).permutation(len(self.items) or len(self)) % 2 == 1)[self.unit]
        return self.where(~is_held_out), self.where(is_held_out)
