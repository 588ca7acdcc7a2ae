"""Trainings."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import common
from apps.api.common import Json, Resource, Shape, checked, chosen, key_field
from apps.endpoints.registry import endpoints_of
from apps.prompts.library import find_prompt
from apps.training import exports
from apps.training.models import Training
from apps.training.recipe import Recipe
from apps.training.starting import start_training


class TrainingShape(Shape):
    id, best_step = serializers.IntegerField(), serializers.IntegerField()
    name, settings = serializers.CharField(), serializers.DictField()
    model = serializers.IntegerField(source="endpoint_id", allow_null=True, help_text="The trained model's id.")
    run = serializers.IntegerField(source="run_id", allow_null=True, help_text="Its run on the test questions.")
    baseline = serializers.IntegerField(source="baseline_id", allow_null=True, help_text="The untrained model's.")
    job = common.JobShape()


class NewTraining(common.Strict):
    question_set, model = key_field("A set's id."), key_field("A local model's id.")
    name = serializers.CharField(max_length=60, default="")
    prompt = serializers.CharField(required=False, max_length=200, help_text="Its name in the library.")

    def get_fields(self) -> Json:
        return super().get_fields() | common.settings_fields(Recipe)


class Trainings(Resource):
    """Trainings of a local model to state its real confidence."""

    model, serializer_class = Training, TrainingShape

    def rows(self) -> QuerySet[Any]:
        return self.project.trainings.select_related("job")

    @extend_schema(request=NewTraining, responses={201: TrainingShape})
    def create(self, request: Request) -> Response:
        """Start a training."""
        given = checked(request, NewTraining)
        training = start_training(
            question_set=chosen(self.project.question_sets.complete(), given.pop("question_set"), "question set"),
            base=chosen(endpoints_of(self.project), given.pop("model"), "model"),
            name=given.pop("name"),
            prompt=find_prompt(self.project, given.pop("prompt", None)),
            recipe=Recipe(**given),
        )
        return self.shown(training, 201)

    @extend_schema(parameters=[OpenApiParameter("name", str, "path", enum=exports.NAMES)], responses=common.FILE)
    @action(detail=True, url_path="files/(?P<name>[^/]+)")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """A file, once its stage has made it."""
        return exports.training_file(self.get_object(), name)
