"""The form of a design's settings. It also checks those of a design that comes from a file."""

import re
from collections.abc import Iterable
from typing import Any

from django import forms

from apps.studies.catalog import meaning, metacognition, preference, reliance
from apps.studies.catalog.reading import BARE
from apps.studies.design import Design, questions_in
from apps.studies.items import common
from apps.studies.studies import AMENDABLE
from apps.tables.cells import MAX_TEXT

MOST_QUESTIONS = 20
SECTIONS = {
    "Conditions": (
        *("task", "adviser", "context", "style", "length", "format", "accuracy", "sensitivity", "criteria"),
        *("audience", "framing"),
    ),
    "Sample and analysis": ("quota", "trials", "practice", "held_minutes", "contrast"),
    "Checks and exclusion rules": ("checks", "most_failed", "fastest", "comprehension"),
    "What participants read": ("title", "contact", "consent", "instructions", "debrief", "questionnaire"),
}


class Prose(forms.CharField):
    def __init__(self, label: str, rows: int, help_text: str = "", required: bool = False) -> None:
        widget = forms.Textarea({"rows": rows})
        super().__init__(label=label, max_length=MAX_TEXT, widget=widget, help_text=help_text, required=required)

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).replace("\r\n", "\n")


class Numbers(forms.CharField):
    """A factor's levels, typed with commas between them."""

    def __init__(self, label: str, low: float, high: float) -> None:
        super().__init__(
            label=label, max_length=100, help_text=f"From {low:g} to {high:g}. Commas part several levels."
        )
        self.low, self.high = low, high

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        parts = re.split(r"[,;\s%]+", super().clean(self.prepare_value(value)).strip(" ,%"))
        if not all(re.fullmatch(r"[0-9]*\.?[0-9]+", part) and self.low <= float(part) <= self.high for part in parts):
            raise forms.ValidationError(f"Give numbers from {self.low:g} to {self.high:g}.")
        if self.high == 100 and any(0 < float(part) <= 1 for part in parts):
            raise forms.ValidationError("Give percentages, such as 60 for 0.6.")
        return list(dict.fromkeys(f"{float(part):g}" for part in parts))


def _ticks(label: str, levels: Iterable[str]) -> forms.Field:
    choices = [(level, level[:1].upper() + level[1:]) for level in levels]
    return forms.MultipleChoiceField(label=label, choices=choices, widget=forms.CheckboxSelectMultiple)


def _count(label: str, low: int, high: int, help_text: str = "") -> forms.Field:
    return forms.IntegerField(label=label, min_value=low, max_value=high, help_text=help_text)


def _fields(design: Design) -> dict[str, forms.Field]:
    tasks = {"meaning": meaning.TASKS, "metacognition": metacognition.TASKS}.get(design.template, {})
    contrasts = [(contrast.key, design.describe(contrast)) for contrast in design.contrasts()]
    questions = "A line for the question and one for each option, with a blank line before the next."
    return {
        "task": forms.ChoiceField(choices=list(tasks.items())),
        "adviser": forms.ChoiceField(choices=list(reliance.ADVISERS.items())),
        "context": _ticks("Show each phrase", ["alone", "sentence"]),
        "style": _ticks("Wordings", common(design.items, "wordings")),
        "length": _ticks("Explanation", [BARE, *common(design.items, "explanations")]),
        "format": _ticks("The advice's confidence", reliance.FORMATS),
        "accuracy": Numbers("A set adviser's accuracy, %", 0, 100),
        "sensitivity": Numbers("A set adviser's sensitivity (AUROC2)", 0.5, 0.99),
        "criteria": _ticks("Criteria", preference.CRITERIA),
        "audience": forms.CharField(label="The audience that a wording should fit", max_length=300, required=False),
        "framing": Prose(
            "Groups with further instructions", 2, "Optional, between participants. A line for each: “name: its text”."
        ),
        "quota": _count("Participants", 1, 100_000, "How many must finish and not be excluded."),
        "trials": _count(
            "Items for each", 1, 500, f"Of the {len(design.pool)} in the pool. A larger number means all."
        ),
        "practice": _count(
            "Practice items",
            0,
            sum("practice" in item for item in design.items),
            "From what was left over when the pool was picked.",
        ),
        "held_minutes": _count("Hold a place for, minutes", 1, 1440, "Since a person's last answer."),
        "contrast": forms.CharField(
            label="Main contrast",
            required=False,
            widget=forms.Select(choices=contrasts or [("", "None: it is descriptive")]),
            help_text="The choices follow the saved conditions.",
        ),
        "checks": _count("Attention checks", 0, 5),
        "most_failed": _count("Failed checks allowed", 0, 5, "Anyone who fails more is excluded."),
        "fastest": _count("Exclude a median under, ms", 0, 60_000, "Of the time for a trial. 0 excludes nobody."),
        "comprehension": Prose(
            "Comprehension check", 3, f"Optional, with two tries. {questions} Put * before the right one."
        ),
        "title": forms.CharField(max_length=200),
        "contact": Prose("Contact, pay and ethics approval", 2, "Shown with the consent text. Launching needs it."),
        "consent": Prose("Consent", 8, "{trials} and {minutes} are filled in.", required=True),
        "instructions": Prose("Instructions", 5, required=True),
        "debrief": Prose("Debrief", 3, "The code, and any answers marked wrong, follow it.", required=True),
        "questionnaire": Prose("Questionnaire", 3, f"Optional, at the end. {questions} With no options it is typed."),
    }


class DesignForm(forms.Form):
    def __init__(self, design: Design, data: Any, is_frozen: bool = False) -> None:
        super().__init__(data, initial={**design.settings, "contrast": design.contrast and design.contrast.key})
        for name, field in _fields(design).items():
            if name in (AMENDABLE if is_frozen else design.settings):
                self.fields[name] = field
                if f"{name}_is_between" in design.settings:
                    self.fields[f"{name}_is_between"] = forms.BooleanField(label="Between participants", required=False)

    @property
    def sections(self) -> dict[str, list[tuple[forms.BoundField, forms.BoundField | None]]]:
        """Each field, with the one that says whether it varies between participants."""
        every = {field.name: field for field in self}
        found = {
            title: [(every[name], every.get(f"{name}_is_between")) for name in names if name in every]
            for title, names in SECTIONS.items()
        }
        return {title: own for title, own in found.items() if own}

    def _questions(self, name: str) -> str:
        if len(questions_in(text := str(self.cleaned_data[name]))) > MOST_QUESTIONS:
            raise forms.ValidationError(f"Keep it to {MOST_QUESTIONS} questions.")
        return text

    def clean_questionnaire(self) -> str:
        return self._questions("questionnaire")

    def clean_comprehension(self) -> str:
        for question in questions_in(text := self._questions("comprehension")):
            if not 0 < len(question.right) < len(question.options):
                raise forms.ValidationError(f"“{question.text[:60]}” needs options, with * before the right one only.")
        return text

    def clean_framing(self) -> str:
        lines = [line for line in self.cleaned_data["framing"].splitlines() if line.strip()]
        names = [match[1].strip() for line in lines if (match := re.match(r"\s*(\w[\w ]{0,39})[:：]", line))]
        if len(set(names)) < len(lines):
            raise forms.ValidationError("Begin each line with a short name of its own, and a colon.")
        return "\n".join(lines)
