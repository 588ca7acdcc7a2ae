"""The pages of a study's results."""

from typing import Any

from django import forms
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from apps.errors import UserError
from apps.participants.erasing import erase_study
from apps.participants.models import Mode
from apps.participants.rows import responses_of
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import FEW_ROWS, run_errand
from apps.projects.models import Project
from apps.projects.pages import paginate, polled
from apps.projects.uploads import consumed, is_small, name_from_file, store_upload
from apps.reports.pages import allow_plotly, show_made
from apps.reports.studies import exports, meaning
from apps.reports.studies.report import design_for, report_or_job
from apps.studies.catalog import TEMPLATES
from apps.studies.importing import COLUMNS, import_trials
from apps.studies.models import Study
from apps.studies.views import get_study
from apps.tables.limits import check_size

MODES = (Mode.LIVE, Mode.PILOT, Mode.SIMULATED)


class ImportForm(forms.Form):
    template = forms.ChoiceField(
        label="Analyse them as", choices=[(name, each.label) for name, each in TEMPLATES.items()]
    )
    file = forms.FileField(max_length=255)


def project_studies(project: Project) -> QuerySet[Any]:
    live = Q(sessions__mode=Mode.LIVE)
    finished = Count("sessions", filter=live & Q(sessions__outcome="finished"))
    return project.studies.annotate(began=Count("sessions", filter=live), finished=finished).order_by("-pk")


def mode_context(request: ProjectRequest, study: Study) -> dict[str, Any]:
    """Which participants the page is about: those asked for, or else the most real that there are."""
    counts = dict(study.sessions.filter(mode__in=MODES).order_by().values_list("mode").annotate(Count("pk")))
    default = next((mode for mode in MODES if mode in counts), Mode.LIVE)
    mode = next((mode for mode in MODES if mode == request.GET.get("mode") and not study.is_imported), default)
    return {"study": study, "mode": mode.value, "modes": [(each, counts.get(each, 0)) for each in MODES]}


@project_view()
def study_list(request: ProjectRequest) -> HttpResponse:
    return render(request, "reports/studies.html", {"page": paginate(request, project_studies(request.project))})


def _import(project: Project, upload_id: str, template: str) -> tuple[str, str]:
    with consumed(project, upload_id) as (file, data):
        study = import_trials(project=project, template=template, title=name_from_file(file), file=file, data=data)
    return reverse("study", args=[project.pk, study.pk]), ""


@project_view()
def import_study(request: ProjectRequest) -> HttpResponse:
    form = ImportForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        file, template = form.cleaned_data["file"], form.cleaned_data["template"]
        try:
            check_size(file.name, file.size)
        except UserError as error:
            form.add_error("file", str(error))
        else:
            upload = store_upload(project=request.project, filename=file.name, data=file.read())
            given = {"upload_id": str(upload.pk), "template": template}
            return run_errand(request, "Importing the trials", _import, is_small(upload), request.path, **given)
    columns = {TEMPLATES[name].label: own for name, own in COLUMNS.items()}
    return render(request, "reports/import_study.html", {"form": form, "columns": columns})


@polled
@allow_plotly
@project_view()
def study_results(request: ProjectRequest, study_id: int) -> HttpResponseBase:
    study = get_study(request, study_id)
    context = mode_context(request, study)
    mode = context["mode"]
    context["rows"] = study.file.rows if study.is_imported else responses_of(study, mode).count()
    context["gives_lexicon"] = (
        study.template == "meaning" and design_for(study, mode).settings["task"] in meaning.GIVES_RATINGS
    )
    return show_made(request, report_or_job(study, mode), "reports/study.html", context)


@project_view()
def study_file(request: ProjectRequest, study_id: int, name: str) -> HttpResponseBase:
    study = get_study(request, study_id)
    mode = mode_context(request, study)["mode"]
    return exports.study_file(study, mode, name)


@project_view()
def delete_study(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    if request.method == "POST":
        given: dict[str, Any] = {"study_id": study.pk, "typed": request.POST.get("title", "")}
        return run_errand(request, "Deleting the study", _delete, study.joined < FEW_ROWS // 10, request.path, **given)
    return render(request, "reports/delete_study.html", mode_context(request, study))


def _delete(project: Project, study_id: int, typed: str) -> tuple[str, str]:
    if study := project.studies.filter(pk=study_id).first():
        erase_study(study=study, typed=typed)
        project.results.all().delete()  # Its figures were among them.
    return reverse("studies", args=[project.pk]), "The study and its responses are deleted."
