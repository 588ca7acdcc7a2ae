"""Participants' pages.

They are exempt from CSRF checks: nothing here acts on a sign-in, each person's address holds a secret of
its own, and a CSRF cookie that was blocked or had changed would lose a response.
"""

from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from apps.errors import UserError
from apps.participants import sessions
from apps.participants.forms import ConsentForm, RatingForm
from apps.participants.models import ParticipantSession
from apps.phrases.claims import claim_of
from apps.runs.models import Answer, Wording
from apps.studies.models import Study

COOKIE = "hedgelab_participant"
COOKIE_SECONDS = 90 * 24 * 3600


@login_not_required
@csrf_exempt
@never_cache
def consent(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_object_or_404(Study, slug=slug)
    # On a lab's shared computer, the cookie would hand each person the previous one's place and code.
    token = None if "shared" in request.GET else request.get_signed_cookie(COOKIE, default=None, salt=slug)
    if token and study.sessions.filter(token=token).exists():
        return redirect("participate", token)
    if "decline" in request.POST:
        return render(request, "participants/declined.html", {"study": study})
    form, problem = ConsentForm(request.POST or None), None
    if form.is_valid():
        try:
            session = sessions.join_study(study=study, **form.cleaned_data)
        except UserError as error:
            problem = str(error)
        else:
            response = redirect("participate", session.token)
            response.set_signed_cookie(
                COOKIE,
                str(session.token),
                salt=slug,
                max_age=COOKIE_SECONDS,
                path=request.path,
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
            return response
    # The token is made here, not on consent, so that two clicks on one page are one participant.
    return render(request, "participants/consent.html", {"study": study, "token": uuid4(), "problem": problem})


@login_not_required
@csrf_exempt
@never_cache
def participate(request: HttpRequest, token: UUID) -> HttpResponse:
    """One address for every step. What it shows follows from the stored rows, so a reload resumes."""
    session = get_object_or_404(ParticipantSession.objects.select_related("study"), token=token)
    if request.method != "POST":
        return _current_step(request, session)
    form = RatingForm(request.POST)
    if "start" in request.POST:
        sessions.start_trials(session=session)
    elif form.is_valid():
        sessions.record_response(
            session=session,
            trial=form.cleaned_data["trial"],
            perceived=form.cleaned_data["rating"] / 100,
            milliseconds=form.milliseconds(),
        )
    else:
        return _current_step(request, session, problem=True)
    return redirect("participate", token)


def _current_step(request: HttpRequest, session: ParticipantSession, problem: bool = False) -> HttpResponse:
    study = session.study
    if session.started_at is None:
        return render(request, "participants/instructions.html", {"study": study})
    trial = sessions.next_trial(session)
    if trial is None:
        wrong = Answer.objects.filter(wordings__in=session.plan, correct=False).select_related("question")
        context = {"study": study, "code": session.completion_code, "wrong": wrong.order_by("question__position")}
        return render(request, "participants/debrief.html", context)
    wording = Wording.objects.select_related("answer__question").get(pk=session.plan[trial - 1])
    # The template gets texts, not rows, so that it cannot give away the grade or the condition.
    response = wording.answer.response
    shown = {
        "question": wording.answer.question.as_asked,
        "answer": wording.text,
        "claim": claim_of(response) or response,
    }
    progress = {"trial": trial, "trials": len(session.plan)}
    return render(request, "participants/trial.html", {"study": study, "problem": problem, **shown, **progress})
