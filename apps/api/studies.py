"""Studies. Their settings are checked by the Design tab's own form."""

from typing import Any

from django.db.models import QuerySet
from django.forms import Form
from django.http import HttpResponseBase
from django.urls import reverse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api import common
from apps.api.common import Json, Resource, Shape, checked, key_field
from apps.errors import UserError
from apps.participants.models import Mode
from apps.participants.simulation import LIMITS, Assumptions, start_rehearsal
from apps.phrases.lexicons import default_lexicon
from apps.projects.pages import public_url
from apps.reports.studies import exports
from apps.reports.studies.report import report_or_job
from apps.reports.studies.views import MODES, project_studies
from apps.studies import studies
from apps.studies.catalog import TEMPLATES
from apps.studies.editing import DesignForm
from apps.studies.forms import SourceForm
from apps.studies.items import FEWEST_ITEMS, MOST_ITEMS
from apps.studies.languages import LANGUAGES
from apps.studies.models import Study
from apps.studies.recruiting import link_with_parameters

MODE = OpenApiParameter("mode", enum=[mode.value for mode in MODES], description="Which participants (default: live).")


class StudyShape(Shape):
    id, began, finished = (serializers.IntegerField() for _ in range(3))
    title, template, state = (serializers.CharField() for _ in range(3))
    run = serializers.IntegerField(source="run_id", allow_null=True)


class StudyDetail(StudyShape):
    settings = serializers.DictField(source="design.settings")
    digest = serializers.CharField(source="design.digest")
    link, pilot_link = serializers.SerializerMethodField(), serializers.SerializerMethodField()

    def _link(self, study: Study, slug: str) -> str:
        return link_with_parameters(study, public_url(self.context["request"], reverse("consent", args=[slug])))

    def get_link(self, study: Study) -> str:
        return self._link(study, study.slug)

    def get_pilot_link(self, study: Study) -> str:
        return self._link(study, study.pilot_slug)


class NewStudy(common.Strict):
    template = serializers.ChoiceField(list(TEMPLATES))
    run = key_field("The run whose answers it shows. A phrase-meaning study needs none.", required=False)
    lexicon = key_field("To hedge by, or whose phrases to rate (default: in English, CAPphrase).", required=False)
    language = serializers.ChoiceField(list(LANGUAGES), default="en")
    most = serializers.IntegerField(
        min_value=FEWEST_ITEMS, max_value=MOST_ITEMS, default=100, help_text="Items in the pool."
    )


class StudyChange(common.Strict):
    settings = serializers.DictField(required=False, help_text="Any of the study's settings, such as `contact`.")
    is_open = serializers.BooleanField(required=False)


class Launch(common.Strict):
    digest = serializers.CharField(max_length=64, help_text="The study's, so that you launch the design that you read.")


class Simulation(common.Strict):
    def get_fields(self) -> Json:
        found = common.settings_fields(Assumptions, LIMITS | {"seed": (0, 2**31)})
        found["participants"].required, found["participants"].help_text = True, ""
        return found


def _valid(form: Form) -> Json:
    if not form.is_valid():
        raise serializers.ValidationError({name: list(map(str, errors)) for name, errors in form.errors.items()})
    return form.cleaned_data


def _mode(request: Request) -> str:
    if (mode := request.query_params.get("mode") or Mode.LIVE.value) not in MODES:
        raise UserError(f"The mode is one of: {', '.join(MODES)}.")
    return mode


class Studies(Resource):
    """Studies of how people read and rely on answers."""

    model = Study

    def get_serializer_class(self) -> type[Shape]:
        return StudyShape if self.action == "list" else StudyDetail

    def rows(self) -> QuerySet[Any]:
        return project_studies(self.project)

    def _own(self) -> Study:
        if (study := self.get_object()).is_imported:
            raise UserError("An imported study has only results and files.")
        assert isinstance(study, Study)
        return study

    @extend_schema(request=NewStudy, responses={201: StudyDetail})
    def create(self, request: Request) -> Response:
        """Make a draft, with its template's defaults."""
        given = checked(request, NewStudy)
        given.setdefault("lexicon", default_lexicon().pk if given["language"] == "en" else "")
        run = _valid(form := SourceForm(self.project, given["template"], given, {})).get("run")
        return self.shown(studies.create_study(project=self.project, design=form.design(), run=run), 201)

    @extend_schema(request=StudyChange)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Change settings, or open or close it. After launch, only `consent`, `contact` and `quota` can change."""
        study, given = self._own(), checked(request, StudyChange)
        if changes := given.get("settings"):
            form = DesignForm(study.design, {**study.design.settings, **changes}, is_frozen=bool(study.launched_id))
            if fixed := changes.keys() - form.fields.keys():
                raise UserError(f"{min(fixed)[:60]!a} cannot be set. These can: {', '.join(form.fields)}.")
            studies.edit_study(study=study, changes=_valid(form))
        if "is_open" in given:
            studies.set_open(study=study, is_open=given["is_open"])
        return self.shown(study)

    @extend_schema(request=Launch)
    @action(["POST"], detail=True)
    def launch(self, request: Request, pk: str) -> Response:
        """Freeze the design, and open the study's link."""
        studies.launch_study(study=(study := self._own()), **checked(request, Launch))
        return self.shown(study)

    @extend_schema(request=Simulation, responses={202: common.JobShape})
    @action(["POST"], detail=True)
    def simulate(self, request: Request, pk: str) -> Response:
        """Replace the simulated participants. Their results are under `mode=simulated`."""
        study = self._own()
        return common.waiting(start_rehearsal(study=study, assumptions=Assumptions(**checked(request, Simulation))).job)

    @extend_schema(parameters=[MODE], responses={200: common.ReportShape, **common.WAITING})
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        """The tables of its report."""
        return common.report_response(report_or_job(self.get_object(), _mode(request)))

    @extend_schema(parameters=[MODE, OpenApiParameter("name", str, "path", enum=exports.NAMES)], responses=common.FILE)
    @action(detail=True, url_path="files/(?P<name>[^/]+)")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        """An export."""
        return exports.study_file(self.get_object(), _mode(request), name)
