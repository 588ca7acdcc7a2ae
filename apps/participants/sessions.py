"""A participant's steps. Each is safe to repeat, so a reload or a double click changes nothing."""

from collections import Counter
from datetime import timedelta
from random import Random
from uuid import UUID

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone
from django.utils.crypto import get_random_string

from apps.errors import UserError
from apps.participants.models import ParticipantSession, Response
from apps.studies.design import mirror_list
from apps.studies.models import Study

# After this long an unfinished session no longer holds a place on its list. It can still be finished.
PLACE_HELD = timedelta(minutes=30)
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


@transaction.atomic
def join_study(*, study: Study, token: UUID, version: int) -> ParticipantSession:
    """Record consent to that version of the texts, and assign the emptiest list, under the study's lock."""
    study = Study.objects.select_for_update(no_key=True).get(pk=study.pk)
    if existing := ParticipantSession.objects.filter(token=token).first():
        return existing
    if not study.is_open:
        raise UserError("This study is closed.")
    if version != study.version:
        raise UserError("This text has just been changed. Please read it again.")
    if study.frozen_at is None:
        Study.objects.filter(pk=study.pk).update(frozen_at=timezone.now())
    holding = study.sessions.filter(Q(finished_at__isnull=False) | Q(consented_at__gt=timezone.now() - PLACE_HELD))
    places = Counter(dict(holding.values_list("list_number").annotate(Count("pk"))))
    number = study.sessions.count() + 1
    random = Random(f"{study.slug} {number}")
    # Among the emptiest lists, one whose mirror is ahead comes first, so that pairs are completed early.
    lists = sorted(set(study.items.values_list("list_number", flat=True)))
    list_number = min(lists, key=lambda option: (places[option], -places[mirror_list(option)], random.random()))
    plan = list(study.items.filter(list_number=list_number).order_by("pk").values_list("wording", flat=True))
    random.shuffle(plan)
    return study.sessions.create(
        number=number,
        token=token,
        list_number=list_number,
        plan=plan,
        completion_code=get_random_string(8, CODE_ALPHABET),
    )


def start_trials(*, session: ParticipantSession) -> None:
    ParticipantSession.objects.filter(pk=session.pk, started_at=None).update(started_at=timezone.now())


def next_trial(session: ParticipantSession) -> int | None:
    """The trial to show, or None when every response is stored."""
    stored = session.responses.count()
    return stored + 1 if stored < len(session.plan) else None


@transaction.atomic
def record_response(*, session: ParticipantSession, trial: int, perceived: float, milliseconds: int | None) -> None:
    """Store a rating of the trial that is due. The first rating of a trial stands."""
    if session.started_at is None or trial != next_trial(session):
        return
    rating = {"wording_id": session.plan[trial - 1], "perceived": perceived, "milliseconds": milliseconds}
    Response.objects.get_or_create(session=session, trial=trial, defaults=rating)
    if trial == len(session.plan):
        ParticipantSession.objects.filter(pk=session.pk, finished_at=None).update(finished_at=timezone.now())
