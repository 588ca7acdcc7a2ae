"""Small pieces that every app's views use."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.vary import vary_on_headers

from apps.tables.export import csv_chunks

PAGE_SIZE = 50
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/jsonl",
    "zip": "application/zip",
}

# Or the Back button shows a polled fragment in place of the page.
polled = vary_on_headers("HX-Request")


def paginate(
    request: HttpRequest, rows: QuerySet[Any] | list[Any], parameter: str = "page", count: int | None = None
) -> Page[Any]:
    """Two lists on one page need different parameters. Give `count` where the rows have been counted already."""
    paginator = Paginator(rows, PAGE_SIZE)
    if count is not None:
        paginator.count = count
    page: Any = paginator.get_page(request.GET.get(parameter))
    for name, number in (("previous_query", page.number - 1), ("next_query", page.number + 1)):
        query = request.GET.copy()
        query[parameter] = str(number)
        setattr(page, name, f"?{query.urlencode()}")
    return cast("Page[Any]", page)


def public_url(request: HttpRequest, path: str) -> str:
    """A link to hand to someone else."""
    return f"{settings.PUBLIC_URL}{path}" if settings.PUBLIC_URL else request.build_absolute_uri(path)


def download(filename: str, chunks: Iterable[str] | Iterable[bytes]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks,
        content_type=CONTENT_TYPES.get(filename.rpartition(".")[2], "text/plain; charset=utf-8"),
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )


def csv_response(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> StreamingHttpResponse:
    return download(filename, csv_chunks(header, rows))
