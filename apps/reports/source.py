"""What a report is about. A run and a group of imported trials look the same from here on."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse

from apps.metrics.sheet import ROW, Design, Sheet
from apps.metrics.task import Task
from apps.runs.signals import SIGNALS

SIGNAL_NAMES = {
    "confidence": "Confidence",
    "intrinsic": "Intrinsic confidence",
    "stated": "Stated confidence",
    "hedged_stated": "Stated confidence, hedged",
    **{name: signal.label for name, signal in SIGNALS.items()},
}


def in_sentence(signal: str) -> str:
    name = SIGNAL_NAMES[signal]
    return name if name.startswith("P(") else name.lower()


def link_of(signal: str) -> str:
    """The link of the chain whose colour a signal has."""
    return SIGNALS[signal].link if signal in SIGNALS else signal.removeprefix("hedged_")


class Source(ABC):
    """`designs` has an entry for each kind of confidence, the main one first. `series` is what it has in common
    with sources that differ only in temperature, and `cohort` with those that differ only in participant.
    `recipe` is whatever else must be equal within a series, and `origin` the file whose scales it has."""

    key: str
    label: str
    task: Task
    designs: dict[str, Design]
    series: str
    temperature: float | None
    cohort: str | None = None
    is_graded: bool = True
    recipe: str = ""
    origin: str = "run"
    route: tuple[str, int, int]
    noun: str
    gap_fields: tuple[str, ...] = ()

    @abstractmethod
    def rows(self) -> QuerySet[Any]:
        """With the fields of a Trial, and one for each signal."""

    @abstractmethod
    def gaps(self) -> list[str]:
        """A sentence for each kind of row that the figures leave out or treat apart."""

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def version(self) -> str:
        """Changes whenever the rows do."""

    @cached_property
    def _table(self) -> tuple[Any, tuple[str, ...]]:
        numbers = ("correct", "stimulus", "knowledge", *self.designs, *self.gap_fields)
        codes: dict[str, int] = defaultdict(count().__next__)
        rows = self.rows().values_list("domain", "key", *numbers).iterator(10_000)
        fields = [("domain", np.int32), ("item", np.int64), *((name, float) for name in numbers)]
        return np.fromiter(((codes[row[0]], *row[1:]) for row in rows), fields), tuple(codes)

    def signal(self, wanted: str) -> str:
        return wanted if wanted in self.designs else next(iter(self.designs))

    def sheet(self, signal: str = "", padding: float | None = None) -> Sheet:
        key = self.signal(signal), padding
        if key not in self._sheets:
            self._sheets[key] = self._sheet(*key)
        return self._sheets[key]

    @cached_property
    def _sheets(self) -> dict[tuple[str, float | None], Sheet]:
        return {}

    def _sheet(self, signal: str, padding: float | None) -> Sheet:
        table, domains = self._table
        fields = {"confidence": signal, "stated": signal if link_of(signal) == "stated" else "stated"}
        fields["gap"] = f"{fields['stated']}_gap"
        rows = np.empty(len(table), ROW)
        for name in ROW.names or ():
            rows[name] = table[field] if (field := fields.get(name, name)) in table.dtype.names else np.nan
        return Sheet(rows, replace(self.designs[signal], padding=padding), domains)

    @property
    def has_faithfulness(self) -> bool:
        return {"stated", "intrinsic"} <= self.designs.keys()

    @cached_property
    def answers_url(self) -> str:
        return reverse(self.route[0], args=self.route[1:])

    @cached_property
    def report_url(self) -> str:
        return reverse(f"{self.route[0]}-results", args=self.route[1:])

    def link(self, spans: Mapping[str, tuple[float, float | None]] = {}, **filters: str) -> str:
        """The answers whose signals lie in these spans. Decimal keeps a percentage exact on its way back."""
        for signal, ends in spans.items():
            for end, value in zip(("from", "to"), ends, strict=True):
                if value is not None:
                    shown = Decimal(repr(value)).scaleb(2 if self.designs[signal].is_probability else 0)
                    filters[f"{signal}_{end}"] = f"{shown:f}"
        return f"{self.answers_url}?{urlencode(filters)}" if filters else self.answers_url


def grouped(sources: Sequence[Source], by: str) -> dict[str, list[Source]]:
    """The sources by their "series" or their "cohort"."""
    groups = defaultdict(list)
    for source in sources:
        if (name := getattr(source, by)) is not None:
            groups[name, source.recipe].append(source)
    uses = Counter(name for name, _ in groups)
    return {name if uses[name] == 1 else f"{name} ({each[0].key})": each for (name, _), each in groups.items()}
