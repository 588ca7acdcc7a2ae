import re

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.projects.access import ProjectRequest, project_view
from apps.projects.pages import paginate
from apps.runs.grading import audit_of, left_to_audit, mark_answer
from apps.runs.models import Run
from apps.runs.queries import project_runs, project_trial_sets


def get_run(request: ProjectRequest, run_id: int) -> Run:
    return get_object_or_404(
        request.project.runs.select_related("job", "endpoint", "question_set", "budget"), pk=run_id
    )


@project_view()
def run_list(request: ProjectRequest) -> HttpResponse:
    context = {
        "page": paginate(request, project_runs(request.project)),
        "trial_sets": paginate(request, project_trial_sets(request.project), "imports"),
    }
    return render(request, "runs/list.html", context)


@project_view()
def audit(request: ProjectRequest, run_id: int) -> HttpResponse:
    run, after = get_run(request, run_id), request.GET.get("after", "")
    left = left_to_audit(run)
    previous = after if re.fullmatch("[0-9]{1,9}", after) else None
    context = {"run": run, "answer": left.first(), "left": left.count(), "audit": audit_of(run), "previous": previous}
    return render(request, "runs/audit.html", context)


@require_POST
@project_view()
def mark(request: ProjectRequest, run_id: int, position: int) -> HttpResponse:
    answer = get_object_or_404(get_run(request, run_id).answers, position=position)
    is_audit = "audit" in request.POST and answer.grader_correct is not None
    chosen = {"right": True, "wrong": False}.get(request.POST.get("mark", ""))
    # "Cannot tell" must not wipe a mark that someone gave before, nor take it over.
    user, given = (answer.marked_by, answer.mark) if is_audit and chosen is None else (request.user, chosen)
    mark_answer(answer=answer, user=user, mark=given, is_audit=is_audit)
    if is_audit:
        return redirect(f"{reverse('audit', args=[request.project.pk, run_id])}?after={position}")
    return redirect("answer", request.project.pk, run_id, position)
