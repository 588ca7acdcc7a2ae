"""Doing a job in a command's own process, so that it needs no worker."""

import signal
import sys
import time
from collections.abc import Callable

from django.db import transaction

from apps.ops.terminal import Progress
from apps.participants.models import Rehearsal
from apps.phrases.models import FittedReader
from apps.projects.jobs import pause_job, resume_job
from apps.projects.leases import Lease, claim_job
from apps.projects.models import Job
from apps.runs.models import Rewrite, Run
from apps.training.models import Training

type HasJob = Run | Rewrite | FittedReader | Rehearsal | Training


def work_here[Owner: HasJob](start: Callable[[], Owner], if_stopped: Callable[[Owner], str]) -> Owner:
    """`start` queues the job, and returns the row that owns it."""
    # Claimed in the transaction that makes it, so that a running worker cannot take it first.
    with transaction.atomic():
        owner = start()
        lease = claim_job(job_id=owner.job_id)
    assert lease
    return _work(owner, lease, if_stopped)


def finish_here[Owner: HasJob](owner: Owner, if_stopped: Callable[[Owner], str]) -> Owner:
    """Resume a job and do it, or wait for the worker that has it."""
    resume_job(job=owner.job)
    while (lease := claim_job(job_id=owner.job_id)) is None:
        if not Job.objects.get(pk=owner.job_id).is_active:
            owner.refresh_from_db()
            return owner
        time.sleep(1)
    return _work(owner, lease, if_stopped)


def _work[Owner: HasJob](owner: Owner, lease: Lease, if_stopped: Callable[[Owner], str]) -> Owner:
    try:
        with Progress() as progress:
            lease.on_progress, lease.on_note = progress, progress.note
            lease.work()
    except KeyboardInterrupt:
        pause_job(job=owner.job)
        print(if_stopped(owner), file=sys.stderr)
        # Die by the signal: a normal exit would wait for a download's threads.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    owner.refresh_from_db()
    return owner
