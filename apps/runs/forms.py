import re
from itertools import product
from typing import Any

from django import forms
from django.conf import settings

from apps.endpoints.models import Endpoint
from apps.endpoints.registry import endpoints_of, model_name
from apps.errors import UserError
from apps.projects.access import ProjectRequest
from apps.prompts.library import prompts_of
from apps.prompts.models import Family
from apps.questions.models import QuestionSet
from apps.runs.launching import LIMITS, MOST_RUNS, Recipe, plan_rescoring, plan_run
from apps.runs.models import Protocol, Run
from apps.runs.signals import OPTIONAL

SUITED = "plain"


def _whole(name: str, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        min_value=LIMITS[name][0], max_value=LIMITS[name][1], initial=getattr(Recipe, name), **options
    )


def _llm(label: str, help_text: str) -> forms.ModelChoiceField[Endpoint]:
    local = "Rules and a small local model"
    return forms.ModelChoiceField(
        Endpoint.objects.none(), label=label, help_text=help_text, required=False, empty_label=local
    )


class BudgetForm(forms.Form):
    most_calls = _whole("most_calls", label="Most calls", required=False, help_text="To servers. Empty sets no limit.")
    most_tokens = _whole("most_tokens", label="Most tokens", required=False, help_text="In and out together.")


class ScoringForm(BudgetForm):
    """A valid one has its unsaved `runs`."""

    signals = forms.MultipleChoiceField(
        label="More confidence signals",
        choices=[
            (name, f"{signal.label.removesuffix(', negated')} ({signal.cost})") for name, signal in OPTIONAL.items()
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    judge_llm = _llm("Judge of agreement", "An LLM suits long answers and Chinese sentences.")
    grader_llm = _llm("Grader", "An LLM suits answers that can be worded in many ways.")

    def __init__(self, request: ProjectRequest, initial: dict[str, Any]) -> None:
        super().__init__(request.POST or None, initial=initial)
        self.runs: list[Run] = []
        self.endpoints = endpoints_of(request.project)
        fields: dict[str, Any] = self.fields
        fields["judge_llm"].queryset = fields["grader_llm"].queryset = self.endpoints

    def clean(self) -> None:
        try:
            self.runs = [] if self.errors else self.plan()
        except UserError as error:
            raise forms.ValidationError(str(error)) from error

    def recipe(self, **more: Any) -> Recipe:
        return Recipe(**{name: value for name, value in self.cleaned_data.items() if hasattr(Recipe, name)} | more)

    def plan(self) -> list[Run]:
        raise NotImplementedError


class RescoreForm(ScoringForm):
    def __init__(self, request: ProjectRequest, run: Run) -> None:
        super().__init__(request, {"signals": run.signals, "judge_llm": run.judge_llm, "grader_llm": run.grader_llm})
        self.run = run

    def plan(self) -> list[Run]:
        return [plan_rescoring(run=self.run, recipe=self.recipe())]


class RunForm(ScoringForm):
    question_set = forms.ModelChoiceField(QuestionSet.objects.none(), label="Questions", empty_label=None)
    limit = forms.IntegerField(label="Ask only the first", required=False, min_value=1, help_text="Empty asks all.")
    models = forms.ModelMultipleChoiceField(
        Endpoint.objects.none(), widget=forms.CheckboxSelectMultiple, error_messages={"required": "Tick a model."}
    )
    prompts = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, initial=[SUITED], error_messages={"required": "Tick a prompt."}
    )
    temperatures = forms.CharField(
        initial="1", max_length=200, help_text="One or several: 0.5, 1. At 0 there are no resamples."
    )
    protocol = forms.ChoiceField(choices=Protocol.choices)
    by_sentence = forms.BooleanField(label="Long-form: ask for a paragraph, and score each sentence", required=False)
    stops_early = forms.BooleanField(label="Stop resampling once agreement is clear", required=False)
    resamples = _whole("resamples", help_text="Further answers that measure confidence.")
    max_tokens = _whole(
        "max_tokens", label="Longest answer", required=False, help_text="In tokens. Empty uses the prompt's."
    )
    seed = _whole("seed", help_text="The same seed reuses stored samples, at no cost. Change it for fresh ones.")

    def __init__(self, request: ProjectRequest) -> None:
        super().__init__(request, {"question_set": request.GET.get("questions")})
        default = next((e.pk for e in self.endpoints if e.model == model_name(settings.DEFAULT_MODEL)), None)
        self.initial["models"] = [request.GET.get("model", default)]
        self.library = {str(prompt.pk): prompt for prompt in prompts_of(request.project)}
        listed = sorted(self.library.values(), key=lambda prompt: Family.values.index(prompt.family))
        fields: dict[str, Any] = self.fields
        fields["models"].queryset = self.endpoints
        fields["prompts"].choices = [
            (SUITED, "Plain"),
            *((p.pk, p.name) for p in listed if not p.slug.startswith(SUITED)),
        ]
        fields["question_set"].queryset = request.project.question_sets.complete().order_by("-pk")

    def clean_temperatures(self) -> list[float]:
        typed = self.cleaned_data["temperatures"]
        # "0,5" is a half to some, and two temperatures to others.
        if re.search(r"(?<![.\d])\d,\d(?!\d*\.)", typed):
            raise forms.ValidationError("Write decimals with a point, and put a space after each comma: 0.5, 1.")
        try:
            return sorted({float(each) for each in re.split(r"[\s,;]+", typed.strip(" ,;"))})
        except ValueError as error:
            raise forms.ValidationError("Give numbers from 0 to 2, such as 0.5, 1.") from error

    def plan(self) -> list[Run]:
        chosen = self.cleaned_data
        cells = list(product(chosen["models"], chosen["prompts"], chosen["temperatures"]))
        if len(cells) > MOST_RUNS:
            raise UserError(f"That makes {len(cells):,} runs, and a sweep has at most {MOST_RUNS}.")
        return [
            plan_run(
                question_set=chosen["question_set"],
                endpoint=endpoint,
                recipe=self.recipe(prompt=self.library.get(prompt), temperature=temperature),
                limit=chosen["limit"],
            )
            for endpoint, prompt, temperature in cells
        ]
