"""Deleting a study with everything that its participants gave."""

from django.db import transaction

from apps.errors import UserError
from apps.participants.models import ParticipantSession, Rehearsal
from apps.projects.jobs import cancel_job
from apps.studies.models import Study
from apps.studies.studies import set_open
from apps.tables.cells import same_label

AT_ONCE = 200


def erase_study(*, study: Study, typed: str) -> None:
    """A few people at a time, so that other studies' responses never wait long."""
    if same_label(typed) != same_label(study.title):
        raise UserError("That is not its title, so nothing was deleted.")
    set_open(study=study, is_open=False)
    for rehearsal in Rehearsal.objects.filter(study=study):
        cancel_job(job=rehearsal.job)
        rehearsal.delete()
    while batch := list(study.sessions.values_list("pk", flat=True)[:AT_ONCE]):
        ParticipantSession.objects.filter(pk__in=batch).delete()
    with transaction.atomic():
        study.payouts.all().delete()
        Study.objects.filter(pk=study.pk).update(current=None, launched=None)
        Study.objects.filter(pk=study.pk).delete()
