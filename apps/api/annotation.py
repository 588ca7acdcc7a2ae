"""Annotation queues."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import exports, queues
from apps.annotation.kinds import KINDS
from apps.annotation.learning import start_fit
from apps.annotation.models import AnnotationQueue, Order
from apps.annotation.sources import Source, open_texts
from apps.api import common
from apps.api.common import Resource, Shape, checked, chosen, key_field
from apps.api.phrases import Ratings
from apps.errors import UserError
from apps.projects.pages import public_url
from apps.projects.uploads import store_upload
from apps.reports.annotation.report import report_or_job


class QueueShape(Shape):
    id, overlap, size, labelled, wanted = (serializers.IntegerField() for _ in range(5))
    name, task, is_open = serializers.CharField(), serializers.CharField(), serializers.BooleanField()
    job = common.JobShape()


class NewQueue(Ratings):
    task = serializers.ChoiceField(list(KINDS))
    run = key_field("A run's id, in place of a table.", required=False)
    wordings = serializers.ListField(child=serializers.CharField(max_length=30), default=["original", "hedged"])
    limit = key_field("How many of the run's answers to sample.", required=False)
    overlap = serializers.IntegerField(min_value=1, max_value=queues.MOST_OVERLAP, default=3)
    order = serializers.ChoiceField(Order.values, default=Order.RANDOM.value)
    by_sentence, suggests = serializers.BooleanField(default=False), serializers.BooleanField(default=False)


class ItemShape(Shape):
    item, labels = serializers.IntegerField(source="number"), serializers.IntegerField()
    text, other, question, use = (serializers.CharField() for _ in range(4))
    disagreement = serializers.FloatField()


class Invitation(common.Strict):
    name = serializers.CharField(max_length=100)
    link = serializers.CharField(read_only=True)


class FitShape(common.Strict):
    is_reader = serializers.BooleanField(help_text="A reader, or else a lexicon.")
    lexicon = serializers.IntegerField(source="lexicon_id", read_only=True, allow_null=True)
    reader = serializers.IntegerField(source="reader_id", read_only=True, allow_null=True)
    held_out_errors = serializers.JSONField(source="errors", read_only=True)
    job = common.JobShape(read_only=True)


class Queues(Resource):
    """Queues of items for annotators to label."""

    model, serializer_class, parser_classes = AnnotationQueue, QueueShape, common.WITH_FILES

    def rows(self) -> QuerySet[Any]:
        return self.project.queues.select_related("job")

    def _ready(self) -> AnnotationQueue:
        queue: AnnotationQueue = self.get_object()
        if not queue.is_ready:
            raise UserError(f"The queue has not been filled. {queue.job.error or 'Wait for its job.'}")
        return queue

    @extend_schema(request=NewQueue, responses={201: QueueShape})
    def create(self, request: Request) -> Response:
        """Make a queue from a run, a table of texts, or Label Studio's JSON. Its job fills it."""
        given = checked(request, NewQueue)
        if "run" in given:
            if given.pop("rows", None) or given.pop("file", None) or given.pop("columns"):
                raise UserError("Give a run or a table, not both.")
            given["run"] = chosen(self.project.runs.all(), given["run"], "run")
        else:
            file, data, mapping = common.table_in(given)
            open_texts(file, data, mapping)
            upload = store_upload(project=self.project, filename=file, data=data)
            given |= {"upload": upload, "mapping": mapping, "wordings": ()}
        source = Source.taken_from(given)
        return self.shown(queues.create_queue(project=self.project, source=source, **given), 201)

    @extend_schema(request=Invitation, responses=Invitation)
    @action(["POST"], detail=True)
    def invite(self, request: Request, pk: str) -> Response:
        """Add an annotator, and get their link."""
        annotator = queues.invite(queue=self._ready(), **checked(request, Invitation))
        return Response({"name": annotator.name, "link": public_url(request, queues.link_for(annotator))})

    @extend_schema(responses=ItemShape(many=True))
    @action(detail=True)
    def items(self, request: Request, pk: str) -> Response:
        """Its items. Their labels are in its files."""
        return self.page_of(self._ready().items.all(), ItemShape)

    @extend_schema(responses={200: common.ReportShape, **common.WAITING})
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        """Agreement, and the other tables of its report."""
        return common.report_response(report_or_job(self._ready()))

    @extend_schema(responses=FitShape(many=True))
    @action(detail=True)
    def fits(self, request: Request, pk: str) -> Response:
        """The lexicons and readers that were made from its labels."""
        return self.page_of(self._ready().fits.select_related("job"), FitShape)

    @extend_schema(request=FitShape, responses={201: FitShape})
    @fits.mapping.post
    def fit(self, request: Request, pk: str) -> Response:
        """Build a lexicon or fit a reader from its labels."""
        return Response(FitShape(start_fit(queue=self._ready(), **checked(request, FitShape))).data, 201)

    @extend_schema(parameters=[OpenApiParameter("name", str, "path", enum=list(exports.FILES))], responses=common.FILE)
    @action(detail=True, url_path="files/(?P<name>[^/]+)")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """An export."""
        return exports.queue_file(self._ready(), name)
