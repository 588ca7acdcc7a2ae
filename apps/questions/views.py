from dataclasses import replace
from itertools import islice

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import FEW_ROWS, run_errand
from apps.projects.formatting import counted
from apps.projects.models import Project
from apps.projects.pages import paginate
from apps.projects.uploads import PREVIEW_ROWS, MappingForm, UploadForm, consumed, is_small, name_from_file
from apps.questions import importing
from apps.questions.posing import pose_as_two_choice

LABELS = {
    "answer": "Accepted answer",
    "aliases": "More accepted answers",
    "incorrect": "Known wrong answers",
    "answerable": "Answerable (yes or no)",
}


@project_view()
def question_sets(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request, "File of questions")
    if upload := form.store(lambda file, data: importing.open_questions(file, data, {})):
        return redirect("preview-upload", request.project.pk, upload.pk)
    page = paginate(request, request.project.question_sets.complete().order_by("-pk"))
    return render(request, "questions/list.html", {"form": form, "page": page})


def _import(project: Project, upload_id: str, name: str, mapping: dict[str, str]) -> tuple[str, str]:
    with consumed(project, upload_id) as (file, data):
        table = importing.open_questions(file, data, mapping)
        imported = importing.import_questions(project=project, name=name, table=table)
    return reverse("question-set", args=[project.pk, imported.pk]), f"Imported {counted(imported.size, 'question')}."


@project_view()
def preview_upload(request: ProjectRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=upload_id)
    table = importing.open_questions(upload.filename, bytes(upload.data), {})
    form = MappingForm(table, LABELS, request.POST or None, initial={"name": name_from_file(upload.filename)})
    if form.is_valid():
        table = replace(table, mapping=form.mapping())
    questions, problem, raw = [], None, []
    try:
        raw = [cells for _, cells in islice(table.body(), PREVIEW_ROWS)]
        questions = list(islice(importing.parse_questions(table), PREVIEW_ROWS))
        if form.is_valid() and "import" in request.POST:
            given = {"upload_id": str(upload.pk), "name": form.cleaned_data["name"], "mapping": form.mapping()}
            return run_errand(request, "Importing the questions", _import, is_small(upload), request.path, **given)
    except UserError as error:
        problem = str(error)
    context = {
        "upload": upload,
        "form": form,
        "questions": questions,
        "problem": problem,
        "headers": table.headers,
        "raw": raw,
    }
    return render(request, "questions/preview.html#preview" if request.htmx else "questions/preview.html", context)


@require_POST
@project_view()
def add_bundled(request: ProjectRequest) -> HttpResponse:
    added = importing.ensure_bundled_questions(project=request.project)
    return redirect("question-set", request.project.pk, added.pk)


@project_view()
def question_set(request: ProjectRequest, set_id: int) -> HttpResponse:
    found = get_object_or_404(request.project.question_sets.complete(), pk=set_id)
    page = paginate(request, found.questions.order_by("position"))
    return render(request, "questions/detail.html", {"question_set": found, "page": page})


def _pose(project: Project, set_id: int) -> tuple[str, str]:
    posed = pose_as_two_choice(question_set=project.question_sets.get(pk=set_id))
    advice = "Check that the other options are wrong. An M-ratio needs 50 answers, and about 200 to be steady."
    message = f"This two-choice set is a new task, with figures of its own. {advice}"
    return reverse("question-set", args=[project.pk, posed.pk]), message


@require_POST
@project_view()
def pose_two_choice(request: ProjectRequest, set_id: int) -> HttpResponse:
    found = get_object_or_404(request.project.question_sets.complete(), pk=set_id)
    back = reverse("question-set", args=[request.project.pk, set_id])
    return run_errand(request, "Posing two choices", _pose, found.size <= FEW_ROWS // 4, back, set_id=set_id)
