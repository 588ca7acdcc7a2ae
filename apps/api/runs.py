"""Questions, models, runs and jobs."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import common
from apps.api.common import EstimateShape, Json, Resource, Shape, checked, chosen, key_field
from apps.api.importing import import_table
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import endpoints_of
from apps.errors import UserError
from apps.metrics.bootstrap import RESAMPLES
from apps.projects import jobs
from apps.projects.models import Job, Project
from apps.prompts.library import find_prompt
from apps.questions.importing import import_questions, open_questions
from apps.questions.models import QuestionSet
from apps.reports import exports
from apps.reports.catalogue import PUBLIC
from apps.reports.figures import Scores, scores_of
from apps.reports.options import Options
from apps.reports.results import MOST_ROWS_AT_ONCE, Work, made_or_job
from apps.reports.stored import RunSource
from apps.runs.launching import LIMITS, Recipe, start_run
from apps.runs.models import Protocol, Run
from apps.runs.queries import project_runs, worded_answers
from apps.runs.signals import OPTIONAL, SIGNALS


class QuestionSetShape(Shape):
    id, size, unanswerable = (serializers.IntegerField() for _ in range(3))
    name, task = serializers.CharField(), serializers.CharField()


class QuestionShape(Shape):
    item = serializers.IntegerField(source="position")
    question = serializers.CharField(source="text")
    answer = serializers.ListField(source="accepted", child=serializers.CharField())
    options = serializers.ListField(child=serializers.CharField())
    domain, answerable = serializers.CharField(), serializers.BooleanField()


def _question_set(project: Project, file: str, data: bytes, columns: dict[str, str], name: str) -> QuestionSet:
    return import_questions(project=project, name=name, table=open_questions(file, data, columns))


class QuestionSets(Resource):
    """Sets of questions, which never change."""

    model, serializer_class, parser_classes = QuestionSet, QuestionSetShape, common.WITH_FILES

    def rows(self) -> QuerySet[Any]:
        return self.project.question_sets.complete()

    @extend_schema(request=common.TableInput, responses={201: QuestionSetShape, 202: common.IMPORTING})
    def create(self, request: Request) -> Response:
        """Import questions: all of them, or none."""
        return import_table(self, common.TableInput, _question_set)

    @extend_schema(responses=QuestionShape(many=True))
    @action(detail=True)
    def questions(self, request: Request, pk: str) -> Response:
        """A set's questions."""
        return self.page_of(self.get_object().questions.all(), QuestionShape)


class ModelShape(Shape):
    id = serializers.IntegerField()
    name = serializers.CharField(source="__str__")
    model, provider = serializers.CharField(), serializers.CharField()


class Models(Resource):
    """The models that this project may run. Administrators add them in the browser."""

    model, serializer_class = Endpoint, ModelShape

    def rows(self) -> QuerySet[Any]:
        return endpoints_of(self.project)


class RunShape(Shape):
    id, size, answered, resamples, seed = (serializers.IntegerField() for _ in range(5))
    question_set = serializers.IntegerField(source="question_set_id")
    model = serializers.IntegerField(source="endpoint_id")
    prompt = serializers.CharField(source="prompt_name")
    protocol, temperature = serializers.CharField(), serializers.FloatField()
    signals = serializers.ListField(child=serializers.CharField())
    job = common.JobShape()


class NewRun(common.Strict):
    question_set, model = key_field("A set's id."), key_field("A model's id.")
    limit = key_field("Ask only the first so many.", required=False)
    prompt = serializers.CharField(required=False, max_length=200, help_text="Its name in the library.")
    protocol = serializers.ChoiceField(Protocol.values, required=False)
    signals = serializers.ListField(child=serializers.ChoiceField(list(OPTIONAL)), required=False)
    judge, grader = (key_field("A model's id, for an LLM in this role.", required=False) for _ in range(2))

    def get_fields(self) -> Json:
        return super().get_fields() | common.settings_fields(Recipe, LIMITS)


class AnswerShape(Shape):
    item = serializers.IntegerField(source="position")
    question = serializers.CharField(source="question.text")
    response, hedged = serializers.CharField(), serializers.CharField(allow_null=True)
    correct, declined = serializers.BooleanField(allow_null=True), serializers.BooleanField()

    def get_fields(self) -> Json:
        names = ("intrinsic", "stated", "hedged_stated", *SIGNALS)
        return super().get_fields() | {name: serializers.FloatField(allow_null=True) for name in names}


class Metrics(Shape):
    metrics = serializers.DictField(child=EstimateShape())


def _metrics(work: Work, run_id: int, signal: str) -> Scores:
    return scores_of(work, [RunSource(work.project.runs.get(pk=run_id))], Options(signal), PUBLIC, RESAMPLES)[0]


class Runs(Resource):
    """Runs of a model on a set of questions."""

    model, serializer_class = Run, RunShape

    def rows(self) -> QuerySet[Any]:
        return project_runs(self.project)

    @extend_schema(request=NewRun, responses={201: RunShape})
    def create(self, request: Request) -> Response:
        """Start a run. It has finished when its job's state is `done`."""
        given, models = checked(request, NewRun), endpoints_of(self.project)
        questions = chosen(self.project.question_sets.complete(), given.pop("question_set"), "question set")
        endpoint, limit = chosen(models, given.pop("model"), "model"), given.pop("limit", None)
        given |= {
            f"{role}_llm": chosen(models, given.pop(role), "model") for role in ("judge", "grader") if role in given
        }
        given["prompt"] = find_prompt(self.project, given.get("prompt"))
        return self.shown(
            start_run(question_set=questions, endpoint=endpoint, recipe=Recipe(**given), limit=limit), 201
        )

    @extend_schema(responses=AnswerShape(many=True))
    @action(detail=True)
    def answers(self, request: Request, pk: str) -> Response:
        """A run's answers, in the order that they were stored."""
        return self.page_of(worded_answers(self.get_object()), AnswerShape)

    @extend_schema(
        parameters=[OpenApiParameter("signal", description="Which confidence is scored (default: intrinsic).")],
        responses={200: Metrics, **common.WAITING},
    )
    @action(detail=True)
    def metrics(self, request: Request, pk: str) -> Response:
        """The figures of the answers so far, with 95% intervals."""
        source, signal = RunSource(self.get_object()), request.query_params.get("signal") or "intrinsic"
        if signal not in source.designs or not source.size:
            raise UserError(f"This run has {source.size:,} answers, and the signals {', '.join(source.designs)}.")
        arguments, is_small = {"run_id": source.run.pk, "signal": signal}, source.size <= MOST_ROWS_AT_ONCE
        found = made_or_job(self.project, source.version, _metrics, arguments, is_small, source.run.job.is_active)
        return common.waiting(found) if isinstance(found, Job) else Response(Metrics({"metrics": found}).data)

    @extend_schema(
        parameters=[OpenApiParameter("name", str, "path", enum=list(exports.RUN_FILES))], responses=common.FILE
    )
    @action(detail=True, url_path="files/(?P<name>[^/]+)")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """A CSV file."""
        return exports.run_file(self.get_object(), name)


class JobChange(common.Strict):
    do = serializers.ChoiceField(["cancel", "pause", "resume"])


class JobWithResult(common.JobShape):
    result = serializers.SerializerMethodField(help_text="The path of what an import has made.")

    def get_result(self, job: Job) -> str | None:
        return str(job.errand.outcome[0]) if hasattr(job, "errand") and job.errand.outcome else None


class Jobs(Resource):
    """Background work of every kind."""

    model, serializer_class = Job, JobWithResult

    def rows(self) -> QuerySet[Any]:
        return self.project.jobs.select_related("errand")

    @extend_schema(request=JobChange)
    @action(["POST"], detail=True)
    def change(self, request: Request, pk: str) -> Response:
        """Cancel, pause or resume a job. Nothing that it has stored is lost."""
        changes = {"cancel": jobs.cancel_job, "pause": jobs.pause_job, "resume": jobs.resume_job}
        job = self.get_object()
        changes[checked(request, JobChange)["do"]](job=job)
        return self.shown(job)
