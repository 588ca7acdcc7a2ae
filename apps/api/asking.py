"""Asking, reading and hedging."""

from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.common import Json, Number, Shape, Strict, checked, key_field, project_of
from apps.asking.answering import DEFAULT_TARGET, askable_runs
from apps.asking.enquiries import BusyError, enquire
from apps.asking.models import Enquiry
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import endpoints_of
from apps.errors import UserError
from apps.phrases.lexicons import find_lexicon
from apps.phrases.models import Toolkit
from apps.phrases.toolkits import find_reader
from apps.projects.jobs import is_unattended
from apps.projects.models import Job, Project
from apps.projects.pages import public_url
from apps.runs.models import Run
from apps.tables.cells import MAX_TEXT

MOST_TEXTS = 1000


class Probability(Number):
    def __init__(self, **options: Any) -> None:
        text = "Give a probability from 0 to 1."
        super().__init__(**options, min_value=0, max_value=1, error_messages={"min_value": text, "max_value": text})


class Tools(Strict):
    lexicon = serializers.CharField(required=False, max_length=400, help_text="Its name, or `Name@2` for a version.")


class Outcome(Shape):
    status = serializers.CharField(help_text="`done`, or the state of its job.")
    result = serializers.JSONField(allow_null=True)
    id, url = serializers.UUIDField(required=False), serializers.CharField(required=False)
    detail = serializers.CharField(required=False, allow_null=True)


class Wording(Tools):
    with_number = serializers.BooleanField(default=False)
    writer = serializers.CharField(required=False, max_length=500)
    audience = serializers.CharField(default="", allow_blank=True, max_length=500)
    whole = serializers.BooleanField(default=False)


class Asking(Wording):
    question = serializers.CharField(max_length=MAX_TEXT)
    run = key_field("The run whose model and settings it uses, or else the latest that suits.", required=False)
    target = Probability(default=DEFAULT_TARGET)
    threshold = Probability(default=None, allow_null=True)


def _texts() -> serializers.ListField:
    text = serializers.CharField(max_length=MAX_TEXT, allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=text, allow_empty=False, max_length=MOST_TEXTS)


class Hedging(Wording):
    texts = _texts()
    confidences = serializers.ListField(child=Probability(), max_length=MOST_TEXTS)

    def validate(self, attrs: Json) -> Json:
        if len(attrs["texts"]) != len(attrs["confidences"]):
            raise serializers.ValidationError({"confidences": "Give one for each text."})
        return super().validate(attrs)


class Reading(Tools):
    texts = _texts()
    reader = serializers.CharField(required=False, max_length=400)
    model = serializers.CharField(required=False, max_length=500)


def _checked(request: Request, serializer: type[Strict]) -> tuple[Project, Toolkit, Json]:
    project, given = project_of(request), checked(request, serializer)
    toolkit = Toolkit(
        lexicon=find_lexicon(project, given.pop("lexicon", None)),
        with_number=given.pop("with_number", False),
        writer=_model(project, given.pop("writer", None)),
        style=given.pop("audience", ""),
        is_whole=given.pop("whole", False),
        fitted_reader=find_reader(project, given.pop("reader", None)),
        reader_llm=_model(project, given.pop("model", None)),
    )
    toolkit.check_choices()
    return project, toolkit, given


def _model(project: Project, name: str | None) -> Endpoint | None:
    known = list(endpoints_of(project)) if name else []
    found = [endpoint for endpoint in known if name in (str(endpoint), not endpoint.adapter_id and endpoint.model)]
    if name and len(found) != 1:
        raise UserError(f"{len(found)} models are named “{name[:100]}”. There are: {'; '.join(map(str, known))}.")
    return found[0] if found else None


def _enquire(
    request: Request, kind: str, project: Project, toolkit: Toolkit, given: Json, run: Run | None = None
) -> Response:
    try:
        return _state(request, enquire(project=project, kind=kind, toolkit=toolkit, given=given, run=run), 202)
    except BusyError as error:
        raise exceptions.Throttled(10, str(error)) from error


def _state(request: Request, enquiry: Enquiry, status: int) -> Response:
    if (job := enquiry.job) is None:
        return Response({"status": Job.State.DONE, "result": enquiry.result})
    url = public_url(request, reverse("api-enquiry", args=[enquiry.pk]))
    detail = "No worker is alive, so it waits." if is_unattended(job) else job.error or None
    state = Job.State.DONE if enquiry.result is not None else job.state
    headers = {"Location": url} if status == 202 else {}
    body = {"id": enquiry.pk, "url": url, "status": state, "detail": detail, "result": enquiry.result}
    return Response(body, status, headers=headers | ({"Retry-After": "1"} if job.is_active else {}))


@extend_schema(request=Asking, responses={202: Outcome})
@api_view(["POST"])
def ask(request: Request) -> Response:
    """Answer a question, hedged, and say whether it should go to a person."""
    project, toolkit, given = _checked(request, Asking)
    runs = askable_runs(project)
    if (run := (runs.filter(pk=given.pop("run")) if "run" in given else runs).first()) is None:
        known = ", ".join(map(str, runs.values_list("pk", flat=True)[:20])) or "none"
        raise UserError(f"It takes a finished run of open-ended questions with resamples. This project has: {known}.")
    return _enquire(request, Enquiry.Kind.ASK, project, toolkit, given, run)


@extend_schema(request=Reading, responses={200: Outcome, 202: Outcome})
@api_view(["POST"])
def read(request: Request) -> Response:
    """Say what probability each text conveys."""
    return _enquire(request, Enquiry.Kind.READ, *_checked(request, Reading))


@extend_schema(request=Hedging, responses={200: Outcome, 202: Outcome})
@api_view(["POST"])
def hedge(request: Request) -> Response:
    """Word each text so that it conveys its probability."""
    return _enquire(request, Enquiry.Kind.HEDGE, *_checked(request, Hedging))


@extend_schema(responses=Outcome)
@api_view(["GET"])
def enquiry(request: Request, enquiry_id: UUID) -> Response:
    """How an ask, read or hedge that answered 202 is going."""
    known = project_of(request).enquiries.select_related("job")
    return _state(request, get_object_or_404(known, pk=enquiry_id), 200)
