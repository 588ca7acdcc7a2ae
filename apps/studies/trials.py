"""Tidy rows as columns, for statistics. They may be a study's own, simulated, or imported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from apps.metrics.crossed import crossed_mean
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats, Indices, Mask
from apps.studies.design import Contrast, Design, Row

BATCH = 10_000
UNUSED = frozenset(
    {"mode", "analysed", "outcome", "version", "cell", "step", "role", "device", "responded_at", "reader"}
)


@dataclass(frozen=True)
class Trials:
    columns: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, rows: Iterable[Row]) -> Self:
        parts: dict[str, list[NDArray[Any]]] = defaultdict(list, participant=[np.array([], object)])
        count = 0
        for batch in batched(rows, BATCH, strict=False):
            for name in {*parts, *set().union(*batch)} - UNUSED:
                gap = [np.full(count, None)] * (name not in parts)
                parts[name] += [*gap, np.array([row.get(name) for row in batch], object)]
            count += len(batch)
        return cls({name: np.concatenate(own) for name, own in parts.items()})

    def __len__(self) -> int:
        return len(self.columns["participant"])

    def __getitem__(self, name: str) -> Floats:
        """A column of numbers, with NaN for what is missing."""
        return self.columns[name].astype(float) if name in self.columns else np.full(len(self), np.nan)

    def texts(self, name: str) -> NDArray[Any]:
        return self.columns.get(name, np.full(len(self), None))

    def where(self, kept: Mask | Indices) -> Self:
        return replace(self, columns={name: column[kept] for name, column in self.columns.items()})

    def having(self, *names: str) -> Self:
        return self.where(np.logical_and.reduce([~np.isnan(self[name]) for name in names]))

    def coded(self, *names: str) -> tuple[Indices, list[tuple[Any, ...]]]:
        """Each row's number among the distinct values, and those values as they first occur."""
        known: dict[tuple[Any, ...], int] = {}
        keys = zip(*map(self.texts, names), strict=True) if names else [()] * len(self)
        return np.array([known.setdefault(key, len(known)) for key in keys], np.intp), list(known)

    def groups(self, *names: str) -> Iterator[tuple[tuple[Any, ...], Self]]:
        codes, keys = self.coded(*names)
        places = np.split(codes.argsort(kind="stable"), np.bincount(codes).cumsum()[:-1])
        return ((key, self.where(own)) for key, own in zip(keys, places, strict=False))

    def by_condition(self, design: Design) -> dict[str, Self]:
        """In the design's order, under their levels. With no factor there is one, "All"."""
        factors = [factor for factor in design.varied if factor.name != "pair"]

        def place(key: Sequence[str]) -> list[int]:
            return [[*factor.levels, level].index(level) for factor, level in zip(factors, key, strict=True)]

        def label(key: Sequence[str]) -> str:
            named = (
                f"{f.name} {v}" if f.name in ("accuracy", "sensitivity") else str(v)
                for f, v in zip(factors, key, strict=True)
            )
            text = ", ".join(named) or "All"
            return text[0].upper() + text[1:]

        found = sorted(self.groups(*(factor.name for factor in factors)), key=lambda group: place(group[0]))
        return {label(key): own for key, own in found}

    @cached_property
    def people(self) -> Indices:
        return self.coded("participant")[0]

    @cached_property
    def items(self) -> Indices:
        return self.coded("item")[0]

    def mean(self, values: Floats, is_share: bool = False) -> Estimate:
        """Of values from -1 to 1."""
        found = crossed_mean(values, self.people, self.items)
        return clipped(found, 0 if is_share else -1, 1)


def clipped(found: Estimate, low: float, high: float) -> Estimate:
    """Without the part of its interval that is impossible."""
    if found.value is None or found.low is None or found.high is None:
        return found
    return replace(found, low=max(found.low, min(low, found.value)), high=min(found.high, max(high, found.value)))


def contrast_of(trials: Trials, contrast: Contrast, design: Design) -> Estimate:
    values = trials[contrast.measure]
    if not contrast.factor:
        measure = design.measures[contrast.measure]
        null = measure.null or 0
        return clipped(trials.mean(values - null), -null if measure.is_binary else -1, 1 - null)
    levels = trials.texts(contrast.factor)
    compared = np.where((levels == contrast.first) | (levels == contrast.second), values, np.nan)
    side = (levels == contrast.second).astype(np.intp)
    return clipped(crossed_mean(compared, trials.people, trials.items, side), -1, 1)
