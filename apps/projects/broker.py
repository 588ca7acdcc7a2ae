"""The Celery application, and the doorbell that tells a worker to look at a job."""

import logging

from celery import Celery
from kombu.exceptions import KombuError

from apps.projects.models import Job

logger = logging.getLogger(__name__)

NO_BROKER = "The broker does not answer. Jobs are kept, and start when it is back."

app = Celery("hedgelab")
app.config_from_object("django.conf:settings", namespace="CELERY")


def announce(job_id: int, queue: str) -> None:
    """Ring once. If the broker is down the job is still stored, and the sweep rings again."""
    try:
        app.send_task("hedgelab.work", [job_id], queue=queue, retry=False)
    except (KombuError, OSError) as error:
        logger.warning("The broker did not take job %s: %s", job_id, error)
        Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(note=NO_BROKER)
