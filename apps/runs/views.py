from collections import Counter

from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django.views.decorators.vary import vary_on_headers

from apps.phrases.reader import find_cues
from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import cancel_job, resume_job, unattended_queues
from apps.projects.pages import paginate
from apps.runs.forms import RunForm
from apps.runs.launching import ensure_endpoint, start_run
from apps.runs.models import Run, Wording
from apps.runs.queries import project_runs, worded_answers

GRADES = {"right": Q(correct=True), "wrong": Q(correct=False), "ungraded": Q(correct=None)}


def get_run(request: ProjectRequest, run_id: int) -> Run:
    return get_object_or_404(request.project.runs.select_related("job", "endpoint", "question_set"), pk=run_id)


@project_view()
def run_list(request: ProjectRequest) -> HttpResponse:
    return render(request, "runs/list.html", {"page": paginate(request, project_runs(request.project))})


@project_view()
def new_run(request: ProjectRequest) -> HttpResponse:
    form = RunForm(request)
    if form.is_valid():
        chosen = form.cleaned_data
        run = start_run(
            question_set=chosen["question_set"],
            endpoint=ensure_endpoint(model=chosen["other_model"]) if chosen.get("other_model") else chosen["endpoint"],
            recipe=form.recipe(),
            limit=chosen["limit"],
        )
        return redirect("run", request.project.pk, run.pk)
    has_questions = request.project.question_sets.complete().exists()
    return render(request, "runs/new.html", {"form": form, "has_questions": has_questions})


@vary_on_headers("HX-Request")  # Or the Back button shows the polled fragment in place of the page.
@project_view()
def run_detail(request: ProjectRequest, run_id: int) -> HttpResponse:
    run = get_run(request, run_id)
    grade = request.GET.get("grade", "")
    answers = worded_answers(run).filter(GRADES.get(grade, Q()))
    context = {
        "run": run,
        "grade": grade,
        "counts": run.answers.aggregate(all=Count("pk"), **{k: Count("pk", filter=v) for k, v in GRADES.items()}),
        "page": paginate(request, answers.order_by("-pk") if run.job.is_active else answers),
        "unattended": run.job.is_active and run.job.queue in unattended_queues(),
    }
    return render(request, "runs/detail.html#live" if request.htmx else "runs/detail.html", context)


@require_POST
@project_view()
def cancel_run(request: ProjectRequest, run_id: int) -> HttpResponse:
    cancel_job(job=get_run(request, run_id).job)
    return redirect("run", request.project.pk, run_id)


@require_POST
@project_view()
def resume_run(request: ProjectRequest, run_id: int) -> HttpResponse:
    resume_job(job=get_run(request, run_id).job)
    return redirect("run", request.project.pk, run_id)


@project_view()
def answer_detail(request: ProjectRequest, run_id: int, position: int) -> HttpResponse:
    run = get_run(request, run_id)
    answer = get_object_or_404(run.answers.select_related("question"), question__position=position)
    resamples = list(answer.samples.filter(number__gt=0).order_by("number"))
    groups = {
        label: Counter((sample.text, sample.verdict_rule) for sample in resamples if sample.verdict == verdict)
        for label, verdict in (("Agree", "yes"), ("Disagree", "no"), ("Not judged", ""))
    }
    wordings = {wording.kind: wording for wording in answer.wordings.all()}
    hedged = wordings.get(Wording.Kind.HEDGED)
    positions = run.answers.order_by("question__position").values_list("question__position", flat=True)
    context = {
        "run": run,
        "answer": answer,
        "groups": [(label, group.total(), group.most_common()) for label, group in groups.items() if group],
        "agreeing": groups["Agree"].total(),
        "original": wordings.get(Wording.Kind.ORIGINAL),
        "cues": find_cues(answer.response, run.lexicon.phrases),
        "hedged": hedged,
        "phrase": run.lexicon.phrases[hedged.phrase] if hedged else None,
        "previous": positions.filter(question__position__lt=position).last(),
        "next": positions.filter(question__position__gt=position).first(),
    }
    return render(request, "runs/answer.html", context)
