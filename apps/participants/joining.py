"""Consent and assignment."""

from collections import Counter
from datetime import timedelta
from random import Random
from uuid import UUID

from django.db import transaction
from django.db.models import Count, F, Q
from django.utils import timezone

from apps.errors import UserError
from apps.participants.models import ANALYSED, Mode, Outcome, ParticipantSession, Recruit, key_of
from apps.studies.design import Design
from apps.studies.models import Study
from apps.studies.plans import plan_for
from apps.studies.studies import locked, new_code


class TurnedAwayError(UserError):
    """Its message is the name of a text on participants' pages."""


def holding() -> Q:
    return ANALYSED | Q(outcome=Outcome.NONE, is_excluded=False, held_until__gt=timezone.now())


def has_room(session: ParticipantSession) -> bool:
    """Whether the others leave a place in this one's cell. It takes the study's lock."""
    study = locked(Study(pk=session.study_id))
    others = study.sessions.filter(holding(), mode=Mode.LIVE, cell=session.cell).exclude(pk=session.pk)
    return session.mode != Mode.LIVE or others.count() < study.design.places(session.cell)


def emptiest_cell(design: Design, taken: Counter[int], random: Random, has_quota: bool) -> int | None:
    """Among the emptiest, one whose condition and row of the square are behind comes first."""
    cells = design.cells
    conditions, rows = Counter[str](), Counter[tuple[str, int]]()
    for at, count in taken.items():
        conditions[cells[at].condition] += count
        rows[cells[at].condition, cells[at].rotation] += count

    def rank(at: int) -> tuple[float, ...]:
        return (
            taken[at],
            conditions[cells[at].condition],
            rows[cells[at].condition, cells[at].rotation],
            random.random(),
        )

    return min(
        (at for at in range(len(cells)) if not has_quota or taken[at] < design.places(at)), key=rank, default=None
    )


def _taken(study: Study, mode: str) -> Counter[int]:
    """A draft's versions may have other cells. After launch all have the same."""
    sessions = study.sessions.filter(holding(), mode=mode)
    own = sessions if mode == Mode.LIVE else sessions.filter(version=study.current_id)
    return Counter(dict(own.order_by().values_list("cell").annotate(Count("pk"))))


def _refusal(study: Study, mode: str, recruiter_id: str) -> str:
    if not study.is_open or (mode == Mode.LIVE and not study.launched_id):
        return "closed"
    barred = Recruit.objects.filter(study__in=study.barred.all(), key=key_of(recruiter_id))
    return "barred" * bool(recruiter_id and barred.exists())


def why_not(study: Study, mode: str, recruiter_id: str) -> str:
    """So that nobody reads the consent text in vain. Only joining can tell for sure."""
    is_full = mode == Mode.LIVE and emptiest_cell(study.design, _taken(study, mode), Random(0), True) is None
    return _refusal(study, mode, recruiter_id) or "full" * is_full


@transaction.atomic
def join_study(
    *,
    study: Study,
    mode: str,
    token: UUID,
    version: int,
    recruiter_id: str = "",
    submission: str = "",
    cell: int | None = None,
) -> ParticipantSession:
    """Record consent to that version, and assign a cell, under the study's lock. Only a preview names its `cell`."""
    study = locked(study)
    if existing := ParticipantSession.objects.filter(token=token).first():
        return existing
    if mode != Mode.PREVIEW and (reason := _refusal(study, mode, recruiter_id)):
        raise TurnedAwayError(reason)
    if recruiter_id and study.recruits.filter(key=key_of(recruiter_id)).exists():
        raise TurnedAwayError("resume")
    if not study.current or version != study.current.number:
        raise TurnedAwayError("changed")
    design, number = study.design, study.joined + 1
    random = Random(f"{study.slug} {number}")
    if cell is None and (cell := emptiest_cell(design, _taken(study, mode), random, mode == Mode.LIVE)) is None:
        raise TurnedAwayError("full")
    Study.objects.filter(pk=study.pk).update(joined=F("joined") + 1)
    (session := new_session(study, mode, number, token, cell, random)).save()
    if recruiter_id:
        ids = {"key": key_of(recruiter_id), "recruiter_id": recruiter_id, "submission": submission}
        study.recruits.create(session=session, **ids)
    return session


def new_session(study: Study, mode: str, number: int, token: UUID, cell: int, random: Random) -> ParticipantSession:
    design = study.design
    return ParticipantSession(
        study=study,
        version=study.current,
        digest=design.digest,
        mode=mode,
        number=number,
        token=token,
        receipt=new_code(12),
        completion_code=new_code(),
        cell=cell,
        condition=design.cells[cell].condition,
        plan=plan_for(design, cell, random),
        held_until=timezone.now() + timedelta(minutes=design.settings["held_minutes"]),
    )
