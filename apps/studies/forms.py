from typing import Any

from django import forms
from django.core.validators import RegexValidator

from apps.errors import UserError
from apps.phrases.lexicons import default_lexicon, lexicons_of
from apps.projects.models import Project
from apps.studies import items
from apps.studies.design import Design
from apps.studies.languages import LANGUAGES
from apps.studies.models import Platform, Study
from apps.studies.studies import OUTCOME_CODES, first_design
from apps.tables.limits import check_size


class RunField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return f"Run {obj.pk}: {obj}"


class StudiesField(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return f"Study {obj.pk}: {obj.title}"


class SourceForm(forms.Form):
    """Where a new study's items come from."""

    def __init__(self, project: Project, template: str, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.template, lexicons = template, lexicons_of(project)
        self.fields["language"] = forms.ChoiceField(label="Participants' language", choices=list(LANGUAGES.items()))
        if template == "meaning":
            self.fields["lexicon"] = forms.ModelChoiceField(
                lexicons, label="The phrases of", required=False, empty_label="None: only those below"
            )
            self.initial.setdefault("lexicon", default_lexicon().pk)
            self.fields["phrases"] = forms.CharField(
                label="More phrases",
                required=False,
                widget=forms.Textarea({"rows": 4}),
                help_text="One on each line. To give its sentence too, write: likely | It is likely to rain.",
            )
            return
        runs = project.runs.select_related("endpoint", "question_set").order_by("-pk")
        self.fields["run"] = RunField(runs, label="From a run", required=False, empty_label="None: from a file")
        self.initial.setdefault("run", runs.values_list("pk", flat=True).first())
        needs = "answer and incorrect" if template in items.WITH_OPTIONS else "response, correct and confidence"
        self.fields["file"] = forms.FileField(
            label="Or from a file", required=False, help_text=f"With the columns question, {needs}."
        )
        self.fields["most"] = forms.IntegerField(
            label="Items in the pool",
            min_value=items.FEWEST_ITEMS,
            max_value=items.MOST_ITEMS,
            initial=100,
            help_text="Picked evenly by grade and confidence. Each person meets some of them.",
        )
        if template != "metacognition":
            self.fields["lexicon"] = forms.ModelChoiceField(
                lexicons.filter(ratings__gt=0), label="Hedge by", required=False, empty_label="No lexicon"
            )
            self.initial.setdefault("lexicon", default_lexicon().pk)

    def design(self) -> Design:
        given, template = self.cleaned_data, self.template
        language, lexicon = given["language"], given.get("lexicon")
        if lexicon and lexicon.language.partition("-")[0] != language:
            raise UserError(
                f"{lexicon.name} is not in the participants' language. Choose another lexicon, or none. "
                "A phrase-meaning study in their language makes one to hedge by."
            )
        if template == "meaning":
            listed = (
                [phrase.text for phrase in {**lexicon.phrases.rated, **lexicon.phrases.every}.values()]
                if lexicon
                else []
            )
            return first_design(
                template, items.phrase_items("\n".join([*listed, given["phrases"]]), language), language
            )
        if file := given["file"]:
            check_size(file.name, file.size)
            found = items.file_items(file.name, file.read(), template, lexicon, given["most"])
            given["run"] = None
        elif given["run"]:
            found = items.run_items(given["run"], template, lexicon, given["most"])
        else:
            raise UserError("Choose a run or a file.")
        return first_design(template, found, language, lexicon)


class RecruitingForm(forms.Form):
    platform = forms.ChoiceField(label="Recruit through", choices=Platform.choices)
    credit_url = forms.URLField(
        label="SONA's client-side completion URL",
        required=False,
        max_length=1000,
        assume_scheme="https",
        help_text="Participants can see its credit token, as with any client-side link.",
    )
    return_url = forms.URLField(
        label="With a link, send finishers on to", required=False, max_length=1000, assume_scheme="https"
    )

    def __init__(self, study: Study, data: Any) -> None:
        initial = {**study.recruiting, "platform": study.platform, "barred": study.barred.all()}
        super().__init__(data, initial=initial)
        for name, label in OUTCOME_CODES.items():
            self.fields[name] = forms.CharField(label=label, validators=[RegexValidator(r"^[A-Za-z0-9]{1,20}\Z")])
        self.fields["barred"] = StudiesField(
            study.project.studies.exclude(pk=study.pk).filter(is_imported=False).order_by("-pk"),
            label="Turn away people from",
            required=False,
            widget=forms.CheckboxSelectMultiple,
        )

    @property
    def code_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in OUTCOME_CODES]
