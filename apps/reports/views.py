from typing import Any
from urllib.parse import urlsplit

from csp.decorators import csp_update
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import unattended_queues
from apps.projects.models import Role
from apps.projects.pages import csv_response, paginate, public_url
from apps.reports import exports, figures
from apps.reports.charts import CHARTS
from apps.reports.scores import RunScores, StudyScores, left_out, run_scores, study_scores
from apps.runs.models import Run
from apps.runs.queries import project_runs
from apps.runs.views import get_run
from apps.studies.models import Study
from apps.studies.views import get_study

RECENT = 5
RUN_EXPORTS = {"answers": exports.answers_export, "samples": exports.samples_export}
STUDY_EXPORTS = {"responses": exports.responses_export, "participants": exports.participants_export}

# Plotly writes style elements, and saves a chart by way of an image.
allow_plotly = csp_update({"style-src": ["'unsafe-inline'"], "img-src": ["'self'", "blob:", "data:"]})


def _studies(request: ProjectRequest) -> QuerySet[Any]:
    finished = Count("sessions", filter=Q(sessions__finished_at__isnull=False))
    studies = request.project.studies.select_related("run__endpoint", "run__question_set")
    return studies.annotate(joined=Count("sessions"), finished=finished).order_by("-pk")


@project_view(list(Role))
def overview(request: ProjectRequest) -> HttpResponse:
    if request.role == Role.ANNOTATOR:
        return render(request, "reports/annotator.html")
    context = {
        "has_questions": request.project.question_sets.complete().exists(),
        "runs": project_runs(request.project)[:RECENT],
        "studies": _studies(request)[:RECENT],
        "unattended": unattended_queues(),
    }
    return render(request, "reports/overview.html", context)


@project_view()
def study_list(request: ProjectRequest) -> HttpResponse:
    return render(request, "reports/studies.html", {"page": paginate(request, _studies(request))})


def _shown(run: RunScores, study: StudyScores | None) -> RunScores | StudyScores:
    """Charts show the rated answers once there are any, so that all three links rest on the same rows."""
    return study if study and study.responses else run


def _results(source: Run, study: StudyScores | None = None) -> dict[str, Any]:
    run = run_scores(source)
    return {
        "run": source,
        "left_out": left_out(source),
        "scores": run,
        "monitoring": figures.as_table(figures.monitoring_figures(run)),
        "expression": figures.as_table(figures.expression_figures(run)),
        "points": {name: points(_shown(run, study).panels) for name, points in CHARTS.items()},
    }


@allow_plotly
@project_view()
def run_results(request: ProjectRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    context = {"studies": _studies(request).filter(run=run), **_results(run)}
    return render(request, "reports/run.html", context)


@allow_plotly
@project_view()
def study_results(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    readers = study_scores(study)
    context = {
        "study": study,
        "readers": readers,
        "reading": figures.as_table(figures.reading_figures(readers)),
        **_invitation(request, study),
        **_results(study.run, readers),
    }
    return render(request, "reports/study.html", context)


@project_view()
def study_participants(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    code = request.GET.get("code", "").replace("\0", "").strip().upper()
    sessions = exports.study_sessions(study)
    page = paginate(request, sessions.filter(code=code) if code else sessions)
    return render(request, "reports/participants.html", {"study": study, "page": page, "code": code})


def _invitation(request: ProjectRequest, study: Study) -> dict[str, object]:
    link = public_url(request, reverse("consent", args=[study.slug]))
    return {"link": link, "link_is_local": urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")}


@project_view()
def run_csv(request: ProjectRequest, run_id: int, name: str) -> StreamingHttpResponse:
    run = get_run(request, run_id)
    export = RUN_EXPORTS[name](run) if name in RUN_EXPORTS else _summary(name, run_scores(run))
    return csv_response(f"run-{run.pk}-{name}.csv", *export)


@project_view()
def study_csv(request: ProjectRequest, study_id: int, name: str) -> StreamingHttpResponse:
    study = get_study(request, study_id)
    if name in STUDY_EXPORTS:
        export = STUDY_EXPORTS[name](study)
    else:
        export = _summary(name, run_scores(study.run), study_scores(study))
    return csv_response(f"study-{study.pk}-{name}.csv", *export)


def _summary(name: str, run: RunScores, study: StudyScores | None = None) -> exports.Export:
    if name == "figures":
        return figures.CSV_HEADER, figures.csv_rows(run, study)
    if name not in CHARTS:
        raise Http404
    points = CHARTS[name](_shown(run, study).panels)
    return list(points[0]) if points else [], [list(point.values()) for point in points]
