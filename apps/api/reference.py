"""The OpenAPI schema, and a page made from it. They say nothing of any project, so both are public."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from apps.api.common import Json


@cache
def _schema() -> Json:
    return dict(SchemaGenerator().get_schema(public=True))  # type: ignore[no-untyped-call]


def _resolved(shape: Json) -> Json:
    link = shape.get("$ref") or shape.get("allOf", [{}])[0].get("$ref")
    return _schema()["components"]["schemas"][link.rpartition("/")[2]] | shape if link else shape


def _kind(shape: Json) -> str:
    shape = _resolved(shape)
    if "enum" in shape:
        return " | ".join(map(str, shape["enum"]))
    if "items" in shape:
        return f"list of {_kind(shape['items'])}"
    ends = f", {shape['minimum']:,} to {shape['maximum']:,}" if shape.get("maximum", 2**62) < 2**31 else ""
    return f"{'file' if shape.get('format') == 'binary' else shape.get('type', 'any')}{ends}"


def _fields(message: Json) -> Iterator[tuple[str, str, bool, str]]:
    """Each one's name, its kind, whether it is required, and what it is."""
    shape = _resolved(message.get("content", {}).get("application/json", {}).get("schema", {}))
    shape = _resolved(shape.get("properties", {}).get("results", shape).get("items", shape))
    for name, own in shape.get("properties", {}).items():
        default = f" (default: {own['default']})" if own.get("default") else ""
        text = own.get("description", "") * ("enum" not in own) + default
        yield name, _kind(own), name in shape.get("required", ()), text.replace("`", "")


def _operation(path: str, method: str, about: Json) -> dict[str, Any]:
    asked = [
        (each["name"], _kind(each["schema"]), each.get("required", False), each.get("description", ""))
        for each in about.get("parameters", ())
        if each["name"] != "id"
    ]
    return {
        "method": method.upper(),
        "path": path,
        "tag": about["tags"][0],
        "text": about.get("description", "").replace("`", ""),
        "takes": [*asked, *_fields(about.get("requestBody", {}))],
        "gives": [name for name, *_ in _fields(about["responses"][min(about["responses"])])],
        "statuses": sorted(about["responses"]),
    }


@login_not_required
@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(_schema())


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    operations = [_operation(path, *each) for path, own in _schema()["paths"].items() for each in own.items()]
    return render(request, "api_reference.html", {"operations": operations})
