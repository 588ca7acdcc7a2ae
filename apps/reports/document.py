"""A report as data. Pages, the downloaded file, CSV, LaTeX and the terminal all show these same objects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from apps.metrics.estimate import Estimate
from apps.projects.formatting import figure

Point = dict[str, Any]


@dataclass(frozen=True)
class Figure:
    estimate: Estimate
    style: str = "score"
    href: str = ""

    @property
    def text(self) -> str:
        return figure(self.estimate.value, self.style)

    @property
    def ends(self) -> tuple[str, ...]:
        e = self.estimate
        return () if e.low is None else (figure(e.low, self.style), figure(e.high, self.style))

    @property
    def interval(self) -> str:
        return " to ".join(self.ends)

    def __str__(self) -> str:
        """For a sentence."""
        return f"{self.text} (95% interval {self.interval})" if self.ends else self.text


@dataclass(frozen=True)
class Plain:
    """A number that needs no interval, or some words."""

    value: float | str | None
    style: str = "count"
    href: str = ""

    @property
    def is_words(self) -> bool:
        return isinstance(self.value, str)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else figure(self.value, self.style)


Cell = Figure | Plain | None


@dataclass(frozen=True)
class Row:
    """`link` is the link of the chain that gives the row its colour, and `unit` is what its n counts."""

    label: str
    cells: list[Cell]
    explanation: str = ""
    href: str = ""
    link: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Table:
    """`name` is for files. In a dense table, reasons become notes at the foot. A folded one repeats a chart."""

    name: str
    title: str
    corner: str
    columns: list[str]
    rows: list[Row]
    explanation: str = ""
    is_dense: bool = True
    is_folded: bool = False

    def sorted_by(self, order: str) -> list[Row]:
        """By the column that `order` names, falling if it starts with "-". Rows without a value come last."""
        if order.removeprefix("-") not in self.columns:
            return self.rows
        cells = (row.cells[self.columns.index(order.removeprefix("-"))] for row in self.rows)
        values = [cell.estimate.value if isinstance(cell, Figure) else cell and cell.value for cell in cells]
        known = [(value, row) for value, row in zip(values, self.rows, strict=True) if value is not None]
        known.sort(key=itemgetter(0), reverse=order.startswith("-"))
        return [row for _, row in known] + [row for value, row in zip(values, self.rows, strict=True) if value is None]

    @property
    def notes(self) -> dict[str, int]:
        """Each reason's number."""
        figures = (cell for row in self.rows for cell in row.cells if isinstance(cell, Figure))
        reasons = dict.fromkeys(cell.estimate.reason for cell in figures if cell.estimate.reason)
        return {reason: number for number, reason in enumerate(reasons, 1)}


@dataclass(frozen=True)
class Axis:
    """`field` is the points' key, and `style` that of `figure`, or "label"."""

    field: str
    title: str = ""
    style: str = "percent"
    is_whole: bool = False
    keeps_order: bool = False


@dataclass(frozen=True)
class Chart:
    """static/charts.js draws each `kind`. Points may have a `series`, a `panel` and an `href` to their answers.

    `low` and `high` are the interval of y, or in a "forest" or "heat" chart that of the value. `guide` is a
    dotted line: "diagonal", or a level.
    """

    name: str
    title: str
    explanation: str
    kind: str
    x: Axis
    y: Axis
    points: list[Point]
    value: Axis | None = None
    link: str = "confidence"
    guide: str | float | None = None
    band: float | None = None
    is_wide: bool = False


@dataclass(frozen=True)
class Section:
    """`controls` are the options whose fields the section shows. `notice` stands out from its other text."""

    name: str
    title: str
    text: str = ""
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    controls: tuple[str, ...] = ()
    notice: str = ""

    @property
    def short_title(self) -> str:
        return self.title.partition(":")[0]


@dataclass(frozen=True)
class Document:
    """`notes` say what was left out and how the data were read. `chosen` has the options as they took effect."""

    title: str
    summary: list[str]
    notes: list[str]
    sections: list[Section]
    method: str = ""
    chosen: Mapping[str, str] = field(default_factory=dict)

    @property
    def tables(self) -> Iterator[Table]:
        return (table for section in self.sections for table in section.tables)

    @property
    def charts(self) -> Iterator[Chart]:
        return (chart for section in self.sections for chart in section.charts)


def point(estimate: Estimate, name: str, **place: object) -> Point:
    return {**place, name: estimate.value, "low": estimate.low, "high": estimate.high, "n": estimate.n}
