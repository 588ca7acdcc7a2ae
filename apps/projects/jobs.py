"""Queueing, cancelling and sweeping jobs."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.projects.broker import announce
from apps.projects.models import Job, Project, Queue, Worker

ANNOUNCE_AGAIN = timedelta(seconds=10)


def queue_job(*, project: Project, handler: str, queue: Queue) -> Job:
    job = Job.objects.create(project=project, handler=handler, queue=queue)
    transaction.on_commit(lambda: announce(job.pk, job.queue))
    return job


def cancel_job(*, job: Job) -> None:
    _stop(job, Job.State.CANCELLED)


def pause_job(*, job: Job) -> None:
    _stop(job, Job.State.PAUSED)


def _stop(job: Job, state: Job.State) -> None:
    """Take the lease away. The worker stops at its next checkpoint, and can save no result before that."""
    unfinished = Job.objects.filter(pk=job.pk, state__in=[Job.State.QUEUED, Job.State.RUNNING, Job.State.PAUSED])
    unfinished.update(state=state, lease_token=None)


def resume_job(*, job: Job, also_from: Job.State | None = None) -> None:
    stopped = Job.objects.filter(
        pk=job.pk, state__in=[Job.State.FAILED, Job.State.PAUSED, Job.State.CANCELLED, also_from]
    )
    if stopped.update(state=Job.State.QUEUED, error="", lapses=0, announced_at=timezone.now()):
        transaction.on_commit(lambda: announce(job.pk, job.queue))


def sweep_jobs() -> None:
    """Ring again for jobs whose message was lost or whose worker died."""
    for job in Job.objects.claimable().filter(announced_at__lt=timezone.now() - ANNOUNCE_AGAIN).order_by("pk"):
        Job.objects.filter(pk=job.pk).update(announced_at=timezone.now())
        announce(job.pk, job.queue)


def is_unattended(job: Job) -> bool:
    return job.is_active and job.queue in unattended_queues()


def unattended_queues() -> list[str]:
    attended = set(Worker.objects.alive().values_list("queue", flat=True))
    return [queue for queue in Queue.values if queue not in attended]
