"""The researcher's pages that make and manage a queue. Its figures are a report."""

from itertools import islice
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.annotation import exports, learning, queues
from apps.annotation.filling import file_entries, likely_task
from apps.annotation.forms import GuidelineForm, InvitationForm, QueueForm, SettingsForm
from apps.annotation.kinds import RATING, SPANS
from apps.annotation.label_studio import is_label_studio
from apps.annotation.models import Annotation, AnnotationQueue, State, Use
from apps.annotation.sources import Source, open_texts
from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.errands import FEW_ROWS, run_errand
from apps.projects.jobs import is_unattended
from apps.projects.models import Project
from apps.projects.pages import paginate, polled, public_url
from apps.projects.uploads import PREVIEW_ROWS, MappingForm, UploadForm, name_from_file
from apps.runs.views import get_run

COLUMN_LABELS = {
    "other": "Second text, or accepted answers",
    "verdict": "Verdict to audit",
    "use": "Ordinary, training or gold",
    "gold": "Right answer",
}
RECENT_RUNS = 200


def get_queue(request: ProjectRequest, queue_id: int) -> AnnotationQueue:
    return get_object_or_404(request.project.queues, pk=queue_id, is_ready=True)


@project_view()
def queue_list(request: ProjectRequest) -> HttpResponse:
    if (run_id := request.GET.get("run", "")).isdecimal():
        return redirect("queue-from-run", request.project.pk, int(run_id[:15]))
    form = UploadForm(request, "File of texts, or Label Studio's JSON export")
    if upload := form.store(lambda file, data: open_texts(file, data, {})):
        return redirect("queue-from-file", request.project.pk, upload.pk)
    context = {
        "form": form,
        "page": paginate(request, request.project.queues.select_related("job").order_by("-pk")),
        "runs": request.project.runs.select_related("endpoint", "question_set").order_by("-pk")[:RECENT_RUNS],
    }
    return render(request, "annotation/list.html", context)


@project_view()
def queue_from_run(request: ProjectRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    form = QueueForm(request.project, run, request.POST or None, initial={"name": f"Run {run.pk}: {run}"[:200]})
    if form.is_valid():
        try:
            queue = queues.create_queue(project=request.project, run=run, **form.choices())
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect("queue", request.project.pk, queue.pk)
    return render(request, "annotation/new.html", {"form": form, "origin": f"run {run.pk}"})


@project_view()
def queue_from_file(request: ProjectRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=upload_id)
    table, sent = open_texts(upload.filename, bytes(upload.data), {}), request.POST or None
    form = QueueForm(request.project, None, sent, initial={"name": name_from_file(upload.filename), "task": SPANS})
    context: dict[str, Any] = {"form": form, "origin": upload.filename, "is_file": True, "headers": table.headers}
    try:
        mapping = {}
        if is_label_studio(table):
            form.add_scale()
        else:
            context["columns"] = columns = MappingForm(table, COLUMN_LABELS, sent, prefix="column")
            del columns.fields["name"]
            context["raw"] = [cells for _, cells in islice(table.body(), PREVIEW_ROWS)]
            mapping = columns.mapping() if columns.is_valid() else {}
        chosen: dict[str, Any]
        chosen = form.choices(mapping) if form.is_valid() else {"task": likely_task(table), "source": Source()}
        form.initial["task"] = chosen["task"]
        table = open_texts(upload.filename, bytes(upload.data), mapping) if mapping else table
        context["entries"] = list(islice(file_entries(table, chosen["task"], chosen["source"], []), PREVIEW_ROWS))
        if form.is_valid() and "import" in request.POST:
            queue = queues.create_queue(project=request.project, upload=upload, **chosen)
            return redirect("queue", request.project.pk, queue.pk)
    except UserError as error:
        context["problem"] = str(error)
    return render(request, "annotation/new.html#preview" if request.htmx else "annotation/new.html", context)


@polled
@never_cache
@project_view()
def queue_home(request: ProjectRequest, queue_id: int) -> HttpResponse:
    """Its job's progress, and then its annotators."""
    queue = get_object_or_404(request.project.queues.select_related("job"), pk=queue_id)
    context: dict[str, Any] = {"queue": queue, "job": queue.job}
    if not queue.is_ready:
        context["unattended"] = is_unattended(queue.job)
        return render(request, "annotation/filling.html#live" if request.htmx else "annotation/filling.html", context)
    if request.htmx:
        return HttpResponseClientRefresh()
    form = InvitationForm(request.POST or None)
    if form.is_valid():
        annotator = queues.invite(queue=queue, name=form.cleaned_data["name"])
        context["invitation"] = {"user": annotator.user, "link": public_url(request, queues.link_for(annotator))}
        form = InvitationForm()
    uses = queue.items.exclude(use=Use.ORDINARY).aggregate(
        **{use: Count("pk", filter=Q(use=use)) for use in Use.values}
    )
    skips = Annotation.objects.filter(annotator__in=queue.annotators.values("pk"), state=State.SKIPPED)
    skipped = dict(skips.order_by().values_list("annotator").annotate(Count("pk")))
    page = paginate(request, queue.annotators.select_related("user").order_by("pk"))
    context |= {"form": form, "uses": uses, "page": page, "rows": [(each, skipped.get(each.pk, 0)) for each in page]}
    context["missing"] = queues.annotators_lacking(queue)
    return render(request, "annotation/people.html", context)


@require_POST
@project_view()
def dismiss_annotator(request: ProjectRequest, queue_id: int, annotator_id: int) -> HttpResponse:
    queues.dismiss(annotator=get_object_or_404(get_queue(request, queue_id).annotators, pk=annotator_id))
    return redirect("queue", request.project.pk, queue_id)


@project_view()
def guidelines(request: ProjectRequest, queue_id: int) -> HttpResponse:
    queue = get_queue(request, queue_id)
    form = GuidelineForm(queue, request.POST or None)
    if form.is_valid():
        try:
            queues.revise_guidelines(queue=queue, **form.revision())
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "Saved. Annotators see any change with their next item.")
            return redirect(request.path)
    context = {"queue": queue, "form": form, "page": paginate(request, queue.guidelines.order_by("-version"))}
    return render(request, "annotation/guidelines.html", context)


@project_view()
def queue_settings(request: ProjectRequest, queue_id: int) -> HttpResponse:
    queue = get_queue(request, queue_id)
    form = SettingsForm(queue, request.POST or None)
    if form.is_valid():
        try:
            queues.change_queue(queue=queue, **form.cleaned_data)
        except UserError as error:
            form.add_error("overlap", str(error))
        else:
            messages.success(request, "Saved.")
            return redirect(request.path)
    return render(request, "annotation/settings.html", {"queue": queue, "form": form})


@require_POST
@project_view()
def delete_queue(request: ProjectRequest, queue_id: int) -> HttpResponse:
    queue = get_object_or_404(request.project.queues, pk=queue_id)
    try:
        queues.delete_queue(queue=queue, typed=request.POST.get("name", ""))
    except UserError as error:
        messages.error(request, str(error))
        return redirect("queue-settings", request.project.pk, queue_id)
    return redirect("queues", request.project.pk)


def _mark(project: Project, queue_id: int) -> tuple[str, str]:
    count, kept = learning.mark_run(queue=project.queues.get(pk=queue_id))
    by_hand = f" Left alone, since someone had marked them otherwise by hand: {kept:,}." * bool(kept)
    return reverse("use-labels", args=[project.pk, queue_id]), f"Answers marked: {count:,}.{by_hand}"


@polled
@project_view()
def use_labels(request: ProjectRequest, queue_id: int) -> HttpResponse:
    queue, wanted = get_queue(request, queue_id), request.POST.get("make")
    if wanted == "marks":
        is_small = queue.labelled <= FEW_ROWS // 20
        return run_errand(request, "Marking the answers", _mark, is_small, request.path, queue_id=queue.pk)
    if wanted and queue.task in (SPANS, RATING):
        learning.start_fit(queue=queue, is_reader=wanted == "reader")
        return redirect(request.path)
    fits = queue.fits.select_related("job", "lexicon", "reader__job").order_by("-pk")
    shown = fits.defer("lexicon__entries", "reader__examples", "reader__weights")[:10]
    jobs = [(fit, fit.reader.job if fit.reader else fit.job) for fit in shown]
    active = next((job for _, job in jobs if job.is_active), None)
    context = {"queue": queue, "fits": jobs, "active": active, "unattended": active and is_unattended(active)}
    context["files"] = [(name, label) for name, (label, _) in exports.files_of(queue).items()]
    return render(request, "annotation/use.html#live" if request.htmx else "annotation/use.html", context)


@project_view()
def queue_file(request: ProjectRequest, queue_id: int, name: str) -> HttpResponseBase:
    return exports.queue_file(get_queue(request, queue_id), name)
