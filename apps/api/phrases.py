"""Lexicons and fitted readers."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import common
from apps.api.common import Resource, Shape
from apps.api.importing import import_table
from apps.phrases import fitting
from apps.phrases.lexicons import fit_lexicons, lexicons_of
from apps.phrases.models import FittedReader, Lexicon
from apps.phrases.ratings import open_ratings, tally_file
from apps.projects.models import Project


class LexiconShape(Shape):
    id, version, size, ratings = (serializers.IntegerField() for _ in range(4))
    name, language, audience = (serializers.CharField() for _ in range(3))
    credit = serializers.CharField(source="source")


class PhraseShape(Shape):
    phrase, n, mean = serializers.CharField(source="text"), serializers.IntegerField(), serializers.FloatField()
    quartiles = serializers.ListField(child=serializers.FloatField())


class Ratings(common.TableInput):
    scale = serializers.ChoiceField(["0-1", "0-100"], required=False, help_text="Needed only where it is ambiguous.")


class PhraseRatings(Ratings):
    language = serializers.CharField(default="", max_length=20)


def _lexicon(
    project: Project, file: str, data: bytes, columns: dict[str, str], name: str, language: str, scale: str = ""
) -> Lexicon:
    found = tally_file(open_ratings(file, data, columns), scale, source := f"Ratings from {file}.")
    return fit_lexicons(project=project, name=name, tally=found, source=source, language=language)[0]


class Lexicons(Resource):
    """Every version of the project's lexicons, and those that come with Hedgelab."""

    model, serializer_class, parser_classes = Lexicon, LexiconShape, common.WITH_FILES

    def rows(self) -> QuerySet[Any]:
        return lexicons_of(self.project)

    @extend_schema(request=PhraseRatings, responses={201: LexiconShape, 202: common.IMPORTING})
    def create(self, request: Request) -> Response:
        """Build a lexicon from rows of `phrase` and `probability`."""
        return import_table(self, PhraseRatings, _lexicon)

    @extend_schema(responses=PhraseShape(many=True))
    @action(detail=True, pagination_class=None)
    def phrases(self, request: Request, pk: str) -> Response:
        """Its rated phrases, the surest first."""
        return Response(PhraseShape(self.get_object().phrases.rated.values(), many=True).data)


class ReaderShape(Shape):
    id, version, texts, ratings = (serializers.IntegerField() for _ in range(4))
    name = serializers.CharField()
    held_out_errors = serializers.DictField(source="errors", child=common.EstimateShape(), help_text="Squared, on 0-1.")
    job = common.JobShape()


class Readers(Resource):
    """Readers that were fitted to the project's ratings."""

    model, serializer_class, parser_classes = FittedReader, ReaderShape, common.WITH_FILES

    def rows(self) -> QuerySet[Any]:
        return self.project.readers.listed().select_related("job")

    @extend_schema(request=Ratings, responses={201: ReaderShape, 202: common.IMPORTING})
    def create(self, request: Request) -> Response:
        """Fit a reader to rows of `text` and `probability`."""
        return import_table(self, Ratings, fitting.fit_to_file)
