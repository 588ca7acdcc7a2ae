from dataclasses import Field, fields
from typing import Any

from django import forms

from apps.endpoints.registry import endpoints_of
from apps.llm.providers import LOCAL
from apps.projects.models import Project
from apps.prompts.library import prompts_of
from apps.training.recipe import Recipe
from apps.training.starting import PROMPT

MAIN = ("question_set", "base", "method", "selection", "steps", "name")


def _form_field(setting: Field[Any]) -> forms.Field:
    about, shared = setting.metadata, {"label": setting.metadata["label"], "initial": setting.default}
    if "choices" in about:
        return forms.ChoiceField(choices=about["choices"], **shared)
    if "ends" not in about:
        return forms.BooleanField(required=False, **shared)
    kind = forms.IntegerField if setting.type is int else forms.FloatField
    return kind(min_value=about["ends"][0], max_value=about["ends"][1], **shared)


class TrainingForm(forms.Form):
    name = forms.CharField(label="Name of the trained model", max_length=60, required=False, help_text="Optional.")

    def __init__(self, project: Project, *args: Any) -> None:
        super().__init__(*args)
        bases = endpoints_of(project).filter(provider=LOCAL, adapter=None)
        prompts = prompts_of(project).filter(text__contains="<confidence>")
        sets = project.question_sets.complete().order_by("-size")
        self.fields |= {
            "question_set": forms.ModelChoiceField(sets, label="Questions", empty_label=None),
            "base": forms.ModelChoiceField(bases, label="Model", empty_label=None),
            "prompt": forms.ModelChoiceField(prompts, empty_label=None, initial=prompts.filter(slug=PROMPT).first()),
            **{setting.name: _form_field(setting) for setting in fields(Recipe)},
        }
        self.fields["steps"].help_text = "0 teaches the format only."

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in MAIN]

    def more_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in MAIN]

    def choices(self) -> dict[str, Any]:
        """What `start_training` takes."""
        given = dict(self.cleaned_data)
        recipe = Recipe(**{setting.name: given.pop(setting.name) for setting in fields(Recipe)})
        return given | {"recipe": recipe}
