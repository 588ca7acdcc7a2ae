"""Work that a button starts and that ends on another page: done at once if it is small, and otherwise by a job."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.module_loading import import_string

from apps.errors import UserError
from apps.progress import told_to
from apps.projects.access import ProjectRequest
from apps.projects.jobs import dotted_path, queue_job
from apps.projects.leases import Lease
from apps.projects.models import Errand, Job, Project, Queue

# It takes the project and JSON values, and returns the path to go to and a message for that page.
Work = Callable[..., tuple[str, str]]

# About as much as can be done in a quarter of a second.
FEW_ROWS = 1_000


def run_errand(
    request: ProjectRequest, title: str, work: Work, is_small: bool, back: str, **given: Any
) -> HttpResponse:
    """A refusal is shown on the page `back`."""
    if not is_small:
        return redirect("errand", request.project.pk, queue_errand(request.project, title, work, back, **given).pk)
    try:
        return arrive(request, *work(request.project, **given))
    except UserError as error:
        messages.error(request, str(error))
        return redirect(back)


@transaction.atomic
def queue_errand(project: Project, title: str, work: Work, back: str, **given: Any) -> Job:
    job = queue_job(project=project, handler="apps.projects.errands.do_errand", queue=Queue.DEFAULT)
    Errand.objects.create(job=job, title=title, work=dotted_path(work), given=given, back=back)
    return job


def arrive(request: ProjectRequest, path: str, message: str) -> HttpResponse:
    if message:
        messages.success(request, message)
    return redirect(path)


def do_errand(lease: Lease) -> None:
    errand = Errand.objects.select_related("job__project").get(job=lease.job_id)
    if errand.outcome is None:
        lease.report(errand.title)
        with told_to(lease.report):
            errand.outcome = import_string(errand.work)(errand.job.project, **errand.given)
        errand.save()
