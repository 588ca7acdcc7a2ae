"""Doing a job under a lease, so that a killed worker or a doubled message costs time and nothing else."""

import logging
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.errors import UserError
from apps.progress import Report
from apps.projects.models import LEASE, Job

logger = logging.getLogger(__name__)

MAX_LAPSES = 3
BEAT_SECONDS = 2
OUT_OF_MEMORY = "Memory ran out."
DISK_FULL = "The disk is full. Free some space."
NO_ROOM = re.compile(
    "No space left|disk is full|quota exceeded|File too large|file write failed|unexpected pos|iostream error"
)


class InterruptedJobError(Exception):
    """The job was cancelled or taken over, or its worker is shutting down."""


def cause_of(error: BaseException) -> str:
    """Libraries written in C++ and Rust say only in words that memory or the disk ran out."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, MemoryError) or re.search("out of memory|allocate memory", str(error), re.IGNORECASE):
        return OUT_OF_MEMORY
    if NO_ROOM.search(str(error)):
        return DISK_FULL
    return f"An unexpected error stopped the work: {error!r}"


@contextmanager
def heartbeat(beat: Callable[[], object]) -> Iterator[None]:
    """Call `beat` now and every few seconds, from a thread, so that it goes on during a long computation."""
    stopped = Event()

    def loop() -> None:
        while not stopped.is_set():
            try:
                beat()
            except Error as error:
                logger.warning("A heartbeat could not be stored: %s", error)
                connection.close()
            stopped.wait(BEAT_SECONDS)
        connection.close()

    thread = Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class Lease:
    """The right to work on one job. Every write goes through it, and fails once the right is gone."""

    def __init__(self, job_id: int, token: uuid.UUID) -> None:
        self.job_id, self.token = job_id, token
        self.should_stop: Callable[[], bool] = lambda: False
        self.on_progress: Report = lambda *progress: None
        self.on_note: Callable[[str], None] = lambda note: None
        self._held = Job.objects.filter(pk=job_id, lease_token=token)
        self._lost = False
        self._stage_start = ("", 0, 0.0)

    def checkpoint(self) -> None:
        """Stop here if the work should not go on. Cheap enough for an inner loop."""
        if self._lost or self.should_stop():
            raise InterruptedJobError

    def report(self, stage: str, done: int = 0, total: int = 0, unit: str = "", note: str = "") -> None:
        self.checkpoint()
        if stage != self._stage_start[0]:
            self._stage_start = (stage, done, time.monotonic())
        _, done_before, started = self._stage_start
        left = (
            (time.monotonic() - started) * (total - done) / (done - done_before)
            if total and done > done_before
            else None
        )
        self._update(stage=stage, done=done, total=total, unit=unit, note=note, seconds_left=left)
        self.on_note(note)
        self.on_progress(stage, done, total, unit)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """A transaction that holds the job's row, so that no other worker can save the same result."""
        with transaction.atomic():
            self._update(lapses=0)
            yield

    def work(self) -> None:
        """Run the job's handler, and record how it ended."""
        try:
            with heartbeat(self._renew):
                import_string(Job.objects.get(pk=self.job_id).handler)(self)
        except InterruptedJobError:
            self._end(Job.State.QUEUED)
        except UserError as error:
            self._end(Job.State.FAILED, str(error))
        except InterfaceError, OperationalError:
            # The database is away or full. The lease runs out, and the sweep brings the job back.
            logger.exception("Job %s lost the database", self.job_id)
        except Exception as error:
            logger.exception("Job %s failed", self.job_id)
            self._end(Job.State.FAILED, cause_of(error))
        else:
            self._end(Job.State.DONE)

    def _renew(self) -> None:
        self._lost = not self._held.update(lease_expires_at=timezone.now() + LEASE)

    def _update(self, **fields: object) -> None:
        if not self._held.update(**fields):
            raise InterruptedJobError

    def _end(self, state: Job.State, error: str = "") -> None:
        self._held.update(state=state, error=error, lease_token=None, seconds_left=None)


@transaction.atomic
def claim_job(*, job_id: int) -> Lease | None:
    """Take a job that is waiting or whose lease ran out. A job that keeps killing its worker fails instead."""
    job = Job.objects.claimable().select_for_update().filter(pk=job_id).first()
    if job is None:
        return None
    job.lapses += job.state == Job.State.RUNNING
    if job.lapses >= MAX_LAPSES:
        job.state, job.lease_token = Job.State.FAILED, None
        job.error = f"The worker stopped {MAX_LAPSES} times without saving anything. Memory or disk may be full."
        job.save()
        return None
    job.state, job.lease_token, job.lease_expires_at = Job.State.RUNNING, uuid.uuid4(), timezone.now() + LEASE
    job.stage, job.note, job.total, job.seconds_left = "Starting", "", 0, None
    job.save()
    return Lease(job.pk, job.lease_token)
