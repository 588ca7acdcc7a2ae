"""Items in order of disagreement, and the page that settles one."""

import json
from typing import Any

from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from apps.annotation.forms import DecisionForm
from apps.annotation.kinds import SPANS
from apps.annotation.models import AnnotationQueue, Item, State, Use
from apps.annotation.pages import item_context, shown_value
from apps.annotation.queues import adjudicate
from apps.annotation.views import get_queue
from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.pages import paginate

BY_DISAGREEMENT = ("-disagreement", "-labels", "number")
DISPUTED = Q(disagreement__gt=0, final__isnull=True, use=Use.ORDINARY)
FILTERS = {
    "": ("All", Q()),
    "disputed": ("To adjudicate", DISPUTED),
    "adjudicated": ("Adjudicated", Q(final__isnull=False, use=Use.ORDINARY)),
    "unlabelled": ("Unlabelled", Q(disagreement=0, labels=0, use=Use.ORDINARY)),
    "gold": ("Training and gold", ~Q(use=Use.ORDINARY)),
}


@project_view()
def items(request: ProjectRequest, queue_id: int) -> HttpResponse:
    queue, chosen = get_queue(request, queue_id), request.GET.get("show", "")
    rows = queue.items.filter(FILTERS.get(chosen, FILTERS[""])[1]).order_by(*BY_DISAGREEMENT)
    filters = [(name, label) for name, (label, _) in FILTERS.items()]
    context = {"queue": queue, "page": paginate(request, rows), "filters": filters, "chosen": chosen}
    return render(request, "annotation/items.html", context)


def _raw_labels(queue: AnnotationQueue, item: Item) -> list[dict[str, Any]]:
    return [
        {
            "annotation": each,
            "sent": json.dumps(queue.kind.sent_for(each.value)),
            "earlier": [queue.kind.describe(value, queue.guideline.labels) for value in each.earlier or ()],
            **shown_value(queue, item, each.value),
        }
        for each in item.annotations.select_related("annotator").order_by("annotator")
        if each.value
    ]


@project_view()
def item(request: ProjectRequest, queue_id: int, number: int) -> HttpResponse:
    queue = get_queue(request, queue_id)
    found = get_object_or_404(queue.items.select_related("wording__answer"), number=number)
    form = DecisionForm(request.POST or None, initial={"note": found.explanation, "use": found.use})
    raw, problem = _raw_labels(queue, found), ""
    is_in_use = found.annotations.exists()
    if is_in_use and "use" not in request.POST:  # One that was sent is refused, and never just ignored.
        del form.fields["use"]
    if form.is_valid():
        try:
            value = queue.kind.read(request.POST, found.text, len(queue.guideline.labels))
            adjudicate(item=found, value=value, by=request.user, **form.cleaned_data)
        except UserError as error:
            problem = str(error)
        else:
            messages.success(request, f"Item {number} is saved.")
            following = queue.items.filter(DISPUTED).order_by(*BY_DISAGREEMENT).first() if is_in_use else None
            if following:
                return redirect("queue-item", request.project.pk, queue.pk, following.number)
            return redirect("queue-items", request.project.pk, queue.pk)
    counted = [each["annotation"].value for each in raw if each["annotation"].state == State.DONE]
    start = found.final or queue.kind.consensus(counted)
    if is_split := queue.task == SPANS and bool(counted) and not start:  # An empty editor would say “no cues”.
        start = min(counted, key=lambda own: sum(queue.kind.distance(own, other) for other in counted))
    context = item_context(queue, found, request.POST or (queue.kind.sent_for(start) if start else {}))
    decisions = found.adjudications.select_related("made_by").order_by("-pk")
    context |= {"queue": queue, "item": found, "raw": raw, "form": form, "error": problem, "start": start}
    context["is_split"] = is_split
    context["decisions"] = [(each, queue.kind.describe(each.value, queue.guideline.labels)) for each in decisions]
    return render(request, "annotation/item.html", context)
