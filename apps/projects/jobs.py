"""Queueing, cancelling and sweeping jobs."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.projects.broker import announce
from apps.projects.models import LEASE, Job, Project, Queue, Worker

ANNOUNCE_AGAIN = timedelta(seconds=10)
ALWAYS_ATTENDED = (Queue.DEFAULT, Queue.MODELS)


def dotted_path(function: Callable[..., object]) -> str:
    """How a job's row names a function, for `import_string`."""
    return f"{function.__module__}.{function.__name__}"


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
    if stopped.update(
        state=Job.State.QUEUED, error="", note="", lapses=0, announced_at=(now := timezone.now()), queued_at=now
    ):
        transaction.on_commit(lambda: announce(job.pk, job.queue))


def sweep_jobs() -> None:
    """Ring again for jobs whose message was lost or whose worker died.

    Messages pile up behind a busy worker, so for all but a queue's first job the pause doubles each time.
    """
    now, firsts = timezone.now(), dict[str, int]()
    for job in Job.objects.claimable().order_by("pk"):
        is_first = firsts.setdefault(job.queue, job.pk) == job.pk
        pause = ANNOUNCE_AGAIN if is_first else max(ANNOUNCE_AGAIN, job.announced_at - job.queued_at)
        if job.announced_at < now - pause:
            Job.objects.filter(pk=job.pk).update(announced_at=now, note="")
            announce(job.pk, job.queue)


def is_unattended(job: Job) -> bool:
    """`hedgelab serve` starts its training worker only when there is a training, which takes a moment."""
    is_starting = job.queue == Queue.TRAINING and job.queued_at > timezone.now() - LEASE
    is_held = job.state == Job.State.RUNNING and (job.lease_expires_at or job.queued_at) > timezone.now()
    return job.is_active and bool(unattended_queues([job.queue])) and not is_starting and not is_held


def unattended_queues(queues: Sequence[str] = ALWAYS_ATTENDED) -> list[str]:
    attended = set(Worker.objects.alive().values_list("queue", flat=True))
    return [str(queue) for queue in queues if queue not in attended]
