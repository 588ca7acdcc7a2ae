"""Computing reports once. A small one is made within the request, and a large one by a job."""

import hashlib
import pickle
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, cast

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.errors import UserError
from apps.progress import told_to
from apps.projects.jobs import dotted_path, queue_job
from apps.projects.leases import Lease
from apps.projects.models import Job, Project, Queue
from apps.reports.document import Document
from apps.reports.models import Result
from apps.reports.options import Options
from apps.reports.source import Source
from apps.reports.stored import RunSource, find_sources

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
        [
            file.read_bytes()
            for app in ("annotation", "metrics", "reports", "studies")
            for file in sorted((apps / app).rglob("*.py"))
        ]
    )


def _identity(compute: Callable[..., object], sources: Sequence[Source], *arguments: object) -> tuple[str, str]:
    """The key and the version."""
    key = digest(compute.__module__, compute.__name__, [source.key for source in sources], arguments)
    return key, digest([(source.label, source.version) for source in sources])


@dataclass(frozen=True)
class Work:
    project: Project

    def remembered[Value](self, compute: Callable[..., Value], sources: Sequence[Source], *arguments: object) -> Value:
        """`compute(self, sources, *arguments)`."""
        return self.kept(*_identity(compute, sources, *arguments), lambda: compute(self, sources, *arguments))

    def kept[Value](self, key: str, version: str, compute: Callable[[], Value]) -> Value:
        results = self.project.results
        if stored := results.filter(key=key, code=code_version(), version=version).first():
            return cast(Value, pickle.loads(stored.value))
        value = compute()
        results.filter(updated_at__lt=timezone.now() - KEPT_FOR).delete()
        results.update_or_create(
            key=key, defaults={"code": code_version(), "version": version, "value": pickle.dumps(value)}
        )
        return value


def _of_sources(work: Work, build: str, sources: list[str], options: dict[str, Any]) -> Document:
    return cast(Document, import_string(build)(work, find_sources(work.project, sources), Options(**options)))


def document_or_job(project: Project, build: Builder, sources: Sequence[Source], options: Options) -> Document | Job:
    if len(sources) <= MOST_SOURCES_AT_ONCE and sum(source.size for source in sources) <= MOST_ROWS_AT_ONCE:
        return Work(project).remembered(build, sources, options)
    is_live = any(isinstance(source, RunSource) and source.run.job.is_active for source in sources)
    arguments = {"build": dotted_path(build), "sources": [source.key for source in sources], "options": asdict(options)}
    return made_or_job(project, _identity(build, sources, options)[1], _of_sources, arguments, False, is_live)


def made_or_job[Value](
    project: Project,
    version: str,
    make: Callable[..., Value],
    arguments: dict[str, Any],
    is_small: bool,
    is_live: bool,
) -> Value | Job:
    """`make(work, **arguments)`. Live rows have moved on by the time a job is done, so a recent result stands."""
    key = digest(dotted_path(make), arguments)
    if is_small:
        return Work(project).kept(key, version, lambda: make(Work(project), **arguments))
    stored = project.results.filter(key=key, code=code_version()).first()
    if stored and (stored.version == version or (is_live and stored.updated_at > timezone.now() - RECENT)):
        return cast(Value, pickle.loads(stored.value))
    return _queue(project, key, {"make": dotted_path(make), "arguments": arguments, "version": version})


@transaction.atomic
def _queue(project: Project, key: str, request: dict[str, Any]) -> Job:
    result = Result.objects.select_for_update().defer("value").get_or_create(project=project, key=key)[0]
    if result.job and result.request.get("code") == code_version():
        is_stale = (result.code, result.version) != (code_version(), request["version"])
        is_new = result.request["version"] != request["version"]
        # One that failed or was cancelled stands until the rows change, or every visit would start it again.
        if result.job.is_active or not (is_stale if result.job.state == Job.State.DONE else is_new):
            return result.job
    job = queue_job(project=project, handler="apps.reports.results.compute_result", queue=Queue.DEFAULT)
    project.results.filter(pk=result.pk).update(job=job, request=request | {"code": code_version()})
    return job


def compute_result(lease: Lease) -> None:
    if result := Result.objects.defer("value").filter(job=lease.job_id).first():
        request, work = result.request, Work(result.project)
        if request["code"] != code_version():
            raise UserError("The worker and the web server run different versions of Hedgelab. Restart both.")
        lease.report("Computing the figures")
        make = import_string(request["make"])
        with told_to(lease.report):
            work.kept(result.key, request["version"], lambda: make(work, **request["arguments"]))
