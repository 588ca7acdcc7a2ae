"""Lexicons and readers from participants' ratings, and the buttons that make them."""

from collections.abc import Iterator

from django.db.models import Sum
from django.http import HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.participants.models import ANALYSED, Mode
from apps.participants.rows import tidy_rows
from apps.phrases.fitting import start_fitting
from apps.phrases.lexicons import LONGEST_NAME, fit_lexicons
from apps.phrases.ratings import Rating, tally
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import run_errand
from apps.projects.models import Project
from apps.reports.studies import meaning
from apps.reports.studies.report import design_for, trials_of
from apps.reports.studies.views import mode_context
from apps.studies.catalog.reading import BARE
from apps.studies.design import Row
from apps.studies.views import get_study

FEW_PEOPLE = 100


def _of_phrases(project: Project, study_id: int, mode: str) -> tuple[str, str]:
    study = project.studies.get(pk=study_id)
    design, source = (
        design_for(study, mode),
        f"The {'imported' if study.is_imported else mode} ratings of study {study.pk}.",
    )
    if mode == Mode.SIMULATED or design.settings.get("task") not in meaning.GIVES_RATINGS:
        raise UserError("A lexicon takes real people's numbers for phrases.")
    if not (found := tally(meaning.ratings_of(trials_of(study, mode), design), source)).by_audience[""]:
        raise UserError("Nobody has finished the study yet.")
    name, language = (
        f"Study {study.pk}: {study.title}"[:LONGEST_NAME],
        design.settings["language"] * (not study.is_imported),
    )
    lexicon, *_ = fit_lexicons(project=project, name=name, tally=found, source=source, language=language)
    message = "Choose this lexicon under “Hedge by” in your next study, or wherever you hedge."
    return reverse("lexicon", args=[project.pk, lexicon.pk]), message


def _rated_wordings(project: Project) -> Iterator[tuple[int, Row]]:
    """Those that stood alone, since an explanation sways a rating too."""
    for study in project.studies.filter(template="reading", is_imported=False).order_by("pk"):
        if study.sessions.filter(ANALYSED, mode=Mode.LIVE).exists():
            yield from ((study.pk, row) for row in tidy_rows(study, only_analysed=True) if row["length"] == BARE)


def _of_answers(project: Project) -> tuple[str, str]:
    source = "How likely this project's participants took answers with each phrase to be right."
    rows = ((key, row) for key, row in _rated_wordings(project) if row["phrase"] and "number" not in row["style"])
    found = tally((Rating(row["phrase"], row["perceived"], f"{key} {row['participant']}") for key, row in rows), source)
    if not found.by_audience[""]:
        raise UserError("Nobody has finished a study with hedged answers yet.")
    (lexicon,) = fit_lexicons(project=project, name="Participants", tally=found, source=source)
    return reverse("lexicon", args=[project.pk, lexicon.pk]), ""


def _reader(project: Project) -> tuple[str, str]:
    ratings = ((row["text"], row["perceived"]) for _, row in _rated_wordings(project))
    start_fitting(project=project, name="Participants", ratings=ratings, source="This project's reading studies.")
    return reverse("readers", args=[project.pk]), ""


def _has_few(project: Project) -> bool:
    return bool(project.studies.aggregate(n=Sum("joined", default=0))["n"] <= FEW_PEOPLE)


@require_POST
@project_view()
def study_lexicon(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    mode = mode_context(request, study)["mode"]
    back = f"{reverse('study', args=[request.project.pk, study.pk])}?mode={mode}"
    is_small = (study.file.rows // 20 if study.is_imported else study.joined) <= FEW_PEOPLE
    return run_errand(request, "Building the lexicon", _of_phrases, is_small, back, study_id=study.pk, mode=mode)


@require_POST
@project_view()
def fit_lexicon(request: ProjectRequest) -> HttpResponse:
    back = reverse("lexicons", args=[request.project.pk])
    return run_errand(request, "Building the lexicon", _of_answers, _has_few(request.project), back)


@require_POST
@project_view()
def fit_reader(request: ProjectRequest) -> HttpResponse:
    back = reverse("readers", args=[request.project.pk])
    return run_errand(request, "Reading the ratings", _reader, _has_few(request.project), back)
