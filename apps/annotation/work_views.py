"""The annotator's page. Its script posts each action here, and is sent what to show next."""

import re
from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from apps.annotation import assigning
from apps.annotation.assigning import LABELLED
from apps.annotation.models import Annotation, Annotator, State, Use
from apps.annotation.pages import FIELDS, item_context, shown_value
from apps.annotation.queues import enrol
from apps.errors import UserError
from apps.llm.generation import storable
from apps.projects.access import ProjectRequest, project_view
from apps.projects.models import Role

STEP_HEADER = "X-Step"


def _whole(text: str) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) else None


def _annotator(request: ProjectRequest, queue_id: int) -> Annotator:
    """A researcher joins a queue by opening it."""
    own = Annotator.objects.filter(queue=queue_id, membership__project=request.project, user=request.user)
    if found := own.select_related("queue").first():
        return found
    if request.role == Role.ANNOTATOR:
        raise Http404
    return enrol(queue=get_object_or_404(request.project.queues, pk=queue_id, is_ready=True), user=request.user)


@never_cache
@project_view(list(Role))
def annotate(request: ProjectRequest, queue_id: int) -> HttpResponse:
    annotator, sent = _annotator(request, queue_id), request.POST or request.GET
    action, problem = request.POST.get("action", ""), ""
    shown = annotator.annotations.select_related("item").filter(step=_whole(sent.get("step", "")) or 0).first()
    if shown and action == "draft":
        draft = {name: storable(request.POST[name]) for name in FIELDS if name in request.POST}
        assigning.save_draft(annotation=shown, sent=draft)
        return HttpResponse(status=204)
    if shown and action == "save":
        problem = _save(request, shown)
        shown = shown if problem or shown.item.use != Use.ORDINARY else None
    elif shown and action == "skip":
        assigning.skip(annotation=shown)
        shown = None
    elif action == "back":
        before = annotator.annotations.filter(step__lt=shown.step if shown else annotator.steps + 1)
        shown = before.select_related("item").order_by("-step").first() or shown
    elif action:
        if action == "revisit":
            assigning.revisit_skipped(annotator=annotator)
        shown = None
    if action and STEP_HEADER not in request.headers and not problem:
        return redirect(f"{request.path}?step={shown.step}" if shown else request.path)
    shown = shown or assigning.next_annotation(annotator=annotator)
    context = _step_context(request, shown, problem) if shown else _end_context(annotator)
    template = "annotation/annotate.html#step" if STEP_HEADER in request.headers else "annotation/annotate.html"
    response = render(
        request, template, context | {"name": annotator.queue.name, "queue_id": queue_id, "done": annotator.done}
    )
    response[STEP_HEADER] = "1"
    return response


def _save(request: ProjectRequest, annotation: Annotation) -> str:
    """What is wrong with the label, if anything."""
    queue, sent = annotation.annotator.queue, request.POST
    try:
        value = queue.kind.read(sent, annotation.item.text, len(queue.guideline.labels), bool(annotation.is_swapped))
    except UserError as error:
        return str(error)
    version = min(_whole(sent.get("version", "")) or queue.guideline_version, queue.guideline_version)
    milliseconds = _whole(sent.get("milliseconds", ""))
    assigning.save_label(annotation=annotation, value=value, version=version, milliseconds=milliseconds)
    return ""


def _step_context(request: ProjectRequest, annotation: Annotation, problem: str) -> dict[str, Any]:
    annotator, item, is_swapped = annotation.annotator, annotation.item, bool(annotation.is_swapped)
    queue, is_saved = annotator.queue, annotation.state in LABELLED
    start = annotation.value or annotation.suggestion
    sent = request.POST if problem else annotation.draft or (queue.kind.sent_for(start, is_swapped) if start else {})
    context = item_context(queue, item, sent, is_swapped) | {
        "step": annotation.step,
        "is_training": item.use == Use.TRAINING,
        "is_earlier": annotation.state != State.HELD,
        "is_saved": is_saved,
        "is_suggested": annotation.suggestion and not is_saved,
        "has_new_guidelines": 0 < annotator.seen_version < queue.guideline_version,
        "error": problem,
    }
    if is_saved and item.final and annotation.value and item.use != Use.ORDINARY:
        own = annotator.annotations.filter(
            state=State.DONE, item__in=queue.items.exclude(use=Use.ORDINARY).filter(use=item.use)
        )
        passes = [queue.kind.passes(a, b) for a, b in own.values_list("value", "item__final") if a and b]
        context["feedback"] = {
            "passes": queue.kind.passes(annotation.value, item.final),
            "theirs": shown_value(queue, item, annotation.value, is_swapped),
            "right": shown_value(queue, item, item.final, is_swapped),
            "explanation": item.explanation,
            "passed": sum(passes),
            "of": len(passes),
        }
    return context


def _end_context(annotator: Annotator) -> dict[str, Any]:
    queue = annotator.queue
    skipped = annotator.annotations.filter(state=State.SKIPPED).exclude(item__use=Use.ORDINARY, item__places=0)
    held = Annotation.objects.filter(
        annotator__in=queue.annotators.values("pk"), state=State.HELD, item__use=Use.ORDINARY
    )
    return {
        "is_closed": not queue.is_open,
        "skipped": skipped.count(),
        "may_get_more": held.exclude(item__annotations__annotator=annotator).exists(),
        "can_go_back": annotator.steps,
    }
