"""The pages of a study's results."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.participants.models import ANALYSED, Mode
from apps.participants.rows import responses_of, tidy_rows
from apps.phrases.fitting import start_fitting
from apps.phrases.lexicons import LONGEST_NAME, fit_lexicons
from apps.phrases.ratings import Rating, tally
from apps.projects.access import ProjectRequest, project_view
from apps.projects.models import Project
from apps.projects.pages import csv_response, paginate, polled
from apps.projects.uploads import name_from_file
from apps.reports.pages import allow_plotly, show_made
from apps.reports.studies import exports, meaning
from apps.reports.studies.report import design_for, report_or_job, trials_of
from apps.studies.catalog import TEMPLATES
from apps.studies.catalog.reading import BARE
from apps.studies.design import Row
from apps.studies.importing import COLUMNS, import_trials
from apps.studies.models import Study
from apps.studies.views import attachment, get_study
from apps.tables.formats import check_size

EXPORTS = {
    "responses": exports.responses_export,
    "participants": exports.participants_export,
    "codebook": exports.codebook_export,
}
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


@project_view()
def import_study(request: ProjectRequest) -> HttpResponse:
    form = ImportForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        file, template = form.cleaned_data["file"], form.cleaned_data["template"]
        try:
            check_size(file.name, file.size)
            title = name_from_file(file.name)
            study = import_trials(
                project=request.project, template=template, title=title, file=file.name, data=file.read()
            )
        except UserError as error:
            form.add_error("file", str(error))
        else:
            return redirect("study", request.project.pk, study.pk)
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
    stem = f"study-{study.pk}{f'-{mode}' * (mode != Mode.LIVE)}"
    if name == "psych-ds":
        return FileResponse(exports.psych_ds(study, mode), as_attachment=True, filename=f"{stem}-psych-ds.zip")
    if name == "model":
        return attachment(f"{stem}-model.R", exports.analysis_script(study, f"{stem}-responses.csv"))
    if name not in EXPORTS:
        raise Http404
    return csv_response(f"{stem}-{name}.csv", *EXPORTS[name](study, mode))


@require_POST
@project_view()
def study_lexicon(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    mode = mode_context(request, study)["mode"]
    design, source = (
        design_for(study, mode),
        f"The {'imported' if study.is_imported else mode} ratings of study {study.pk}.",
    )
    try:
        if mode == Mode.SIMULATED or design.settings.get("task") not in meaning.GIVES_RATINGS:
            raise UserError("A lexicon takes real people's numbers for phrases.")
        found = tally(meaning.ratings_of(trials_of(study, mode), design), source)
        if not found.by_audience[""]:
            raise UserError("Nobody has finished the study yet.")
        name, language = (
            f"Study {study.pk}: {study.title}"[:LONGEST_NAME],
            design.settings["language"] * (not study.is_imported),
        )
        lexicon, *_ = fit_lexicons(project=request.project, name=name, tally=found, source=source, language=language)
    except UserError as error:
        messages.error(request, str(error))
        return redirect(f"{reverse('study', args=[request.project.pk, study.pk])}?mode={mode}")
    messages.success(request, "Choose this lexicon under “Hedge by” in your next study, or wherever you hedge.")
    return redirect("lexicon", request.project.pk, lexicon.pk)


def _rated_wordings(project: Project) -> Iterator[tuple[int, Row]]:
    """Those that stood alone, since an explanation sways a rating too."""
    for study in project.studies.filter(template="reading", is_imported=False).order_by("pk"):
        if study.sessions.filter(ANALYSED, mode=Mode.LIVE).exists():
            yield from ((study.pk, row) for row in tidy_rows(study, only_analysed=True) if row["length"] == BARE)


@require_POST
@project_view()
def fit_lexicon(request: ProjectRequest) -> HttpResponse:
    source = "How likely this project's participants took answers with each phrase to be right."
    rows = (
        (key, row) for key, row in _rated_wordings(request.project) if row["phrase"] and "number" not in row["style"]
    )
    try:
        found = tally(
            (Rating(row["phrase"], row["perceived"], f"{key} {row['participant']}") for key, row in rows), source
        )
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
    ratings = [(row["text"], row["perceived"]) for _, row in _rated_wordings(request.project)]
    try:
        start_fitting(
            project=request.project, name="Participants", ratings=ratings, source="This project's reading studies."
        )
    except UserError as error:
        messages.error(request, str(error))
    return redirect("readers", request.project.pk)
