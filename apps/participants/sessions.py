"""A participant's steps after joining. Each is safe to repeat, so a reload or a retry changes nothing."""

from collections.abc import Mapping
from datetime import timedelta
from statistics import median
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.participants.joining import has_room
from apps.participants.models import PAYABLE, Exclusion, Outcome, ParticipantSession, Recruit, Response
from apps.projects.models import User
from apps.studies.design import CHECK, PART, TRIAL, Design, Row, Step
from apps.studies.models import Study
from apps.studies.plans import next_step, record_of
from apps.studies.studies import locked

OVER_QUOTA = "Finished after their cell had filled."


def earlier_answer(session: ParticipantSession, step: Step) -> tuple[Row, int]:
    """The answer that this step needs, if any, and the device that gave it."""
    record, device = session.carried[str(step["item"])] if step.get("needs") else ({}, 0)
    return record, device


def new_response(session: ParticipantSession, at: int, record: Row, **observed: int | None) -> Response:
    step = session.plan[at]
    item = step.get("item")
    wordings = {} if item is None else session.design.items[item].get("wordings", {})
    wording = wordings.get(record.get("style"), {}).get("id")
    return Response(
        session=session, step=at, role=step["role"], item=item, wording_id=wording, record=record, **observed
    )


def record_response(
    *, session: ParticipantSession, values: Mapping[str, Any], device: int = 0, **observed: int | None
) -> None:
    """Store the answer to the step that is due, and bring `session` up to date. The first answer to a step stands."""
    at, design = session.due, session.design
    step = session.plan[at]
    record = record_of(design, step, values, earlier_answer(session, step)[0])
    due = next_step(session.plan, at, record)
    held_until = timezone.now() + timedelta(minutes=design.settings["held_minutes"])
    changes: dict[str, Any] = {"due": len(session.plan) if due is None else due, "held_until": held_until}
    if step.get("keeps"):
        changes["carried"] = session.carried | {str(step["item"]): [record, device]}
    elif step.get("needs"):
        changes["carried"] = {key: kept for key, kept in session.carried.items() if key != str(step["item"])}
    is_last = changes["due"] == len(session.plan)
    with transaction.atomic():
        if is_last:
            locked(Study(pk=session.study_id))  # Before the session's row, so that the quota is counted once.
        if session.held_until < timezone.now() and not has_room(session):
            del changes["held_until"]  # Their place has gone to someone else.
        is_first = ParticipantSession.objects.filter(pk=session.pk, due=at, outcome=Outcome.NONE).update(**changes)
        if is_first:
            new_response(session, at, record, device=device, **observed).save(force_insert=True)
            if is_last:
                _end(session, Outcome.SCREENED_OUT if due is None else Outcome.FINISHED)
    if is_first and not is_last:
        vars(session).update(changes)
    else:
        session.refresh_from_db()


def _flags(session: ParticipantSession) -> dict[str, Any]:
    rows = list(session.responses.values_list("role", "record", "milliseconds", "blurs", "pastes"))
    times = [row[2] for row in rows if row[0] in (TRIAL, PART) and row[2] is not None]
    return {
        "failed_checks": sum(role == CHECK and not record["passed"] for role, record, *_ in rows),
        "median_ms": round(median(times)) if times else None,
        "blurs": sum(row[3] or 0 for row in rows),
        "pastes": sum(row[4] or 0 for row in rows),
    }


def _broken_rule(design: Design, flags: Mapping[str, Any]) -> tuple[str, str]:
    """The outcome of someone who has reached the end, and the reason to exclude them, if any."""
    if flags["failed_checks"] > design.settings["most_failed"]:
        return (
            Outcome.FAILED_CHECKS,
            f"Failed {flags['failed_checks']} of {design.settings['checks']} attention checks.",
        )
    if flags["median_ms"] is not None and flags["median_ms"] < design.settings["fastest"]:
        return Outcome.FINISHED, f"A median of {flags['median_ms']:,} ms a trial."
    return Outcome.FINISHED, ""


def _end(session: ParticipantSession, outcome: str) -> None:
    """Someone whose place was given away while they were idle may still finish and be paid, outside the quota."""
    flags, reason = _flags(session), ""
    if outcome == Outcome.FINISHED:
        outcome, reason = _broken_rule(session.design, flags)
        reason = reason or OVER_QUOTA * (not has_room(session))
    unended = ParticipantSession.objects.filter(pk=session.pk, outcome=Outcome.NONE)
    if unended.update(outcome=outcome, flags=flags, ended_at=timezone.now(), carried={}) and reason:
        exclude(session=session, reason=reason, by=None)


@transaction.atomic
def withdraw(*, session: ParticipantSession) -> None:
    _end(session, Outcome.WITHDRAWN)


@transaction.atomic
def delete_answers(*, session: ParticipantSession) -> None:
    """What is left is that somebody joined this cell, enough to stop them joining again, and enough to pay them."""
    own = ParticipantSession.objects.filter(pk=session.pk)
    own.update(plan=[], carried={}, flags={}, due=0, is_excluded=False, ended_at=timezone.now())
    if own.exclude(PAYABLE).update(completion_code=""):
        Recruit.objects.filter(session=session).update(recruiter_id="", submission="")
    own.update(outcome=Outcome.DELETED)
    for model in (Response, Exclusion):
        model.objects.filter(session=session).delete()


@transaction.atomic
def exclude(*, session: ParticipantSession, reason: str, by: User | None) -> None:
    """It frees their place. It says nothing about their pay."""
    if ParticipantSession.objects.filter(pk=session.pk, is_excluded=False).update(is_excluded=True):
        session.exclusions.create(reason=reason, made_by=by)


@transaction.atomic
def include(*, session: ParticipantSession, by: User) -> bool:
    """Whether they still fit the quota."""
    fits = has_room(session)
    ParticipantSession.objects.filter(pk=session.pk).update(is_excluded=False)
    session.exclusions.filter(reversed_at=None).update(reversed_at=timezone.now(), reversed_by=by)
    return fits
