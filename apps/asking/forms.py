from typing import Any

from django import forms

from apps.asking.answering import DEFAULT_TARGET, askable_runs
from apps.phrases.forms import HEDGING, READING, ToolkitForm
from apps.projects.models import Project
from apps.runs.models import Run
from apps.tables.cells import MAX_TEXT


def _percent(label: str, lowest: int, initial: float) -> forms.FloatField:
    widget = forms.NumberInput({"step": "any"})
    return forms.FloatField(label=label, min_value=lowest, max_value=100, initial=f"{initial:g}", widget=widget)


class RunField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Run) -> str:
        return f"Run {obj.pk}: {obj}{f', {obj.variation}' * bool(obj.variation)}"


class EnquiryForm(ToolkitForm):
    text = forms.CharField(max_length=MAX_TEXT, widget=forms.Textarea({"rows": 4}))
    uses: tuple[str, ...] = HEDGING

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, self.uses, *args, **kwargs)

    @property
    def own_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in ("text", *self.tool_names)]

    def given(self) -> dict[str, Any]:
        return {"texts": [self.cleaned_data["text"].replace("\r\n", "\n")]}


class ReadForm(EnquiryForm):
    uses = READING


class HedgeForm(EnquiryForm):
    confidence = _percent("Confidence, %", 0, 70)

    def clean_confidence(self) -> float:
        if 0 < (percent := float(self.cleaned_data["confidence"])) < 1:
            raise forms.ValidationError(
                f"This is a percentage. For a probability of {percent:g}, type {100 * percent:g}."
            )
        return percent

    def given(self) -> dict[str, Any]:
        return super().given() | {"confidences": [self.cleaned_data["confidence"] / 100]}


class AskForm(EnquiryForm):
    text = forms.CharField(label="Question", max_length=MAX_TEXT, widget=forms.Textarea({"rows": 2}))

    def __init__(self, project: Project, *args: Any, **kwargs: Any) -> None:
        super().__init__(project, *args, **kwargs)
        self.runs = askable_runs(project)
        self.fields["run"] = RunField(self.runs, label="Answer as in", empty_label=None)
        self.fields["target"] = _percent("Must be right, %", 1, 100 * DEFAULT_TARGET)
        self.fields["target"].help_text = "Of the answers that are not flagged."

    def given(self) -> dict[str, Any]:
        return {"question": super().given()["texts"][0], "target": self.cleaned_data["target"] / 100}


class TokenForm(forms.Form):
    name = forms.CharField(label="What the token is for", max_length=100)
