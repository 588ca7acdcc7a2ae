from dataclasses import replace
from itertools import islice

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.pages import paginate
from apps.projects.uploads import PREVIEW_ROWS, MappingForm, UploadForm, name_from_file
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
            imported = importing.import_questions(project=request.project, name=form.cleaned_data["name"], table=table)
            upload.delete()
            messages.success(request, f"Imported {imported.size:,} question{'s' * (imported.size != 1)}.")
            return redirect("question-set", request.project.pk, imported.pk)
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


@require_POST
@project_view()
def pose_two_choice(request: ProjectRequest, set_id: int) -> HttpResponse:
    found = get_object_or_404(request.project.question_sets.complete(), pk=set_id)
    try:
        found = pose_as_two_choice(question_set=found)
    except UserError as error:
        messages.error(request, str(error))
    else:
        advice = "Check that the other options are wrong. An M-ratio needs 50 answers, and about 200 to be steady."
        messages.success(request, f"This two-choice set is a new task, with figures of its own. {advice}")
    return redirect("question-set", request.project.pk, found.pk)
