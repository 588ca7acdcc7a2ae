"""A training's page."""

from dataclasses import fields
from typing import Any

from django.db.models import Count, Q
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django_htmx.http import HttpResponseClientRefresh

from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import is_unattended
from apps.projects.models import Job
from apps.projects.pages import polled
from apps.reports.pages import allow_plotly, show_document
from apps.reports.results import Work
from apps.reports.training import training_report
from apps.training.exports import files_of
from apps.training.recipe import Recipe

STEPS_A_REDRAW = 5


@polled
@allow_plotly
@project_view()
def training(request: ProjectRequest, training_id: int) -> HttpResponseBase:
    """While it goes on, its progress is polled, and the page loads again when there is more to draw."""
    found = get_object_or_404(
        request.project.trainings.select_related("job", "run__job", "baseline__job"), pk=training_id
    )
    jobs = [found.job, *(run.job for run in (found.run, found.baseline) if run)]
    job = next((each for each in jobs if each.state != Job.State.DONE), None)
    counts = found.steps.aggregate(steps=Count("pk"), checked=Count("pk", filter=Q(validation__isnull=False)))
    shown = f"{job and job.pk}-{counts['steps'] // STEPS_A_REDRAW}-{counts['checked']}"
    context: dict[str, Any] = {"training": found, "job": job, "unattended": job and is_unattended(job), "shown": shown}
    if request.htmx:
        is_same = request.GET.get("shown") == shown
        return render(request, "training/detail.html#live", context) if is_same else HttpResponseClientRefresh()
    document, warnings = training_report(Work(request.project), found)
    values = ((each.metadata, getattr(found.recipe, each.name)) for each in fields(Recipe))
    context |= {
        "warnings": warnings,
        "files": [(name, label) for name, (label, _) in files_of(found).items()],
        "sizes": dict(found.picks.order_by().values_list("part").annotate(Count("pk"))),
        "settings": [(about["label"], about.get("choices", {}).get(value, value)) for about, value in values],
    }
    return show_document(request, document, "training/detail.html", context)
