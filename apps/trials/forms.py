from typing import Any

from django import forms

from apps.metrics.task import Task
from apps.projects.uploads import MappingForm
from apps.tables.reader import Table
from apps.tables.scales import CHOICES
from apps.trials.columns import FACTORS, SIGNALS, Reading

LABELS = {
    "correct": "Correct (1 or 0)",
    "response": "Response given",
    "stimulus": "Stimulus or right choice",
    "stated": "Stated confidence",
    "intrinsic": "Intrinsic confidence",
    "item": "Question id",
    "question": "Question text",
    "exclude": "Leave out if 1",
}
AUTOMATIC = ("", "Work it out")
FIELDSETS = {
    "The trials": (
        "name",
        "correct",
        "confidence",
        "confidence_scale",
        "stimulus",
        "response",
        "task",
        "missing",
        "exclude",
    ),
    "The questions": ("item", "question", "domain"),
    "Groups to compare": FACTORS,
    "Faithfulness": ("stated", "stated_scale", "intrinsic", "intrinsic_scale"),
}


class ReadingForm(MappingForm):
    task = forms.ChoiceField(required=False, choices=[AUTOMATIC, *((task, task.capitalize()) for task in Task)])

    missing = forms.CharField(label="Codes for missing", required=False, help_text="Such as: 99 -1")

    def __init__(self, table: Table, *args: Any, **kwargs: Any) -> None:
        super().__init__(table, LABELS, *args, **kwargs)
        for signal in SIGNALS:
            label = "Scale" if signal == "confidence" else f"Scale of {signal}"
            choices = [AUTOMATIC, *CHOICES.items()]
            self.fields[f"{signal}_scale"] = forms.ChoiceField(label=label, required=False, choices=choices)

    def fieldsets_shown(self) -> dict[str, list[forms.BoundField]]:
        return {legend: [self[name] for name in names] for legend, names in FIELDSETS.items()}

    def reading(self) -> Reading:
        chosen = self.cleaned_data
        scales = {signal: chosen[f"{signal}_scale"] for signal in SIGNALS}
        return Reading(
            self.mapping(), scales, chosen["task"], missing=[code.strip(",;") for code in chosen["missing"].split()]
        )
