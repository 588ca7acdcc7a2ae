"""Splitting a file's trials by model, participant or condition, and fixing each group's bins."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from apps.errors import TableError
from apps.metrics.binning import monitoring_edges, rating_edges
from apps.metrics.sheet import sampled_items
from apps.metrics.weights import Floats, Indices
from apps.tables.cells import same_label
from apps.tables.columns import Values
from apps.tables.scales import Scale, number
from apps.trials.columns import FACTORS
from apps.trials.outcomes import label_key

MOST_GROUPS = 5_000
EVERYTHING = "all"
BLANK = "(blank)"


@dataclass
class Group:
    factors: dict[str, str]
    rows: Indices
    signals: dict[str, dict[str, Any]] = field(default_factory=dict)


def label_of(factors: Mapping[str, str], without: str = "") -> str:
    shown = {name: factors[name] for name in FACTORS if name in factors and name != without}
    if len(shown) > 1 and "temperature" in shown:
        shown["temperature"] = f"T = {shown['temperature']}"
    return " · ".join(shown.values()) or EVERYTHING


def temperature_of(factors: Mapping[str, str]) -> float | None:
    try:
        return number(factors["temperature"])
    except KeyError, ValueError:
        return None


def split_groups(columns: Mapping[str, Values]) -> list[Group]:
    """In the order in which people sort labels: "2" before "10"."""
    factors = {name: columns[name].merged(_key(name)) for name in FACTORS if name in columns}
    some = next(iter(columns.values()))
    group = np.zeros_like(some.codes)
    for values in factors.values():
        group = np.unique(group * len(values.texts) + values.codes, return_inverse=True)[1]
    if group.max() >= MOST_GROUPS:
        headers = " and ".join(f"“{values.header}”" for values in factors.values())
        raise TableError(some.file, f"grouping by {headers} makes more than the limit of 5,000 groups.")
    groups = [
        Group({name: values.texts[values.codes[rows[0]]] or BLANK for name, values in factors.items()}, rows)
        for rows in np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
    ]
    return sorted(groups, key=lambda each: [_natural(text) for text in each.factors.values()])


def _key(name: str) -> Callable[[str], str]:
    """Only a temperature is a number: model 4.10 is not model 4.1."""
    return label_key if name == "temperature" else same_label


def _natural(text: str) -> list[str | float]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", text.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def fix_bins(groups: list[Group], signal: str, confidence: Floats, scale: Scale, keys: NDArray[np.int64]) -> None:
    """A rating keeps its steps. Otherwise groups that differ only in temperature share the bins of the one
    nearest to 1, so that their figures can be compared."""
    families = defaultdict(list)
    for group in groups:
        families[label_of(group.factors, without="temperature")].append(group)
    for family in families.values():
        family.sort(key=lambda group: abs((temperature_of(group.factors) or 0) - 1))
        known = [own[~np.isnan(own)] for own in (confidence[group.rows] for group in family)]
        values, reference = np.concatenate(known), next(filter(len, known), known[0])
        if scale.kind == "rating":
            edges = ratings = np.arange(scale.low + 1, scale.high + 1)
        else:
            questions = max(len(sampled_items(keys[g.rows])) or len(g.rows) for g in family)
            edges, ratings = monitoring_edges(values, reference, questions), rating_edges(values, reference)
        bins = {"is_probability": scale.is_probability, "edges": edges.tolist(), "rating_edges": ratings.tolist()}
        for group in family:
            group.signals[signal] = bins
