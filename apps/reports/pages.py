"""Showing a document: as a page, as one self-contained file, or one table or chart at a time."""

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from csp.decorators import csp_update
from django.contrib.staticfiles import finders
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRefresh

from apps.projects.access import ProjectRequest
from apps.projects.jobs import is_unattended
from apps.projects.manual import manual_page
from apps.projects.models import Job
from apps.projects.pages import csv_response, paginate
from apps.reports.comparison import EVERY_VIEW
from apps.reports.document import Axis, Cell, Chart, Document, Figure, Table
from apps.reports.options import OptionsForm
from apps.reports.results import Builder, document_or_job
from apps.reports.sources import RunSource, Source
from apps.reports.tabular import chart_csv, table_csv, table_latex
from apps.tables.export import csv_chunks

WHOLE_REPORT = "report.html"
ASSETS = {"style": "hedgelab.css", "plotly": "plotly/plotly.min.js", "script": "charts.js"}

# Plotly writes style elements, and saves a chart by way of an image.
allow_plotly = csp_update({"style-src": ["'unsafe-inline'"], "img-src": ["'self'", "blob:", "data:"]})


def show_sources(
    request: ProjectRequest, build: Builder, sources: Sequence[Source], template: str, context: dict[str, Any]
) -> HttpResponseBase:
    """The document that `build` makes, or the progress of the job that is making it."""
    form = OptionsForm(sources, request.GET)
    options, wanted = form.options(), request.GET.get("download")
    if wanted == WHOLE_REPORT and len(sources) > 1:
        options = replace(options, view=EVERY_VIEW)
    found = document_or_job(request.project, build, sources, options)
    if isinstance(found, Job) or request.htmx:
        job = found if isinstance(found, Job) else None
        if request.htmx and not job and not wanted:
            return HttpResponseClientRefresh()
        context |= {"job": job, "unattended": job and is_unattended(job), "form": form}
        return render(request, "reports/waiting.html" if request.htmx else template, context)
    context["unfinished"] = [s for s in sources if isinstance(s, RunSource) and s.run.job.state != Job.State.DONE]
    form.data = {**found.chosen, **{name: value for name, value in request.GET.items() if value}}
    return show_document(request, found, template, context | {"form": form})


def show_document(
    request: ProjectRequest, document: Document, template: str, context: dict[str, Any]
) -> HttpResponseBase:
    wanted = request.GET.get("download")
    if wanted and wanted != WHOLE_REPORT:
        return _part(document, wanted)
    charts = {chart.name: _drawable(chart, is_linked=not wanted) for chart in document.charts}
    form = context.get("form")
    sections = [
        (
            section,
            [form[name] for name in section.controls if name in form.fields] if form else [],
            [(chart, _chart_address(request, chart, is_whole=bool(wanted))) for chart in section.charts],
            [_laid_out(request, table, document.title, is_whole=bool(wanted)) for table in section.tables],
        )
        for section in document.sections
    ]
    context |= {"document": document, "sections": sections, "charts": charts, "stem": _stem(document)}
    if not wanted:
        return render(request, template, context)
    assets = {name: Path(str(finders.find(path))).read_text("utf-8") for name, path in ASSETS.items()}
    context["methods"] = re.sub(r'<a href="[^"]*">(.*?)</a>', r"\1", manual_page("statistics")[1].partition("</h1>")[2])
    response = render(
        request,
        "reports/standalone.html",
        context | {"standalone": True, "assets": assets, "version": version("hedgelab")},
    )
    response["Content-Disposition"] = _attachment(document, WHOLE_REPORT)
    return response


def _stem(document: Document) -> str:
    return slugify(document.title, allow_unicode=True)[:110] or "hedgelab"


def _attachment(document: Document, name: str) -> str:
    return content_disposition_header(True, f"{_stem(document)}-{name}") or ""


def _part(document: Document, wanted: str) -> HttpResponseBase:
    for table in document.tables:
        if wanted == f"{table.name}.csv":
            return csv_response(f"{_stem(document)}-{wanted}", *table_csv(table))
        if wanted == f"{table.name}.tex":
            headers = {"Content-Disposition": _attachment(document, wanted)}
            return HttpResponse(table_latex(table, document.title), "text/x-tex; charset=utf-8", headers=headers)
    for chart in document.charts:
        if wanted == f"{chart.name}.csv":
            return csv_response(f"{_stem(document)}-{wanted}", *chart_csv(chart))
    raise Http404


def _embedded(text: str) -> str:
    return f"data:text/plain;base64,{b64encode(text.encode()).decode()}"


def _query_with(request: ProjectRequest, name: str, value: str) -> str:
    return f"?{urlencode({**dict(request.GET.lists()), name: value}, doseq=True)}"


def _chart_address(request: ProjectRequest, chart: Chart, is_whole: bool) -> str:
    if is_whole:
        return _embedded("".join(csv_chunks(*chart_csv(chart))))
    return _query_with(request, "download", f"{chart.name}.csv")


def _drawable(chart: Chart, is_linked: bool) -> dict[str, Any]:
    fields = {name: vars(value) if isinstance(value, Axis) else value for name, value in vars(chart).items()}
    return fields if is_linked else fields | {"points": [point | {"href": ""} for point in chart.points]}


def _laid_out(request: ProjectRequest, table: Table, subject: str, is_whole: bool) -> dict[str, Any]:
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
