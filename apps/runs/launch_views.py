"""The pages that start, re-score and continue runs."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.projects.access import ProjectRequest, project_view
from apps.runs.estimating import estimate
from apps.runs.forms import BudgetForm, RescoreForm, RunForm, ScoringForm
from apps.runs.launching import change_budget, launch, retry_failures
from apps.runs.models import Run
from apps.runs.signals import SIGNALS, why_unavailable
from apps.runs.views import get_run


def _cautions(runs: list[Run]) -> list[str]:
    found = []
    for run in runs:
        if (support := run.endpoint.support) is None:
            found.append(f"{run.endpoint} has not been tested, so the estimate assumes one sample a call.")
            continue
        if lacking := [SIGNALS[name].label for name in run.signals if why_unavailable(name, support)]:
            found.append(f"Unavailable from {run.endpoint}: {'; '.join(lacking)}.")
        if not support.varies:
            found.append(f"{run.endpoint} did not vary in its test. If it never does, it gets no intrinsic confidence.")
    return list(dict.fromkeys(found))


def _plan_or_launch(request: ProjectRequest, form: ScoringForm, template: str, context: dict[str, Any]) -> HttpResponse:
    """htmx posts the form at each change, for its estimate alone."""
    is_valid = form.is_valid()
    if request.htmx:
        plan = {"cost": estimate(form.runs), "cautions": _cautions(form.runs)} if is_valid else {}
        return render(request, "runs/estimate.html", {"form": form, **plan})
    if not is_valid:
        return render(request, template, {"form": form, **context})
    launch(runs=form.runs)
    if sweep := form.runs[0].sweep:
        return redirect(reverse("sweep", args=[request.project.pk, sweep]))
    return redirect("run", request.project.pk, form.runs[0].pk)


@project_view()
def new_run(request: ProjectRequest) -> HttpResponse:
    has_questions = request.project.question_sets.complete().exists()
    return _plan_or_launch(request, RunForm(request), "runs/new.html", {"has_questions": has_questions})


@project_view()
def rescore(request: ProjectRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    return _plan_or_launch(request, RescoreForm(request, run), "runs/rescore.html", {"run": run})


@require_POST
@project_view()
def retry(request: ProjectRequest, run_id: int) -> HttpResponse:
    retry_failures(run=get_run(request, run_id))
    return redirect("run", request.project.pk, run_id)


@require_POST
@project_view()
def budget(request: ProjectRequest, run_id: int) -> HttpResponse:
    run, form = get_run(request, run_id), BudgetForm(request.POST)
    if form.is_valid():
        change_budget(run=run, **form.cleaned_data)
    else:
        messages.error(request, "A budget is a whole number from 1 up, or empty.")
    return redirect("run", request.project.pk, run_id)
