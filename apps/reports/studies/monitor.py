"""The pages that run a study: its participants, their pay, previews and simulation."""

from dataclasses import fields
from decimal import Decimal
from typing import Any
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.db.models import Count, Prefetch, Q
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.errors import UserError
from apps.metrics.estimate import proportion
from apps.participants import sessions
from apps.participants.joining import join_study
from apps.participants.models import ANALYSED, COMPLETE, PAYABLE, Exclusion, Mode, Outcome, Rehearsal, key_of
from apps.participants.payments import SCORED, bonus_text, create_payout, void_payout
from apps.participants.simulation import LIMITS, Assumptions, start_rehearsal
from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import is_unattended
from apps.projects.pages import download, paginate, polled
from apps.reports.document import Figure
from apps.reports.studies.views import mode_context
from apps.studies.models import Study
from apps.studies.views import get_study


def _money(label: str) -> forms.DecimalField:
    return forms.DecimalField(label=label, min_value=0, max_value=1000, decimal_places=2, initial=0)


class BonusForm(forms.Form):
    flat = _money("For finishing, £ or $")
    each_right = _money("For each right answer")

    def __init__(self, study: Study, *args: Any) -> None:
        super().__init__(*args)
        if study.template not in SCORED:
            del self.fields["each_right"]


class AssumptionsForm(forms.Form):
    LABELS = {
        "participants": ("Participants", ""),
        "effect": (
            "Planted effect",
            "On the main contrast's measure: 0.05 is five points. On a Brier score, more is worse.",
        ),
        "noise": ("Noise, as an SD", "From trial to trial."),
        "slopes": ("The effect's SD", "From person to person, and from item to item."),
        "repeats": ("Studies to simulate", "For the power. 0 only rehearses."),
    }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, (label, text) in self.LABELS.items():
            kind: Any = forms.IntegerField if name in ("participants", "repeats") else forms.FloatField
            self.fields[name] = kind(label=label, help_text=text, min_value=LIMITS[name][0], max_value=LIMITS[name][1])


def _progress(study: Study, mode: str) -> list[dict[str, Any]]:
    """By between-participant condition. Refilling a cell evens the counts, but not a bias from who left."""
    unfinished = Q(outcome=Outcome.NONE)
    counts = {
        "began": Q(),
        "active": unfinished & Q(held_until__gt=timezone.now()),
        "analysed": ANALYSED,
        "excluded": Q(outcome__in=COMPLETE, is_excluded=True),
    }
    by_condition = study.sessions.filter(mode=mode).values("condition").order_by("condition")
    rows: list[Any] = list(by_condition.annotate(**{n: Count("pk", filter=q or None) for n, q in counts.items()}))
    for row in rows:
        row["left"] = row["began"] - row["active"] - row["analysed"] - row["excluded"]
        row["attrition"] = Figure(proportion(row["left"], row["began"] - row["active"]), "whole")
    return rows


@polled
@project_view()
def participants(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    context = mode_context(request, study)
    progress = _progress(study, context["mode"])
    context |= {"progress": progress, "analysed": sum(row["analysed"] for row in progress)}
    if request.htmx:
        return render(request, "reports/participants.html#live", context)
    listed, wanted = study.sessions.filter(mode=context["mode"]), request.GET.get("q", "").replace("\0", "").strip()
    if wanted:
        earned = Q(completion_code=wanted.upper()) & (Q(outcome__in=COMPLETE) | PAYABLE)
        listed = listed.filter(earned | Q(recruit__key=key_of(wanted)) | Q(receipt=wanted.upper()))
    history = Prefetch("exclusions", Exclusion.objects.select_related("made_by", "reversed_by").order_by("pk"))
    context |= {
        "page": paginate(request, listed.select_related("recruit").prefetch_related(history).order_by("-number")),
        "q": wanted,
        "ended_with_code": (*COMPLETE, Outcome.DELETED),
        "now": timezone.now(),
        "bonus_form": BonusForm(study),
        "payouts": study.payouts.order_by("-pk"),
        "has_recruits": study.recruits.exists(),
    }
    return render(request, "reports/participants.html", context)


def _back(request: ProjectRequest, study: Study, mode: str) -> HttpResponse:
    return redirect(f"{reverse('study-participants', args=[request.project.pk, study.pk])}?mode={mode}")


@require_POST
@project_view()
def change_participant(request: ProjectRequest, study_id: int, number: int) -> HttpResponse:
    study = get_study(request, study_id)
    session = get_object_or_404(study.sessions, number=number)
    reason = " ".join(request.POST.get("reason", "").replace("\0", "").split())[:500]
    if "include" in request.POST:
        if not sessions.include(session=session, by=request.user):
            messages.warning(request, "Their place had been refilled, so their cell is now over the registered quota.")
    elif "delete" in request.POST and reason.casefold() == "delete":
        sessions.delete_answers(session=session)
    elif "delete" in request.POST:
        messages.error(
            request, "Nothing was deleted. To delete a person's answers for good, type “delete” as the reason."
        )
    elif reason:
        sessions.exclude(session=session, reason=reason, by=request.user)
    else:
        messages.error(request, "An exclusion needs a reason.")
    return _back(request, study, session.mode)


@require_POST
@project_view()
def new_payout(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    form, mode = BonusForm(study, request.POST), mode_context(request, study)["mode"]
    try:
        if not form.is_valid() or not any(form.cleaned_data.values()):
            raise UserError("Give an amount from 0.01 to 1,000, with at most two decimals.")
        create_payout(study=study, mode=mode, **{"each_right": Decimal(0), **form.cleaned_data})
    except UserError as error:
        messages.error(request, str(error))
    else:
        messages.success(
            request, "The bonus file is ready, under Bonuses. Pay it once: nobody in it will be in the next."
        )
    return _back(request, study, mode)


@require_POST
@project_view()
def void(request: ProjectRequest, study_id: int, payout_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    void_payout(payout=get_object_or_404(study.payouts, pk=payout_id))
    messages.success(request, "The file is void. Its people will be in the next one.")
    return _back(request, study, mode_context(request, study)["mode"])


@project_view()
def payout_file(request: ProjectRequest, study_id: int, payout_id: int) -> HttpResponseBase:
    payout = get_object_or_404(get_study(request, study_id).payouts, pk=payout_id)
    return download(f"study-{study_id}-bonuses-{payout.pk}.csv", [bonus_text(payout)])


@require_POST
@project_view()
def preview(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    cell = request.POST.get("cell", "0")
    if not study.current or cell not in map(str, range(len(study.design.cells))):
        raise Http404
    session = join_study(study=study, mode=Mode.PREVIEW, token=uuid4(), version=study.current.number, cell=int(cell))
    return redirect("participate", session.token)


@polled
@project_view()
def simulate(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    last = Rehearsal.objects.filter(study=study).select_related("job").first()
    context = {"study": study, "last": last, "job": last and last.job, "unattended": last and is_unattended(last.job)}
    if request.htmx:
        is_going = last and last.job.is_active
        return render(request, "reports/simulate.html#live", context) if is_going else HttpResponseClientRefresh()
    usual = {field.name: field.default for field in fields(Assumptions)}
    usual["participants"] = min(max(study.design.settings["quota"], 2), LIMITS["participants"][1])
    form = AssumptionsForm(request.POST or None, initial=last.assumptions if last else usual)
    if form.is_valid():
        start_rehearsal(study=study, assumptions=Assumptions(**form.cleaned_data))
        return redirect(request.path)
    return render(request, "reports/simulate.html", context | {"form": form})
