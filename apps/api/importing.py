"""Making something from a table: within the call, or by a job if it is a large file."""

from collections.abc import Callable
from typing import Any

from django.db.models import Model
from django.urls import reverse
from django.utils.module_loading import import_string
from rest_framework.response import Response

from apps.api.common import Resource, TableInput, checked, table_in, waiting
from apps.projects.errands import queue_errand
from apps.projects.jobs import dotted_path
from apps.projects.models import Project
from apps.projects.uploads import consumed, store_upload, weight

# It takes the project, the file's name, bytes and columns, and the input's other fields by name.
type Importer = Callable[..., Model]

MOST_BYTES_AT_ONCE = 2_500_000


def import_table(resource: Resource, shape: type[TableInput], importer: Importer) -> Response:
    file, data, columns = table_in(given := checked(resource.request, shape))
    if "file" not in resource.request.FILES or weight(data) <= MOST_BYTES_AT_ONCE:
        return resource.shown(importer(resource.project, file, data, columns, **given), 201)
    job = queue_errand(
        resource.project,
        "Importing the file",
        _import_upload,
        back=reverse("runs", args=[resource.project.pk]),
        importer=dotted_path(importer),
        route=f"{resource.basename}-detail",
        upload_id=str(store_upload(project=resource.project, filename=file, data=data).pk),
        columns=columns,
        **given,
    )
    return waiting(job)


def _import_upload(project: Project, importer: str, route: str, upload_id: str, **given: Any) -> tuple[str, str]:
    with consumed(project, upload_id) as (file, data):
        return reverse(route, args=[import_string(importer)(project, file, data, **given).pk]), ""
