"""The page that asks, reads and hedges, and the tokens that let a program do the same."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.asking.enquiries import enquire
from apps.asking.forms import AskForm, EnquiryForm, HedgeForm, ReadForm, TokenForm
from apps.asking.models import Enquiry
from apps.errors import UserError
from apps.phrases.cues import find_cues
from apps.projects.access import ProjectRequest, project_view
from apps.projects.accounts import create_api_token
from apps.projects.jobs import is_unattended
from apps.projects.models import ApiToken, Role
from apps.projects.pages import polled, public_url

FORMS: dict[str, type[EnquiryForm]] = {"ask": AskForm, "read": ReadForm, "hedge": HedgeForm}


@project_view()
def new_enquiry(request: ProjectRequest, kind: str) -> HttpResponse:
    form, context = FORMS[kind](request.project, request.POST or None), {}
    if form.is_valid():
        try:
            run = form.cleaned_data.get("run")
            made = enquire(project=request.project, kind=kind, toolkit=form.toolkit(), given=form.given(), run=run)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            if made.job:
                return redirect("enquiry", request.project.pk, made.pk)
            context = _outcome(made)
    return render(request, "asking/page.html", {"kind": kind, "form": form, **context})


@polled
@project_view()
def enquiry(request: ProjectRequest, enquiry_id: UUID) -> HttpResponse:
    found = get_object_or_404(request.project.enquiries.select_related("job", "toolkit"), pk=enquiry_id)
    assert found.job
    context = {"job": found.job, "unattended": is_unattended(found.job)}
    if request.htmx:
        return render(request, "asking/page.html#live", context) if found.job.is_active else HttpResponseClientRefresh()
    given, tools = found.given, found.toolkit
    initial = {
        "text": given.get("question") or given["texts"][0],
        "run": found.run_id,
        "target": f"{100 * given.get('target', 0):g}",
        "confidence": f"{100 * given.get('confidences', [0])[0]:g}",
        **FORMS[found.kind].initial_of(tools),
    }
    form = FORMS[found.kind](request.project, initial=initial)
    return render(request, "asking/page.html", {"kind": found.kind, "form": form, **context, **_outcome(found)})


def _outcome(made: Enquiry) -> dict[str, Any]:
    """The result, with its text cut into plain pieces and cues."""
    if made.result is None:
        return {}
    result = made.result if made.kind == Enquiry.Kind.ASK else made.result[0]
    text = result["text" if made.kind == Enquiry.Kind.READ else "hedged"]
    phrases = made.toolkit.lexicon.phrases
    cues, pieces, place = find_cues(text, phrases), [], 0
    for cue in cues:
        pieces += [(text[place : cue.start], False), (cue.text, True)]
        place = cue.end
    rows = [(cue, phrases.rated.get(cue.phrase or "")) for cue in cues]
    return {"result": result, "pieces": [*pieces, (text[place:], False)], "cues": rows, "toolkit": made.toolkit}


def _tokens(request: ProjectRequest) -> Any:
    """An owner sees everyone's."""
    every = ApiToken.objects.filter(membership__project=request.project).select_related("membership__user")
    return (every if request.role == Role.OWNER else every.filter(membership__user=request.user)).order_by("pk")


@never_cache
@project_view()
def tokens(request: ProjectRequest) -> HttpResponse:
    form, token = TokenForm(request.POST or None), None
    if form.is_valid():
        membership = request.project.memberships.get(user=request.user)
        token, form = create_api_token(membership=membership, name=form.cleaned_data["name"]), TokenForm()
    context = {
        "form": form,
        "token": token,
        "tokens": _tokens(request),
        "url": public_url(request, reverse("api-read")),
    }
    return render(request, "asking/tokens.html", context)


@require_POST
@project_view()
def revoke_token(request: ProjectRequest, token_id: int) -> HttpResponse:
    get_object_or_404(_tokens(request), pk=token_id).delete()
    return redirect("tokens", request.project.pk)
