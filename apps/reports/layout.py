"""Tables and charts as the templates need them. `is_whole` is for the downloaded file, which has no server."""

from base64 import b64encode
from typing import Any
from urllib.parse import urlencode

from apps.projects.access import ProjectRequest
from apps.projects.pages import paginate
from apps.reports.document import Axis, Cell, Chart, Figure, Table
from apps.reports.tabular import chart_csv, table_csv, table_latex
from apps.tables.export import csv_chunks


def _embedded(text: str) -> str:
    return f"data:text/plain;base64,{b64encode(text.encode()).decode()}"


def _query_with(request: ProjectRequest, name: str, value: str) -> str:
    return f"?{urlencode({**dict(request.GET.lists()), name: value}, doseq=True)}"


def chart_address(request: ProjectRequest, chart: Chart, is_whole: bool) -> str:
    if is_whole:
        return _embedded("".join(csv_chunks(*chart_csv(chart))))
    return _query_with(request, "download", f"{chart.name}.csv")


def drawable(chart: Chart, is_linked: bool) -> dict[str, Any]:
    fields = {name: vars(value) if isinstance(value, Axis) else value for name, value in vars(chart).items()}
    return fields if is_linked else fields | {"points": [point | {"href": ""} for point in chart.points]}


def laid_out(request: ProjectRequest, table: Table, subject: str, is_whole: bool) -> dict[str, Any]:
    """A page of the table's rows, with each cell beside its column's name and its note's number."""
    notes, files = table.notes, {"CSV": f"{table.name}.csv", "LaTeX": f"{table.name}.tex"}
    order = request.GET.get(f"{table.name}-by", "")
    page = None if is_whole else paginate(request, table.sorted_by(order), table.name)

    def note(cell: Cell) -> int | None:
        return notes.get(cell.estimate.reason or "") if isinstance(cell, Figure) else None

    rows = [(row, list(zip(table.columns, row.cells, map(note, row.cells), strict=True))) for row in page or table.rows]
    if is_whole:
        addresses = [_embedded("".join(csv_chunks(*table_csv(table)))), _embedded(table_latex(table, subject))]
    else:
        addresses = [_query_with(request, "download", file) for file in files.values()]
    is_sortable = table.is_dense and len(table.rows) > 3 and not is_whole
    headers = [
        (
            name,
            cell,
            is_sortable and _query_with(request, f"{table.name}-by", name if order == f"-{name}" else f"-{name}"),
        )
        for name, cell in zip(table.columns, table.rows[0].cells, strict=True)
    ]
    shown = {number for _, cells in rows for *_, number in cells}
    return {
        "table": table,
        "page": page,
        "headers": headers,
        "is_open": order or (page and page.number > 1),
        "rows": rows,
        "notes": {reason: number for reason, number in notes.items() if number in shown},
        "downloads": zip(files, files.values(), addresses, strict=True),
    }
