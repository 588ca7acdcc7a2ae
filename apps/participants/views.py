"""Participants' pages.

They are exempt from CSRF checks: nothing here acts on a sign-in, each person's address holds a secret of
its own, and a CSRF cookie that was blocked or had changed would lose a response.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature, Signer
from django.db import connection
from django.db.models import F, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from apps.participants import sessions
from apps.participants.joining import TurnedAwayError, join_study, why_not
from apps.participants.models import COMPLETE, Mode, Outcome, ParticipantSession, Recruit, key_of
from apps.participants.pages import step_context
from apps.participants.rows import grades_of, with_grades
from apps.projects.pages import public_url
from apps.studies.design import Design, Step
from apps.studies.models import Platform, Study
from apps.studies.plans import screen_of
from apps.studies.recruiting import SUBMISSION_NAMES, Exit, exit_for, id_in
from apps.studies.screens import fill
from apps.studies.studies import with_current

COOKIE = "hedgelab_participant"
COOKIE_SECONDS = 90 * 24 * 3600
RESUMED = Signer(salt="resumed", sep=".")
# The script sends this, and is answered with the next step itself, which saves a redirect.
IN_PLACE = "X-Step"
# Written out, and with only what a step needs, since it runs for every trial.
BY_TOKEN = """SELECT id, study_id, digest, mode, receipt, completion_code, cell, plan, due, carried, outcome,
held_until FROM participants_participantsession WHERE token = %s"""


def public(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    return login_not_required(csrf_exempt(never_cache(view)))


def _page(request: HttpRequest, design: Design, template: str, **context: Any) -> HttpResponse:
    context |= {"t": design.words, "title": design.settings["title"], "language": design.settings["language"]}
    if IN_PLACE not in request.headers:
        return render(request, f"participants/{template}.html", context | {"frame": "participants/base.html"})
    response = render(request, f"participants/{template}.html", context | {"frame": "participants/bare.html"})
    response[IN_PLACE] = "1"
    return response


def _study_at(slug: str) -> tuple[Study, Mode]:
    study = get_object_or_404(with_current(), Q(slug=slug) | Q(pilot_slug=slug), is_imported=False)
    return study, Mode.LIVE if slug == study.slug else Mode.PILOT


def _turned_away(request: HttpRequest, study: Study, why: str, outcome: str = "screened_out") -> HttpResponse:
    """A full study gives no code, so that the platform gets its place back. Nor does an id, which can be guessed."""
    way_out = Exit() if why in ("full", "closed", "already") else exit_for(study, outcome)
    return _page(request, study.design, "end", text=study.design.words[why], exit=way_out)


@public
def consent(request: HttpRequest, slug: str) -> HttpResponse:
    study, mode = _study_at(slug)
    design, recruiter_id = study.design, id_in(request.GET) or id_in({"id": request.POST.get("id", "")})
    known = Recruit.objects.filter(study=study, key=key_of(recruiter_id)).select_related("session").first()
    # On a lab's shared computer, the cookie would hand each person the previous one's place and code.
    tokens = [] if "shared" in request.GET else [request.get_signed_cookie(COOKIE, default=None, salt=slug)]
    tokens = [token for token in (*tokens, request.POST.get("token")) if token and re.fullmatch("[0-9a-f-]{36}", token)]
    if own := next((t for t in tokens if (str(known.session.token) == t if known else not recruiter_id)), None):
        with suppress(ValueError):
            if study.sessions.filter(token=UUID(own)).exists():
                return _admit(request, slug, own)
    if known:
        return _resume(request, study, mode, known)
    if "decline" in request.POST:
        return _turned_away(request, study, "declined", "declined")
    problem = ""
    if request.method == "POST" and not recruiter_id and study.platform != Platform.LINK:
        problem = "bad_id"
    elif request.method == "POST":
        try:
            return _join(request, study, mode, slug, recruiter_id)
        except TurnedAwayError as error:
            problem = str(error)
        except KeyError, ValueError:
            problem = "changed"
    if problem == "resume":
        return redirect(request.get_full_path())
    if why := problem if problem in ("closed", "full", "barred") else why_not(study, mode, recruiter_id):
        return _turned_away(request, study, why)
    assert study.current
    # The token is made here, not on consent, so that two clicks on one page are one participant.
    form = {"token": uuid4(), "version": study.current.number, "problem": design.words.get(problem)}
    texts = {"consent": design.text("consent"), "contact": design.settings["contact"]}
    return _page(
        request, design, "consent", asks_id=study.platform != Platform.LINK and not id_in(request.GET), **form, **texts
    )


def _join(request: HttpRequest, study: Study, mode: Mode, slug: str, recruiter_id: str) -> HttpResponse:
    session = join_study(
        study=study,
        mode=mode,
        token=UUID(request.POST["token"]),
        version=int(request.POST["version"]),
        recruiter_id=recruiter_id,
        submission=id_in(request.GET, SUBMISSION_NAMES),
    )
    return _admit(request, slug, str(session.token))


def _admit(request: HttpRequest, slug: str, token: str) -> HttpResponse:
    response = redirect("participate", token)
    response.set_signed_cookie(
        COOKIE,
        token,
        salt=slug,
        max_age=COOKIE_SECONDS,
        path=request.path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def _resume(request: HttpRequest, study: Study, mode: Mode, recruit: Recruit) -> HttpResponse:
    """An id can be guessed. So it gets a key that can answer what is left, and can neither see nor undo the rest."""
    session = recruit.session
    if session.outcome or session.mode != mode:
        return _turned_away(request, study, "already")
    if "resume" not in request.POST:
        return _page(request, session.design, "resume", recruiter_id=recruit.recruiter_id)
    ParticipantSession.objects.filter(pk=session.pk).update(devices=F("devices") + 1)
    session.refresh_from_db(fields=["devices"])
    return redirect("participate", RESUMED.sign(f"{session.pk}-{session.devices}-{uuid4().hex[:8]}"))


def _session_at(key: str) -> tuple[ParticipantSession, int]:
    """With the number of the device that this key was given to."""
    try:
        if "." not in key:
            return ParticipantSession.objects.raw(BY_TOKEN, [UUID(key).hex])[0], 0
        number, device, _ = RESUMED.unsign(key).split("-")
        return ParticipantSession.objects.get(pk=number), int(device)
    except (BadSignature, IndexError, ParticipantSession.DoesNotExist, ValueError) as error:
        raise Http404 from error


def _count(sent: object) -> int | None:
    """What the browser observed. An odd value is missing, and never a reason to refuse an answer."""
    return int(str(sent)) if re.fullmatch("[0-9]{1,9}", str(sent)) else None


@public
def participate(request: HttpRequest, key: str) -> HttpResponse:
    """One address for every step. What it shows follows from the stored rows, so a reload resumes."""
    if IN_PLACE in request.headers:
        connection.health_check_done = True  # The script tries again after any error, so a round trip can be saved.
    session, device = _session_at(key)
    filled = None
    if request.method == "POST":
        if not session.outcome and _count(request.POST.get("step")) == session.due:
            filled = fill(screen_of(session.design, session.plan[session.due], None), request.POST)
        if filled and filled.is_valid:
            observed = {name: _count(request.POST.get(name)) for name in ("milliseconds", "blurs", "pastes")}
            sessions.record_response(session=session, values=filled.values, device=device, **observed)
            filled = None
        if not filled and IN_PLACE not in request.headers:
            return redirect(request.path)
    if session.outcome:
        return _ending(request, session, device, session.plan[: session.due + 1])
    return _page(request, session.design, "step", key=key, **step_context(request, session, device, filled))


def _receipt(request: HttpRequest, session: ParticipantSession, device: int) -> dict[str, str]:
    if device or session.outcome == Outcome.DELETED:
        return {}
    slug = session.study.slug if session.mode == Mode.LIVE else session.study.pilot_slug
    return {"receipt": session.receipt, "delete_url": public_url(request, reverse("delete-answers", args=[slug]))}


def _ending(request: HttpRequest, session: ParticipantSession, device: int, seen: Sequence[Step]) -> HttpResponse:
    """The code appears only here, and so only once every answer is stored."""
    study = with_current().get(pk=session.study_id)
    session.study, design, outcome = study, session.design, session.outcome
    recruit = Recruit.objects.filter(session=session).first()
    if outcome in (Outcome.WITHDRAWN, Outcome.DELETED):
        outcome = Outcome.FINISHED if outcome == Outcome.DELETED and session.completion_code else "declined"
    code = session.completion_code * (outcome in COMPLETE)
    way_out = exit_for(study, outcome, code, recruit.recruiter_id if recruit else "")
    context: dict[str, Any] = {"text": design.words["saved" if session.outcome in COMPLETE else session.outcome]}
    if outcome != Outcome.SCREENED_OUT:
        context["debrief"], context["is_set"] = design.text("debrief"), design.settings.get("adviser") == "set"
        context["wrong"] = with_grades(design, grades_of(study)).wrong_answers(seen)
    way_out = Exit() if session.mode == Mode.PREVIEW else way_out
    return _page(request, design, "end", exit=way_out, **context, **_receipt(request, session, device))


@public
def stop(request: HttpRequest, key: str) -> HttpResponse:
    session, device = _session_at(key)
    if request.method == "POST" and not device and "delete" in request.POST:
        seen = session.plan[: session.due + 1]  # The debrief needs it, and it is about to go.
        sessions.delete_answers(session=session)
        session.refresh_from_db()
        return _ending(request, session, device, seen)
    if request.method == "POST" and not device:
        sessions.withdraw(session=session)
    if request.method == "POST" or session.outcome:
        return redirect("participate", key)
    return _page(request, session.design, "stop", key=key, **_receipt(request, session, device))


@public
def delete_answers(request: HttpRequest, slug: str) -> HttpResponse:
    study, _ = _study_at(slug)
    receipt = re.sub("[^A-Z0-9]", "", request.POST.get("receipt", "").upper())
    if session := study.sessions.filter(receipt=receipt).first():
        sessions.delete_answers(session=session)
        return _page(request, study.design, "end", text=study.design.words["deleted"])
    return _page(request, study.design, "delete", is_unknown=request.method == "POST")
