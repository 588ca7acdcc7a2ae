"""The pages of runs, imported trials and comparisons."""

from typing import Any
from uuid import UUID

from django.db.models import Prefetch
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import is_unattended, pause_job, resume_job, unattended_queues
from apps.projects.models import Job, Role
from apps.projects.pages import paginate, polled
from apps.reports import exports
from apps.reports.answers import OUTCOMES, AnswerFilter
from apps.reports.comparison import build_comparison, comparison_title
from apps.reports.pages import allow_plotly, show_sources
from apps.reports.report import build_report
from apps.reports.source import SIGNAL_NAMES, Source, link_of
from apps.reports.stored import GroupSource, RunSource, find_sources
from apps.reports.studies.views import project_studies
from apps.runs.forms import BudgetForm
from apps.runs.queries import project_runs, project_trial_sets
from apps.runs.scoring import NEVER_VARY
from apps.runs.views import get_run
from apps.trials.models import TrialGroup

RECENT = 5
MOST_CHOICES = 200


@project_view(list(Role))
def overview(request: ProjectRequest) -> HttpResponse:
    if request.role == Role.ANNOTATOR:
        own = request.project.memberships.get(user=request.user).annotators.select_related("queue")
        return render(request, "reports/annotator.html", {"annotators": own.order_by("-pk")})
    context = {
        "has_questions": request.project.question_sets.complete().exists(),
        "runs": project_runs(request.project)[:RECENT],
        "trial_sets": project_trial_sets(request.project)[:RECENT],
        "studies": project_studies(request.project)[:RECENT],
        "queues": request.project.queues.select_related("job").order_by("-pk")[:RECENT],
        "unattended": unattended_queues(),
    }
    return render(request, "reports/overview.html", context)


def _about(request: ProjectRequest, run_id: int | None, group_id: int | None) -> tuple[Source, dict[str, Any]]:
    """The source that the address names, and what the frame around its pages needs."""
    if run_id is not None:
        source = RunSource(get_run(request, run_id))
        return source, {"source": source, "run": source.run, "frame": "runs/base.html"}
    groups = TrialGroup.objects.filter(trial_set__in=request.project.trial_sets.complete()).select_related("trial_set")
    group = GroupSource(get_object_or_404(groups, pk=group_id))
    return group, {"source": group, "group": group.group, "frame": "trials/base.html"}


@polled
@project_view()
def answers(request: ProjectRequest, run_id: int | None = None, group_id: int | None = None) -> HttpResponse:
    source, context = _about(request, run_id, group_id)
    job, form = source.run.job if isinstance(source, RunSource) else None, AnswerFilter(source, request.GET)
    counts = form.counts()
    rows = form.rows(newest_first=bool(job and job.is_active))
    page = paginate(request, rows, count=counts.get(form.cleaned_data.get("grade") or "all"))
    signals = [(SIGNAL_NAMES[name], link_of(name), source.designs[name].is_probability) for name in form.shown_signals]
    context |= {
        "job": job,
        "unattended": job and is_unattended(job),
        "form": form,
        "counts": counts,
        "outcomes": [(name, counts[name]) for name in OUTCOMES if counts.get(name)],
        "page": page,
        "signals": signals,
        "rows": [
            (row, list(zip(signals, (getattr(row, name) for name in form.shown_signals), strict=True))) for row in page
        ],
    }
    if isinstance(source, RunSource):
        context["never_varies"] = source.run.answers.filter(intrinsic_reason=NEVER_VARY).exists()
        context["budget_form"] = BudgetForm(initial=vars(source.run.budget))
    return render(request, "reports/answers.html#live" if request.htmx else "reports/answers.html", context)


@polled
@allow_plotly
@project_view()
def results(request: ProjectRequest, run_id: int | None = None, group_id: int | None = None) -> HttpResponseBase:
    source, context = _about(request, run_id, group_id)
    if isinstance(source, RunSource):
        context["studies"] = project_studies(request.project).filter(run=source.run)
        context["queues"] = source.run.queues.select_related("job").order_by("-pk")
    if not source.size:
        return render(request, "reports/report.html", context)
    return show_sources(request, build_report, [source], "reports/report.html", context)


@project_view()
def run_csv(request: ProjectRequest, run_id: int, name: str) -> StreamingHttpResponse:
    return exports.run_file(get_run(request, run_id), name)


@polled
@project_view()
def trial_set(request: ProjectRequest, trials_id: int) -> HttpResponse:
    found = get_object_or_404(request.project.trial_sets.listed(), pk=trials_id)
    if found.size and request.htmx:
        return HttpResponseClientRefresh()
    if found.size:
        return redirect(f"{reverse('compare', args=[request.project.pk])}?source=t{found.pk}")
    context = {"trial_set": found, "job": found.job, "unattended": found.job and is_unattended(found.job)}
    return render(request, "trials/importing.html#live" if request.htmx else "trials/importing.html", context)


@polled
@allow_plotly
@project_view()
def compare(request: ProjectRequest) -> HttpResponseBase:
    sources = find_sources(request.project, request.GET.getlist("source"))
    if not sources or "choose" in request.GET:
        return _choose(request)
    if len(sources) == 1:
        return redirect(sources[0].report_url)
    return show_sources(
        request, build_comparison, sources, "reports/compare.html", {"title": comparison_title(sources)}
    )


@polled
@project_view()
def sweep(request: ProjectRequest, sweep_id: UUID) -> HttpResponse:
    """Its runs while they go on, and then their comparison."""
    if not (runs := list(project_runs(request.project).filter(sweep=sweep_id).reverse())):
        raise Http404
    if change := {"pause": pause_job, "resume": resume_job}.get(request.POST.get("change", "")):
        for run in runs:
            change(job=run.job)
        return redirect(request.path)
    sources = "&".join(f"source=r{run.pk}" for run in runs if run.answered)
    comparison = sources and f"{reverse('compare', args=[request.project.pk])}?{sources}"
    if all(run.job.state == Job.State.DONE for run in runs):
        return HttpResponseClientRedirect(comparison) if request.htmx else redirect(comparison)
    active = next((run.job for run in runs if run.job.is_active), None)
    context = {
        "runs": runs,
        "comparison": comparison,
        "is_active": bool(active),
        "unattended": active and is_unattended(active),
    }
    return render(request, "reports/sweep.html#live" if request.htmx else "reports/sweep.html", context)


def _choose(request: ProjectRequest) -> HttpResponse:
    groups = TrialGroup.objects.order_by("pk").only("label", "size", "trial_set")[:MOST_CHOICES]
    sets = project_trial_sets(request.project).filter(size__gt=0)
    context = {
        "runs": project_runs(request.project).filter(answered__gt=0)[:MOST_CHOICES],
        "trial_sets": sets.prefetch_related(Prefetch("groups", groups, "listed"))[:MOST_CHOICES],
        "chosen": set(request.GET.getlist("source")),
    }
    return render(request, "reports/choose.html", context)
