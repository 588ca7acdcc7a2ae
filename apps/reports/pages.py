"""Showing a document: as a page, as one self-contained file, or one table or chart at a time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.staticfiles import finders
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.csp import CSP
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.csp import csp_override
from django_htmx.http import HttpResponseClientRefresh

from apps.projects.access import ProjectRequest
from apps.projects.jobs import is_unattended
from apps.projects.manual import manual_page
from apps.projects.models import Job
from apps.projects.pages import csv_response
from apps.reports.comparison import EVERY_VIEW
from apps.reports.document import Document
from apps.reports.layout import chart_address, drawable, laid_out
from apps.reports.options import OptionsForm
from apps.reports.results import Builder, document_or_job
from apps.reports.source import Source
from apps.reports.stored import RunSource
from apps.reports.tabular import chart_csv, table_csv, table_latex

WHOLE_REPORT = "report.html"
ASSETS = {"style": "hedgelab.css", "plotly": "plotly/plotly.min.js", "traces": "traces.js", "script": "charts.js"}

# Plotly adds its rules to an empty style element, and gives colour bars an empty style attribute. This hash allows
# only those. It saves a chart by way of an image.
EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
allow_plotly = csp_override(
    settings.SECURE_CSP
    | {"style-src": [CSP.SELF, EMPTY_STYLE, CSP.UNSAFE_HASHES], "img-src": [CSP.SELF, "blob:", "data:"]}
)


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


def show_made(
    request: ProjectRequest, found: Document | Job | None, template: str, context: dict[str, Any]
) -> HttpResponseBase:
    """A document, the progress of the job that is making it, or the page without either."""
    if isinstance(found, Job):
        context |= {"job": found, "unattended": is_unattended(found)}
    if request.htmx:
        return render(request, "reports/waiting.html", context) if "job" in context else HttpResponseClientRefresh()
    if isinstance(found, Document):
        return show_document(request, found, template, context)
    return render(request, template, context)


def show_document(
    request: ProjectRequest, document: Document, template: str, context: dict[str, Any]
) -> HttpResponseBase:
    wanted = request.GET.get("download")
    if wanted and wanted != WHOLE_REPORT:
        return _part(document, wanted)
    charts = {chart.name: drawable(chart, is_linked=not wanted) for chart in document.charts}
    form = context.get("form")
    sections = [
        (
            section,
            [form[name] for name in section.controls if name in form.fields] if form else [],
            [(chart, chart_address(request, chart, is_whole=bool(wanted))) for chart in section.charts],
            [laid_out(request, table, document.title, is_whole=bool(wanted)) for table in section.tables],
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
