"""The pages that start and show a run's rewrites."""

from typing import Any

from django import forms
from django.core.paginator import Page
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from apps.errors import UserError
from apps.phrases.forms import HEDGING, READING, ToolkitForm
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import FEW_ROWS
from apps.projects.jobs import is_unattended
from apps.projects.models import Job
from apps.projects.pages import csv_response, paginate, polled
from apps.reports.document import Document
from apps.reports.exports import rewrite_export
from apps.reports.pages import allow_plotly, show_made
from apps.reports.results import Work, made_or_job
from apps.reports.rewrites import rewrite_report
from apps.runs.models import Rewrite, Run
from apps.runs.rewriting import SOURCES, sources_of, start_rewrite
from apps.runs.views import get_run

TOOLS = ("job", "toolkit__lexicon", "toolkit__writer", "toolkit__reader_llm")


class RewriteForm(ToolkitForm):
    def __init__(self, run: Run, *args: Any) -> None:
        super().__init__(run.project, (*HEDGING, *READING), *args)
        self.fields["source"] = forms.ChoiceField(
            label="Put into words",
            choices=[(name, SOURCES[name]) for name in sources_of(run)],
            help_text="With half of the resamples, the other half gives an independent score. Recalibrated "
            "confidence is the chance of being right, by a map fitted on other questions.",
        )


@project_view()
def rewrites(request: ProjectRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    form = RewriteForm(run, request.POST or None)
    if form.is_valid():
        try:
            started = start_rewrite(run=run, toolkit=form.toolkit(), source=form.cleaned_data["source"])
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect("rewrite", request.project.pk, started.pk)
    page = paginate(request, run.rewrites.select_related(*TOOLS).order_by("-pk"))
    context = {"run": run, "form": form, "page": page, "rows": [(each, SOURCES[each.source]) for each in page]}
    return render(request, "reports/rewrites.html", context)


def _get(request: ProjectRequest, rewrite_id: int) -> Rewrite:
    return get_object_or_404(Rewrite.objects.select_related(*TOOLS, "run"), pk=rewrite_id, run__project=request.project)


@polled
@allow_plotly
@project_view()
def rewrite(request: ProjectRequest, rewrite_id: int) -> HttpResponseBase:
    found = _get(request, rewrite_id)
    context: dict[str, Any] = {"rewrite": found, "job": found.job, "unattended": is_unattended(found.job)}
    if found.job.state != Job.State.DONE:
        context["page"] = [] if request.htmx else _page(request, found)
        if request.htmx and not found.job.is_active:
            return HttpResponseClientRefresh()
        return render(request, "reports/rewrite.html#live" if request.htmx else "reports/rewrite.html", context)
    context["page"], made = _page(request, found), None
    if found.rows.exists():
        # A grade that is marked later changes the figures.
        is_small, version = found.run.size <= FEW_ROWS, str(found.run.changes)
        made = made_or_job(request.project, version, _report, {"rewrite_id": found.pk}, is_small, is_live=False)
    del context["job"]
    return show_made(request, made, "reports/rewrite.html", context)


def _page(request: ProjectRequest, found: Rewrite) -> Page[Any]:
    rows = found.rows.select_related("wording__answer__question").order_by("wording")
    return paginate(request, rows.filter(fell_back=True) if "fell-back" in request.GET else rows)


def _report(work: Work, rewrite_id: int) -> Document:
    return rewrite_report(Rewrite.objects.get(pk=rewrite_id))


@project_view()
def rewrite_csv(request: ProjectRequest, rewrite_id: int) -> StreamingHttpResponse:
    return csv_response(f"rewrite-{rewrite_id}.csv", *rewrite_export(_get(request, rewrite_id)))
