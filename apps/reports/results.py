"""Computing reports once. A small one is made within the request, and a large one by a job."""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.errors import UserError
from apps.projects.jobs import queue_job
from apps.projects.leases import Lease
from apps.projects.models import Job, Project, Queue
from apps.reports.document import Document
from apps.reports.models import Result
from apps.reports.options import Options
from apps.reports.source import Source
from apps.reports.stored import RunSource, find_sources

Value = TypeVar("Value")
Builder = Callable[["Work", Sequence[Source], Options], Document]

MOST_ROWS_AT_ONCE = 20_000
MOST_SOURCES_AT_ONCE = 6
KEPT_FOR = timedelta(days=30)
RECENT = timedelta(minutes=1)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def code_version() -> str:
    """A result is only ever read by the very code that made it."""
    apps = Path(__file__).parent.parent
    return digest(
        [file.read_bytes() for app in ("metrics", "reports", "studies") for file in sorted((apps / app).rglob("*.py"))]
    )


def _identity(compute: Callable[..., object], sources: Sequence[Source], *arguments: object) -> tuple[str, str]:
    """The key and the version."""
    key = digest(compute.__module__, compute.__name__, [source.key for source in sources], arguments)
    return key, digest([(source.label, source.version) for source in sources])


@dataclass(frozen=True)
class Work:
    project: Project
    report: Callable[[str, int, int, str], None] = lambda *progress: None

    def each(self, stage: str, items: Sequence[Value]) -> Iterator[Value]:
        for done, item in enumerate(items):
            if done % (1 + len(items) // 20) == 0:
                self.report(stage, done, len(items), "groups")
            yield item
        self.report(stage, len(items), len(items), "groups")

    def remembered(self, compute: Callable[..., Value], sources: Sequence[Source], *arguments: object) -> Value:
        """`compute(self, sources, *arguments)`."""
        return self.kept(*_identity(compute, sources, *arguments), lambda: compute(self, sources, *arguments))

    def kept(self, key: str, version: str, compute: Callable[[], Value]) -> Value:
        results = self.project.results
        if stored := results.filter(key=key, code=code_version(), version=version).first():
            return cast(Value, pickle.loads(stored.value))
        value = compute()
        results.filter(updated_at__lt=timezone.now() - KEPT_FOR).delete()
        results.update_or_create(
            key=key, defaults={"code": code_version(), "version": version, "value": pickle.dumps(value)}
        )
        return value


def document_or_job(project: Project, build: Builder, sources: Sequence[Source], options: Options) -> Document | Job:
    if len(sources) <= MOST_SOURCES_AT_ONCE and sum(source.size for source in sources) <= MOST_ROWS_AT_ONCE:
        return Work(project).remembered(build, sources, options)
    key, version = _identity(build, sources, options)
    stored = project.results.filter(key=key, code=code_version()).first()
    # A run that is still going has moved on by the time its report is ready.
    is_live = any(isinstance(source, RunSource) and source.run.job.is_active for source in sources)
    if stored and (stored.version == version or (is_live and stored.updated_at > timezone.now() - RECENT)):
        return cast(Document, pickle.loads(stored.value))
    request = {"build": f"{build.__module__}.{build.__name__}", "sources": [source.key for source in sources]}
    return queue_result(
        project, key, version, {**request, "options": asdict(options)}, "apps.reports.results.compute_result"
    )


@transaction.atomic
def queue_result(project: Project, key: str, version: str, request: dict[str, Any], handler: str) -> Job:
    result = Result.objects.select_for_update().defer("value").get_or_create(project=project, key=key)[0]
    is_stale = (result.code, result.version) != (code_version(), version)
    if (
        result.job
        and result.request["code"] == code_version()
        and not (result.job.state == Job.State.DONE and is_stale)
    ):
        return result.job
    job = queue_job(project=project, handler=handler, queue=Queue.DEFAULT)
    project.results.filter(pk=result.pk).update(job=job, request=request | {"code": code_version()})
    return job


def compute_result(lease: Lease) -> None:
    if result := Result.objects.defer("value").filter(job=lease.job_id).first():
        if result.request["code"] != code_version():
            raise UserError("The worker and the web server run different versions of Hedgelab. Restart both.")
        sources, options = find_sources(result.project, result.request["sources"]), Options(**result.request["options"])
        Work(result.project, lease.report).remembered(import_string(result.request["build"]), sources, options)
