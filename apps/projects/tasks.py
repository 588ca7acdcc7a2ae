"""What a Celery worker does. Only workers and the scheduler import this."""

from contextlib import ExitStack
from typing import Any

from celery.signals import worker_ready, worker_shutdown
from celery.worker import state
from django.utils import timezone

from apps.projects.broker import app
from apps.projects.jobs import sweep_jobs
from apps.projects.leases import claim_job, heartbeat
from apps.projects.models import Worker

_until_shutdown = ExitStack()


@app.task(name="hedgelab.work")
def work(job_id: int) -> None:
    if lease := claim_job(job_id=job_id):
        # Celery sets these on SIGTERM or SIGQUIT. The job goes back to the queue instead of holding up the exit.
        lease.should_stop = lambda: state.should_stop is not None or state.should_terminate is not None
        lease.work()


@app.task(name="hedgelab.sweep")
def sweep() -> None:
    sweep_jobs()


@worker_ready.connect
def start_heartbeat(sender: Any, **kwargs: Any) -> None:
    queues = [queue.name for queue in sender.task_consumer.queues]

    def beat() -> None:
        for queue in queues:
            Worker.objects.update_or_create(name=sender.hostname, queue=queue, defaults={"seen_at": timezone.now()})

    _until_shutdown.callback(Worker.objects.filter(name=sender.hostname).delete)
    _until_shutdown.enter_context(heartbeat(beat))


@worker_shutdown.connect
def stop_heartbeat(**kwargs: Any) -> None:
    _until_shutdown.close()
