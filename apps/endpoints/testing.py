"""“Test connection”, as a job: a server may be slow, and a local model has to be downloaded."""

from django.db import transaction

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Store
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Project, Queue


@transaction.atomic
def start_test(*, endpoint: Endpoint, project: Project) -> None:
    queue = Queue.MODELS if endpoint.is_local else Queue.DEFAULT
    endpoint.test = queue_job(project=project, handler="apps.endpoints.testing.run_test", queue=queue)
    endpoint.save(update_fields=["test"])


def run_test(lease: Lease) -> None:
    if (endpoint := Endpoint.objects.filter(test=lease.job_id).first()) and endpoint.test:
        desk = Desk(Store(endpoint.test.project_id), None, lease.report, lease.checkpoint)
        with Engine({"model": endpoint}, desk) as engine:
            engine.connect("model", tests_again=True)
