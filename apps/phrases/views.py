"""The pages that make lexicons and readers. Their charts are reports."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.phrases import fitting
from apps.phrases.forms import RatedTextsForm, RatingsForm, RevisionForm
from apps.phrases.lexicons import (
    LONGEST_NAME,
    UNDETERMINED,
    delete_lexicon,
    fit_lexicons,
    language_of,
    lexicons_of,
    revise_lexicon,
)
from apps.phrases.models import Lexicon
from apps.phrases.ratings import open_ratings, tally_file
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import run_errand
from apps.projects.jobs import is_unattended
from apps.projects.models import Project
from apps.projects.pages import csv_response, paginate, polled
from apps.projects.uploads import PREVIEW_ROWS, UploadForm, consumed, is_small, name_from_file
from apps.tables.reader import Table

LABELS = {"phrase": "Phrase, if a row is a rating", "probability": "Rating", "count": "How many gave it"}


def get_lexicon(request: ProjectRequest, lexicon_id: int) -> Lexicon:
    return get_object_or_404(lexicons_of(request.project).defer(None), pk=lexicon_id)


@project_view()
def lexicons(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request, "File of ratings")
    if upload := form.store(lambda file, data: open_ratings(file, data, {})):
        return redirect("preview-ratings", request.project.pk, upload.pk)
    return render(
        request, "phrases/lexicons.html", {"form": form, "page": paginate(request, lexicons_of(request.project))}
    )


def _preview(request: ProjectRequest, table: Table, template: str, context: dict[str, Any]) -> HttpResponse:
    context |= {"file": table.file, "headers": table.headers}
    return render(request, f"{template}#preview" if request.htmx else template, context)


def _build_lexicon(project: Project, upload_id: str, mapping: dict[str, str], **given: Any) -> tuple[str, str]:
    with consumed(project, upload_id) as (file, data):
        source, parent = given["source"] or f"Ratings from {file}.", given["parent"]
        first, *others = fit_lexicons(
            project=project,
            name=given["name"],
            tally=tally_file(open_ratings(file, data, mapping), given["scale"], source, given["skip"] or ()),
            source=source,
            language=given["language"],
            parent=lexicons_of(project).filter(pk=parent).first() if parent.isdecimal() else None,
            shrinks=parent != "none",
        )
    message = f"Made {first}{f', and one for each of {len(others)} audiences' * bool(others)}."
    return reverse("lexicon", args=[project.pk, first.pk]), message


@project_view()
def preview_ratings(request: ProjectRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=upload_id)
    table = open_ratings(upload.filename, bytes(upload.data), {})
    initial = {"name": name_from_file(upload.filename)[:LONGEST_NAME]}
    form = RatingsForm(request.project, table, LABELS, request.POST or None, initial=initial)
    given = form.cleaned_data if form.is_valid() else {}
    table = replace(table, mapping=form.mapping() if given else {})
    context: dict[str, Any] = {"form": form}
    try:
        context["raw"] = [cells for _, cells in islice(table.body(), PREVIEW_ROWS)]
        if given and "import" in request.POST:
            chosen = {name: given.get(name) for name in ("name", "scale", "source", "skip", "language", "parent")}
            chosen |= {"upload_id": str(upload.pk), "mapping": form.mapping()}
            return run_errand(request, "Building the lexicon", _build_lexicon, is_small(upload), request.path, **chosen)
        tally = tally_file(table := table.beginning(), given.get("scale"), "", given.get("skip", ()))
        context["limit"] = table.is_cut_short() and table.limit
        context |= {"tally": tally, "phrases": tally.by_audience[""], "audiences": [*tally.by_audience][1:]}
        form.initial["language"] = language_of(tally.by_audience[""]).replace(UNDETERMINED, "")
    except UserError as error:
        context["problem"] = str(error)
    return _preview(request, table, "phrases/preview_ratings.html", context)


@project_view()
def edit_lexicon(request: ProjectRequest, lexicon_id: int) -> HttpResponse:
    lexicon = get_lexicon(request, lexicon_id)
    form = RevisionForm(lexicon, request.POST or None, initial={"name": own_name(lexicon)})
    if form.is_valid():
        try:
            new = revise_lexicon(
                project=request.project,
                lexicon=lexicon,
                name=form.cleaned_data["name"],
                phrases=form.phrases(),
                change="Edited",
            )
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"Saved as {new}. The earlier one stays as it was.")
            return redirect("lexicon", request.project.pk, new.pk)
    return render(request, "phrases/edit.html", {"lexicon": lexicon, "form": form})


@require_POST
@project_view()
def remove_lexicon(request: ProjectRequest, lexicon_id: int) -> HttpResponse:
    lexicon = get_object_or_404(request.project.lexicons, pk=lexicon_id)
    try:
        delete_lexicon(lexicon=lexicon, typed=request.POST.get("name", ""))
    except UserError as error:
        messages.error(request, str(error))
        return redirect("edit-lexicon", request.project.pk, lexicon_id)
    return redirect("lexicons", request.project.pk)


def own_name(lexicon: Lexicon) -> str:
    return lexicon.name if lexicon.project_id else f"{lexicon.name.partition(' (')[0]}, edited"


@project_view()
def lexicon_csv(request: ProjectRequest, lexicon_id: int) -> StreamingHttpResponse:
    """It imports again. An unmeasured phrase has one row, to be filled in."""
    lexicon = get_lexicon(request, lexicon_id)

    def rows() -> Iterator[list[object]]:
        for phrase in lexicon.phrases.every.values():
            for probability, count in phrase.ratings or [(None, 1)]:
                yield [phrase.text, probability, count, phrase.frame, phrase.source]

    name = f"{slugify(lexicon.name, allow_unicode=True)[:100] or 'lexicon'}-{lexicon.version}.csv"
    return csv_response(name, ["phrase", "probability", "count", "frame", "source"], rows())


@polled
@project_view()
def readers(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request, "File of rated texts")
    if upload := form.store(lambda file, data: fitting.open_rated_texts(file, data, {})):
        return redirect("preview-rated-texts", request.project.pk, upload.pk)
    page = paginate(request, request.project.readers.listed().select_related("job"))
    active = next((reader.job for reader in page if reader.job.is_active), None)
    context = {"form": form, "page": page, "active": active, "unattended": active and is_unattended(active)}
    return render(request, "phrases/readers.html#live" if request.htmx else "phrases/readers.html", context)


def _fit_reader(project: Project, upload_id: str, mapping: dict[str, str], name: str, scale: str) -> tuple[str, str]:
    with consumed(project, upload_id) as (file, data):
        fitting.fit_to_file(project, file, data, mapping, name, scale)
    return reverse("readers", args=[project.pk]), ""


@project_view()
def preview_rated_texts(request: ProjectRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=upload_id)
    table = fitting.open_rated_texts(upload.filename, bytes(upload.data), {})
    initial = {"name": name_from_file(upload.filename)[:LONGEST_NAME]}
    form = RatedTextsForm(table, LABELS, request.POST or None, initial=initial)
    given = form.cleaned_data if form.is_valid() else {}
    table = replace(table, mapping=form.mapping() if given else {})
    context: dict[str, Any] = {"form": form}
    try:
        context["raw"] = [cells for _, cells in islice(table.body(), PREVIEW_ROWS)]
        if given and "import" in request.POST:
            chosen = {
                "upload_id": str(upload.pk),
                "mapping": form.mapping(),
                "name": given["name"],
                "scale": given["scale"],
            }
            return run_errand(request, "Reading the rated texts", _fit_reader, is_small(upload), request.path, **chosen)
        ratings, scale = fitting.rated_texts(table := table.beginning(), given.get("scale"))
        context["limit"] = table.is_cut_short() and table.limit
        context |= {"ratings": ratings[:PREVIEW_ROWS], "count": len(ratings), "scale": scale}
    except UserError as error:
        context["problem"] = str(error)
    return _preview(request, table, "phrases/preview_rated_texts.html", context)
