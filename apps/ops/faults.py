"""Saying what is wrong when the database, the broker or the disk fails, or a request is too large."""

import shutil
import sys
from collections.abc import Callable

from django.conf import settings
from django.db import Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from apps.projects.broker import NO_BROKER
from apps.projects.jobs import unattended_queues
from apps.projects.leases import DISK_FULL, cause_of
from apps.projects.models import Job
from apps.tables.limits import MAX_BYTES

NO_DATABASE = "The database does not answer."
LEAST_FREE = 5_000_000
FORM_BYTES = 1_000_000


def is_disk_full() -> bool:
    return shutil.disk_usage(settings.HOME).free < LEAST_FREE


def disk(request: HttpRequest) -> dict[str, Callable[[], bool]]:
    """For templates. A job cannot store that the disk is full, so pages look for themselves."""
    return {"is_disk_full": is_disk_full}


def problems() -> list[str]:
    found = [DISK_FULL] * is_disk_full()
    try:
        found += [f"No worker is alive on the queue “{queue}”." for queue in unattended_queues()]
        return found + [NO_BROKER] * Job.objects.filter(state=Job.State.QUEUED, note=NO_BROKER).exists()
    except Error:
        return [*found, NO_DATABASE]


def _refusal(request: HttpRequest, status: int, title: str, text: str) -> HttpResponse:
    """It needs neither the database nor the session."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": text}, status=status)
    return HttpResponse(render_to_string("fault.html", {"title": title, "text": text}), status=status)


def server_error(request: HttpRequest) -> HttpResponse:
    error, again = sys.exception(), "What you just sent may not have been saved. Try again"
    if error and isinstance(error, OSError | Error) and (cause_of(error) == DISK_FULL or is_disk_full()):
        return _refusal(request, 503, "The server's disk is full", f"The disk is full. {again} once it has room.")
    if isinstance(error, InterfaceError | OperationalError):
        return _refusal(request, 503, "The database is away", f"{NO_DATABASE} {again} in a moment.")
    return _refusal(request, 500, "Something went wrong", f"{again}. The server's log has the cause.")


def size_limit(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware. By its header, before a byte of it is stored."""

    def limited(request: HttpRequest) -> HttpResponse:
        if (length := request.META.get("CONTENT_LENGTH", "")).isdecimal() and int(length) > MAX_BYTES + FORM_BYTES:
            return _refusal(request, 413, "That is too large", "The file is larger than the limit of 200 MB.")
        return get_response(request)

    return limited
