"""Asking, reading and hedging for pages and the API: at once if the rules suffice, and otherwise by a job."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.asking.answering import answer_question
from apps.asking.models import Enquiry
from apps.endpoints.backends import Desk
from apps.endpoints.store import Store
from apps.errors import UserError
from apps.phrases.choosing import usable
from apps.phrases.models import Toolkit
from apps.phrases.toolkits import hedged_as_json, read_as_json
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Job, Project, Queue
from apps.runs.models import Run

KEPT_FOR = timedelta(days=30)
MOST_WAITING = 200
MOST_AT_ONCE = 100_000


class BusyError(UserError):
    pass


def enquire(*, project: Project, kind: str, toolkit: Toolkit, given: dict[str, Any], run: Run | None = None) -> Enquiry:
    """`given` has the `texts` and any `confidences`, or the `question`, its `target` and any `threshold`."""
    enquiry = Enquiry(project=project, kind=kind, toolkit=toolkit, run=run, given=given)
    if not toolkit.fitted_reader_id and not toolkit.reader_llm_id:
        usable(toolkit.lexicon.phrases)
    needs_models = bool(run) or toolkit.needs_models
    if not needs_models and sum(map(len, given["texts"])) <= MOST_AT_ONCE:
        enquiry.result = _on_texts(enquiry, Desk(Store(project.pk), None, lambda *progress: None, lambda: None))
        return enquiry
    with transaction.atomic():
        if project.enquiries.filter(job__state=Job.State.QUEUED).count() >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} requests are waiting already. Try again when some have finished.")
        old = project.enquiries.filter(created_at__lt=timezone.now() - KEPT_FOR)
        toolkits = list(old.values_list("toolkit", flat=True))
        Job.objects.filter(pk__in=old.values("job")).delete()
        Toolkit.objects.filter(pk__in=toolkits).delete()
        toolkit.save()
        queue = Queue.MODELS if needs_models else Queue.DEFAULT
        enquiry.job = queue_job(project=project, handler="apps.asking.enquiries.execute_enquiry", queue=queue)
        enquiry.save()
    return enquiry


def execute_enquiry(lease: Lease) -> None:
    enquiry = Enquiry.objects.get(job=lease.job_id)
    desk = Desk(Store(enquiry.project_id), None, lease.report, lease.checkpoint)
    run, toolkit = enquiry.run, enquiry.toolkit
    result = answer_question(run, toolkit, enquiry.given, lease, desk) if run else _on_texts(enquiry, desk)
    with lease.saving():
        Enquiry.objects.filter(pk=enquiry.pk).update(result=result)


def _on_texts(enquiry: Enquiry, desk: Desk) -> list[dict[str, Any]]:
    if enquiry.kind == Enquiry.Kind.READ:
        return read_as_json(enquiry.toolkit, enquiry.given["texts"], desk)
    return hedged_as_json(enquiry.toolkit, enquiry.given["texts"], enquiry.given["confidences"], desk)
