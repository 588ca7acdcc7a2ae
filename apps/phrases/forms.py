from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms

from apps.endpoints.registry import endpoints_of
from apps.phrases.lexicon import Phrase
from apps.phrases.lexicons import LONGEST_NAME, lexicons_of
from apps.phrases.models import Lexicon, Toolkit
from apps.phrases.ratings import MOST_PHRASES, is_wide, phrase_columns
from apps.phrases.reader import BUILT_IN
from apps.projects.models import Project
from apps.projects.uploads import MappingForm
from apps.tables.reader import Table

SCALES = [("", "Work it out"), ("0-100", "Percent, 0 to 100"), ("0-1", "Probability, 0 to 1")]
HEDGING, READING = ("with_number", "writer", "style", "is_whole"), ("reader",)


class ToolkitForm(forms.Form):
    """`uses` has the fields of HEDGING and READING that the page offers."""

    with_number = forms.TypedChoiceField(
        label="Say it in",
        coerce=bool,
        required=False,
        choices=[("", "Words"), ("1", "Words and a number: “likely, about 70%”")],
    )
    style = forms.CharField(
        label="Audience or style", max_length=500, required=False, help_text="For a model, such as “for a patient”."
    )
    is_whole = forms.TypedChoiceField(
        label="A model rewrites",
        coerce=bool,
        required=False,
        choices=[("", "Sentence by sentence"), ("1", "A text as a whole")],
    )

    def __init__(self, project: Project, uses: tuple[str, ...], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lexicons, endpoints = lexicons_of(project).filter(ratings__gt=0), endpoints_of(project)
        self.fields["lexicon"] = forms.ModelChoiceField(
            lexicons, empty_label=None, initial=lexicons.filter(project=None).first()
        )
        self.fields["writer"] = forms.ModelChoiceField(
            endpoints, label="Written by", required=False, empty_label="The rules, with no model"
        )
        self.readers: dict[str, dict[str, Any]] = {f"f{r.pk}": {"fitted_reader": r} for r in project.readers.ready()}
        self.readers |= {f"m{endpoint.pk}": {"reader_llm": endpoint} for endpoint in endpoints}
        labels = [
            (key, f"{'Fitted' if key[0] == 'f' else 'LLM'}: {next(iter(own.values()))}")
            for key, own in self.readers.items()
        ]
        self.fields["reader"] = forms.ChoiceField(choices=[("", BUILT_IN.capitalize()), *labels], required=False)
        for name in {*HEDGING, *READING} - set(uses):
            del self.fields[name]
        self.tool_names = ["lexicon", *uses]

    @property
    def tool_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.tool_names]

    @staticmethod
    def initial_of(toolkit: Toolkit) -> dict[str, Any]:
        fitted, llm = toolkit.fitted_reader_id, toolkit.reader_llm_id
        return {
            "lexicon": toolkit.lexicon_id,
            "with_number": "1" * toolkit.with_number,
            "writer": toolkit.writer_id,
            "style": toolkit.style,
            "is_whole": "1" * toolkit.is_whole,
            "reader": f"f{fitted}" if fitted else f"m{llm}" if llm else "",
        }

    def toolkit(self) -> Toolkit:
        chosen = {name: self.cleaned_data[name] for name in self.tool_names if self.cleaned_data[name]}
        toolkit = Toolkit(**self.readers.get(chosen.pop("reader", ""), {}), **chosen)
        toolkit.check_choices()
        return toolkit


class RatedTextsForm(MappingForm):
    name = forms.CharField(max_length=LONGEST_NAME, help_text="A name that is in use gets a new version.")
    scale = forms.ChoiceField(choices=SCALES, required=False)


class RatingsForm(RatedTextsForm):
    language = forms.CharField(
        max_length=20, required=False, help_text="A code such as en, zh or de. Only English borrows any ratings."
    )
    source = forms.CharField(max_length=1000, required=False, help_text="Who rated, and whom to credit.")

    def __init__(self, project: Project, table: Table, labels: Mapping[str, str], *args: Any, **kwargs: Any) -> None:
        super().__init__(table, labels, *args, **kwargs)
        if is_wide(table):
            self.fields["skip"] = forms.MultipleChoiceField(
                label="Tick any column that is not a phrase",
                choices=list(phrase_columns(table).items())[:MOST_PHRASES],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        self.parents = {str(each.pk): each for each in lexicons_of(project).filter(ratings__gt=0)}
        choices = [
            ("", "CAPphrase, if in English"),
            ("none", "Nothing"),
            *((k, str(v)) for k, v in self.parents.items()),
        ]
        self.fields["parent"] = forms.ChoiceField(label="Shrink few ratings toward", choices=choices, required=False)


class RevisionForm(forms.Form):
    name = forms.CharField(max_length=300, help_text="The same name makes a new version.")
    added = forms.CharField(
        label="New phrases",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="One on each line. They are unmeasured, and are not used until they have ratings.",
    )

    def __init__(self, lexicon: Lexicon, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.own = list({**lexicon.phrases.rated, **lexicon.phrases.every}.values())
        places = range(len(self.own))
        self.fields["keep"] = forms.TypedMultipleChoiceField(
            coerce=int,
            required=False,
            choices=[(place, self.own[place].text) for place in places],
            initial=list(places),
            widget=forms.CheckboxSelectMultiple,
        )
        for place, phrase in enumerate(self.own):
            widget = forms.TextInput({"aria-label": f"Frame of {phrase.text}", "placeholder": "No frame of its own"})
            self.fields[f"frame_{place}"] = forms.CharField(required=False, initial=phrase.frame, widget=widget)

    @property
    def rows(self) -> list[tuple[Phrase, Any, forms.BoundField]]:
        return [(phrase, self["keep"][place], self[f"frame_{place}"]) for place, phrase in enumerate(self.own)]

    def phrases(self) -> list[Phrase]:
        given = self.cleaned_data
        kept = [replace(self.own[place], frame=given[f"frame_{place}"]) for place in given["keep"]]
        return kept + [Phrase(" ".join(line.split())) for line in given["added"].splitlines() if line.strip()]
