from typing import Any

from django import forms

from apps.tables.reader import Table

LABELS = {
    "question": "Question",
    "answer": "Accepted answer",
    "aliases": "More accepted answers",
    "incorrect": "Known wrong answers",
    "domain": "Domain",
    "answerable": "Answerable (yes or no)",
    "options": "Options",
}


class UploadForm(forms.Form):
    file = forms.FileField(
        max_length=255,
        label="File of questions",
        help_text="CSV, TSV, JSON, JSON Lines or xlsx, also gzipped; up to 200 MB. You will see a preview first.",
    )


class MappingForm(forms.Form):
    """The set's name, and which of the file's columns holds what."""

    name = forms.CharField(label="Name of the set", max_length=200)

    def __init__(self, table: Table, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [("", "None"), *((header, header[:60]) for header in table.headers if header)]
        matched = table.matched()
        for column in table.columns:
            self.fields[column.name] = forms.ChoiceField(
                label=LABELS[column.name], choices=choices, required=False, initial=matched.get(column.name)
            )
