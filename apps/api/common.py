"""What the API's resources share."""

import json
from collections.abc import Mapping
from dataclasses import Field, fields
from math import isfinite
from typing import Any, ClassVar, cast

from django.db.models import Model, QuerySet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse
from rest_framework import exceptions, mixins, pagination, parsers, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from apps.errors import UserError
from apps.projects.models import Job, Membership, Project
from apps.reports.document import Cell, Document, Figure
from apps.tables.limits import check_size

Json = dict[str, Any]
Shape = serializers.Serializer[Any]

LARGEST_ID = 2**62
WITH_FILES = [parsers.JSONParser, parsers.MultiPartParser]
FILE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


def project_of(request: Request) -> Project:
    return cast(Membership, request.auth).project


class Pages(pagination.CursorPagination):
    """By cursor, so that the last page of a million rows comes as fast as the first."""

    ordering, page_size, page_size_query_param, max_page_size = "pk", 100, "limit", 1000

    def decode_cursor(self, request: Request) -> Any:
        cursor = super().decode_cursor(request)
        if cursor and cursor.position and not (str(cursor.position).isascii() and str(cursor.position).isdecimal()):
            raise exceptions.NotFound(self.invalid_cursor_message)
        return cursor


class Strict(Shape):
    """A misspelt field is refused. Ignored, it would leave a default in force unseen."""

    def validate(self, attrs: Json) -> Json:
        if unknown := {name.partition(".")[0] for name in getattr(self, "initial_data", ())} - set(self.fields):
            name = min(unknown)[:100].encode(errors="replace").decode()
            raise serializers.ValidationError({name: f"The fields are: {', '.join(self.fields)}."})
        return attrs


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not isfinite(value := super().to_internal_value(data)):
            self.fail("invalid")
        return value


def key_field(text: str, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, help_text=text, **options)


def settings_fields(kind: Any, limits: Mapping[str, tuple[float, float]] = {}) -> dict[str, Any]:
    """An optional field for each of a dataclass's settings that has its ends or choices given, or is a flag."""

    def field_for(setting: Field[Any]) -> Any:
        about = setting.metadata
        shared: Json = {
            "required": False,
            "help_text": f"{about.get('label', '')} (default: {setting.default})".strip(),
        }
        if ends := about.get("ends") or limits.get(setting.name):
            number: Any = Number if setting.type is float else serializers.IntegerField
            return number(min_value=ends[0], max_value=ends[1], **shared)
        if "choices" in about:
            return serializers.ChoiceField(list(about["choices"]), **shared)
        return serializers.BooleanField(**shared) if setting.type is bool else None

    return {setting.name: made for setting in fields(kind) if (made := field_for(setting))}


class TableInput(Strict):
    name = serializers.CharField(max_length=100)
    rows = serializers.ListField(child=serializers.DictField(), required=False, help_text="The table, as records.")
    file = serializers.FileField(required=False, help_text="Or the table as a file, in a multipart form.")
    columns = serializers.DictField(
        child=serializers.CharField(max_length=300, allow_blank=True),
        default=dict,
        help_text="Headers of unusual names.",
    )


def table_in(given: Json) -> tuple[str, bytes, dict[str, str]]:
    """The file's name, its bytes and its columns, taken out of a TableInput's values."""
    file, rows, columns = given.pop("file", None), given.pop("rows", None), given.pop("columns")
    if bool(file) == bool(rows):
        raise UserError("Give either “rows” or a “file”.")
    if file:
        check_size(file.name, file.size)
    return (file.name, file.read(), columns) if file else ("rows.json", json.dumps(rows).encode(), columns)


def checked(request: Request, shape: type[Shape]) -> Json:
    sent = shape(data=request.data)
    sent.is_valid(raise_exception=True)
    return dict(sent.validated_data)


def chosen[Row: Model](rows: QuerySet[Row], key: int | None, what: str) -> Row:
    if key is None or (found := rows.filter(pk=key).first()) is None:
        raise UserError(f"This project has no {what} {key}.")
    return found


class JobShape(Shape):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(Job.State.values)
    stage, note, error = serializers.CharField(), serializers.CharField(), serializers.CharField()
    done, total = serializers.IntegerField(), serializers.IntegerField()


class EstimateShape(Shape):
    value, low, high = (serializers.FloatField(allow_null=True) for _ in range(3))
    n = serializers.IntegerField()
    reason = serializers.CharField(allow_null=True)


class ReportShape(Shape):
    summary, notes = (serializers.ListField(child=serializers.CharField()) for _ in range(2))
    tables = serializers.DictField(help_text="Each table's rows, each with its `label` and a value for each column.")


IMPORTING = OpenApiResponse(JobShape, "The file is large. Follow this job, which will have the `result`.")
WAITING = {
    202: OpenApiResponse(JobShape, "A job is computing it. Ask again."),
    409: OpenApiResponse(JobShape, "Its job has failed or been stopped."),
}


def waiting(job: Job) -> Response:
    if not job.is_active and job.state != Job.State.DONE:
        return Response(JobShape(job).data, 409)
    return Response(JobShape(job).data, 202, headers={"Retry-After": "1"})


def report_response(found: Document | Job | None) -> Response:
    def plain(cell: Cell) -> object:
        return EstimateShape(cell.estimate).data if isinstance(cell, Figure) else cell and cell.value

    if isinstance(found, Job):
        return waiting(found)
    found = found or Document("", ["There are no responses yet."], [], [])
    tables = {
        table.name: [
            {"label": row.label, **dict(zip(table.columns, map(plain, row.cells), strict=True))} for row in table.rows
        ]
        for table in found.tables
    }
    return Response({"summary": found.summary, "notes": found.notes, "tables": tables})


class Resource(mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Any]):
    # It lists and shows the `rows` of the token's project, and nothing else. A docstring here would describe them all.
    model: ClassVar[type[Model]]
    pagination_class = Pages
    lookup_value_regex = "[0-9]{1,18}"

    @property
    def project(self) -> Project:
        return project_of(self.request)

    def rows(self) -> QuerySet[Any]:
        raise NotImplementedError

    def get_queryset(self) -> QuerySet[Any]:
        return self.model._default_manager.none() if getattr(self, "swagger_fake_view", False) else self.rows()

    def shown(self, row: Model, status: int = 200) -> Response:
        return Response(self.get_serializer(self.rows().get(pk=row.pk)).data, status)

    def page_of(self, rows: QuerySet[Any], shape: type[Shape]) -> Response:
        return self.get_paginated_response(shape(self.paginate_queryset(rows), many=True).data)
