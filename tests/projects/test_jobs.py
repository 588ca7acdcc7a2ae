from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from apps.errors import UserError
from apps.projects import jobs
from apps.projects.leases import MAX_LAPSES, InterruptedJobError, claim_job
from apps.projects.models import Job, Project, Queue
from tests.factories import at_once

pytestmark = pytest.mark.django_db(transaction=True)
LONG_AGO = timedelta(minutes=5)


def count(lease):
    lease.report("Counting", 3, 3, "sheep")


def refuse(lease):
    raise UserError("No sheep.")


def crash(lease):
    raise KeyError("sheep")


def queue(handler=count):
    return jobs.queue_job(
        project=Project.objects.create(), handler=f"{__name__}.{handler.__name__}", queue=Queue.DEFAULT
    )


def let_lapse():
    Job.objects.update(lease_expires_at=timezone.now() - LONG_AGO, announced_at=timezone.now() - LONG_AGO)


@pytest.mark.parametrize(
    ("handler", "state", "error"),
    [
        (count, "done", ""),
        (refuse, "failed", "No sheep."),
        (crash, "failed", "An unexpected error stopped the work: KeyError('sheep')"),
    ],
)
def test_how_a_job_ends(handler, state, error):
    job = queue(handler)
    claim_job(job_id=job.pk).work()
    job.refresh_from_db()
    assert (job.state, job.error) == (state, error)
    assert claim_job(job_id=job.pk) is None


def test_only_one_of_many_workers_gets_a_job():
    job = queue()
    assert sum(lease is not None for lease in at_once(6, lambda _: claim_job(job_id=job.pk))) == 1


def test_a_worker_whose_lease_was_taken_over_can_save_nothing():
    job = queue()
    slow = claim_job(job_id=job.pk)
    let_lapse()
    assert claim_job(job_id=job.pk)
    with pytest.raises(InterruptedJobError), slow.saving():
        pytest.fail("It was allowed to save")
    slow.work()
    assert Job.objects.get().state == "running"


def test_a_worker_that_is_shutting_down_hands_its_job_back():
    lease = claim_job(job_id=queue().pk)
    lease.should_stop = lambda: True
    lease.work()
    assert Job.objects.get().state == "queued"


def test_a_cancelled_job_stays_cancelled_until_it_is_resumed():
    job = queue()
    lease = claim_job(job_id=job.pk)
    jobs.cancel_job(job=job)
    lease.work()
    assert Job.objects.get().state == "cancelled"
    jobs.resume_job(job=job)
    claim_job(job_id=job.pk).work()
    assert Job.objects.values_list("state", "done").get() == ("done", 3)


def test_a_job_that_keeps_killing_its_worker_fails():
    job = queue()
    for _ in range(MAX_LAPSES):
        assert claim_job(job_id=job.pk)
        let_lapse()
    assert claim_job(job_id=job.pk) is None
    assert "Memory or disk" in Job.objects.get(state="failed").error


def test_the_sweep_rings_once_for_lost_messages_and_dead_workers(monkeypatch):
    lost, abandoned = queue(), queue()
    claim_job(job_id=abandoned.pk)
    let_lapse()
    claim_job(job_id=queue().pk)
    rung = []
    monkeypatch.setattr(jobs, "announce", lambda job_id, queue: rung.append(job_id))
    jobs.sweep_jobs()
    jobs.sweep_jobs()
    assert rung == [lost.pk, abandoned.pk]


def test_jobs_behind_a_busy_worker_are_rung_for_ever_more_rarely(monkeypatch):
    first, second, rung = queue(), queue(), []
    monkeypatch.setattr(jobs, "announce", lambda job_id, queue: rung.append(job_id))
    for _ in range(64):
        Job.objects.update(**{name: F(name) - timedelta(seconds=11) for name in ("announced_at", "queued_at")})
        jobs.sweep_jobs()
    assert (rung.count(first.pk), rung.count(second.pk) in (6, 7)) == (64, True)
