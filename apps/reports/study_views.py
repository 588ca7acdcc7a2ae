"""The pages of a study's results and participants."""

from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.participants.models import Response
from apps.phrases.fitting import start_fitting
from apps.phrases.lexicons import fit_lexicons
from apps.phrases.ratings import Rating, tally
from apps.projects.access import ProjectRequest, project_view
from apps.projects.models import Project
from apps.projects.pages import csv_response, paginate, public_url
from apps.reports import exports
from apps.reports.pages import allow_plotly, show_document
from apps.reports.study import study_report
from apps.studies.views import get_study

EXPORTS = {"responses": exports.responses_export, "participants": exports.participants_export}


def project_studies(project: Project) -> QuerySet[Any]:
    finished = Count("sessions", filter=Q(sessions__finished_at__isnull=False))
    studies = project.studies.select_related("run__endpoint", "run__question_set")
    return studies.annotate(joined=Count("sessions"), finished=finished).order_by("-pk")


@project_view()
def study_list(request: ProjectRequest) -> HttpResponse:
    return render(request, "reports/studies.html", {"page": paginate(request, project_studies(request.project))})


@allow_plotly
@project_view()
def study_results(request: ProjectRequest, study_id: int) -> HttpResponseBase:
    study = get_study(request, study_id)
    link = public_url(request, reverse("consent", args=[study.slug]))
    context = {
        "study": study,
        "link": link,
        "link_is_local": urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"),
    }
    if document := study_report(study):
        return show_document(request, document, "reports/study.html", context)
    return render(request, "reports/study.html", context)


@project_view()
def study_participants(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    code = request.GET.get("code", "").replace("\0", "").strip().upper()
    sessions = exports.study_sessions(study)
    page = paginate(request, sessions.filter(code=code) if code else sessions)
    return render(request, "reports/participants.html", {"study": study, "page": page, "code": code})


@project_view()
def study_csv(request: ProjectRequest, study_id: int, name: str) -> StreamingHttpResponse:
    study = get_study(request, study_id)
    if name not in EXPORTS:
        raise Http404
    return csv_response(f"study-{study.pk}-{name}.csv", *EXPORTS[name](study))


def _finished_responses(project: Project) -> QuerySet[Response]:
    return Response.objects.filter(session__study__project=project, session__finished_at__isnull=False)


@require_POST
@project_view()
def fit_lexicon(request: ProjectRequest) -> HttpResponse:
    rows = _finished_responses(request.project).exclude(wording__phrase="")
    ratings = rows.values_list("wording__phrase", "perceived", "session").iterator()
    source = "How likely this project's participants took answers with each phrase to be right."
    found = tally((Rating(phrase, value, str(session)) for phrase, value, session in ratings), source)
    try:
        if not found.by_audience[""]:
            raise UserError("Nobody has finished a study with hedged answers yet.")
        (lexicon,) = fit_lexicons(project=request.project, name="Participants", tally=found, source=source)
    except UserError as error:
        messages.error(request, str(error))
        return redirect("lexicons", request.project.pk)
    return redirect("lexicon", request.project.pk, lexicon.pk)


@require_POST
@project_view()
def fit_reader(request: ProjectRequest) -> HttpResponse:
    ratings = _finished_responses(request.project).values_list("wording__text", "perceived").iterator()
    source = "The ratings of everyone who had finished one of this project's studies."
    try:
        start_fitting(project=request.project, name="Participants", ratings=ratings, source=source)
    except UserError as error:
        messages.error(request, str(error))
    return redirect("readers", request.project.pk)
