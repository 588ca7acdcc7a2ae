"""What every template's report is built from."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from apps.metrics.estimate import Estimate
from apps.metrics.means import student
from apps.metrics.weights import Mask
from apps.reports.document import Axis, Chart, Figure, Row, Section, Table, point
from apps.studies.trials import Trials, clipped


class Line(NamedTuple):
    """One figure, to be computed for each condition."""

    label: str
    explanation: str
    compute: Callable[[Trials], Estimate]
    style: str = "percent"
    unit: str = "trial"
    link: str = ""


class Findings(NamedTuple):
    sentences: list[str]
    sections: list[Section]


def share(name: str, among: Callable[[Trials], Mask] | None = None) -> Callable[[Trials], Estimate]:
    """The mean of a column from 0 to 1, on the rows where `among` is true."""
    return lambda own: own.mean(np.where(among(own), own[name], np.nan) if among else own[name], is_share=True)


def over_people(values: Sequence[float], lacking: str, is_share: bool = False) -> Estimate:
    """The mean of a figure that each person has one of."""
    if not len(known := np.array(values, float)[~np.isnan(np.array(values, float))]):
        return Estimate(None, reason=lacking)
    variance = known.var(ddof=1) / len(known) if len(known) > 1 else None
    found = student(float(known.mean()), [(variance, len(known))], len(known))
    return clipped(found, 0, 1) if is_share else found


def lines_table(name: str, title: str, lines: Sequence[Line], columns: Mapping[str, Trials]) -> Table:
    rows = [
        Row(
            line.label,
            [Figure(line.compute(own), line.style) for own in columns.values()],
            line.explanation,
            link=line.link,
            unit=line.unit,
        )
        for line in lines
    ]
    return Table(name, title, "Figure", list(columns), rows, is_dense=False)


def forest(
    table: Table, rows: Sequence[int], explanation: str, style: str = "percent", guide: float | None = None
) -> Chart:
    """Some of a table's rows, in each of its columns."""
    points = [
        point(cell.estimate, "value", figure=row.label + f": {column}" * (len(table.columns) > 1))
        for row in (table.rows[at] for at in rows)
        for column, cell in zip(table.columns, row.cells, strict=True)
        if isinstance(cell, Figure) and cell.estimate.value is not None
    ]
    axes = Axis("value", style=style), Axis("figure", style="label")
    return Chart(
        f"{table.name}-chart",
        table.title,
        explanation,
        "forest",
        *axes,
        points,
        link="correct" if len({table.rows[at].link for at in rows}) > 1 else "perceived",
        guide=guide,
        is_wide=True,
    )


def drawn(*charts: Chart) -> list[Chart]:
    return [chart for chart in charts if chart.points]
