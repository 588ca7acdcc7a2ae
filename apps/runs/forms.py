from dataclasses import asdict
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Exists, OuterRef, Q

from apps.errors import UserError
from apps.projects.access import ProjectRequest
from apps.questions.models import QuestionSet
from apps.runs.launching import LIMITS, Recipe, ensure_endpoint, model_name
from apps.runs.models import Answer, Endpoint


def _bounds(name: str) -> dict[str, Any]:
    return {"min_value": LIMITS[name][0], "max_value": LIMITS[name][1], "initial": asdict(Recipe())[name]}


class RunForm(forms.Form):
    question_set = forms.ModelChoiceField(QuestionSet.objects.none(), label="Questions", empty_label=None)
    endpoint = forms.ModelChoiceField(Endpoint.objects.none(), label="Model", empty_label=None)
    other_model = forms.CharField(
        label="Or another model",
        required=False,
        help_text="A Hugging Face name, such as HuggingFaceTB/SmolLM2-135M-Instruct, or a folder on the server.",
    )
    limit = forms.IntegerField(label="Ask only the first", required=False, min_value=1, help_text="Empty asks all.")
    resamples = forms.IntegerField(help_text="Further answers that measure confidence.", **_bounds("resamples"))
    temperature = forms.FloatField(help_text="Lower makes resamples agree more.", **_bounds("temperature"))
    max_tokens = forms.IntegerField(label="Longest answer", help_text="In tokens.", **_bounds("max_tokens"))
    seed = forms.IntegerField(help_text="The same seed gives the same answers.", **_bounds("seed"))

    def __init__(self, request: ProjectRequest) -> None:
        default = ensure_endpoint(model=settings.DEFAULT_MODEL)
        initial = {"question_set": request.GET.get("questions"), "endpoint": default}
        super().__init__(request.POST or None, initial=initial)
        # A model that never gave an answer was most likely mistyped, so it is not offered again.
        proven = Q(pk=default.pk) | Q(Exists(Answer.objects.filter(run__endpoint=OuterRef("pk"))))
        fields: dict[str, Any] = self.fields
        fields["endpoint"].queryset = Endpoint.objects.filter(proven).order_by("pk")
        fields["question_set"].queryset = request.project.question_sets.complete().order_by("-pk")
        if not request.user.is_superuser:
            del self.fields["other_model"]

    def clean_other_model(self) -> str:
        typed = self.cleaned_data["other_model"]
        try:
            return model_name(typed) if typed else ""
        except UserError as error:
            raise forms.ValidationError(str(error)) from error

    def recipe(self) -> Recipe:
        return Recipe(**{name: self.cleaned_data[name] for name in LIMITS})
