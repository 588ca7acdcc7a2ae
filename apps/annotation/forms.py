from typing import Any

from django import forms
from django.http import QueryDict

from apps.annotation.kinds import KINDS, RATING, SPANS
from apps.annotation.models import AnnotationQueue, Order, Use
from apps.annotation.queues import LONGEST_LABEL, MOST_OVERLAP
from apps.annotation.sources import Source, wordings_of
from apps.phrases.forms import SCALES
from apps.phrases.lexicons import lexicons_of
from apps.projects.models import Project
from apps.runs.models import Run
from apps.tables.cells import MAX_TEXT

ANCHORS = "They anchor people, and inflate agreement. Each label records whether it began as one."


def _yes_or_no(label: str, no: str, yes: str, help_text: str = "") -> forms.BooleanField:
    widget = forms.Select(choices=[(False, no), (True, yes)])
    return forms.BooleanField(label=label, required=False, widget=widget, help_text=help_text)


def _overlap() -> forms.IntegerField:
    return forms.IntegerField(
        label="Annotators for each item", min_value=1, max_value=MOST_OVERLAP, initial=3, help_text="Agreement needs 2."
    )


class QueueForm(forms.Form):
    name = forms.CharField(max_length=200)
    task = forms.ChoiceField(choices=[(name, kind.label) for name, kind in KINDS.items()])
    overlap = _overlap()
    by_sentence = _yes_or_no("An item is", "A whole text", "One sentence")
    order = forms.ChoiceField(choices=Order.choices, initial=Order.RANDOM)
    suggests = _yes_or_no("The reader's suggestions", "Off", "On", ANCHORS)

    def __init__(self, project: Project, run: Run | None, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        lexicons = lexicons_of(project).filter(ratings__gt=0)
        self.fields["lexicon"] = forms.ModelChoiceField(
            lexicons,
            label="The reader's lexicon",
            empty_label=None,
            initial=run.lexicon if run else lexicons.filter(project=None).first(),
        )
        if run:
            self.fields["limit"] = forms.IntegerField(
                label="Answers to sample",
                min_value=1,
                max_value=10**9,
                required=False,
                help_text="Empty takes them all.",
            )
            self.fields["wordings"] = forms.MultipleChoiceField(
                label="Wordings: two for a comparison, none needed for an audit",
                choices=[(kind, kind.capitalize()) for kind in wordings_of(run)],
                initial=wordings_of(run)[:2],
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )

    def add_scale(self) -> None:
        self.fields["scale"] = forms.ChoiceField(label="Scale of ratings", choices=SCALES, required=False)

    def choices(self, mapping: dict[str, str] | None = None) -> dict[str, Any]:
        """What `create_queue` takes."""
        given = self.cleaned_data | {"mapping": mapping or {}}
        source = Source.taken_from(given)
        return given | {"source": source}


class SettingsForm(forms.Form):
    name = forms.CharField(max_length=200)
    overlap = _overlap()
    is_open = _yes_or_no("The queue is", "Closed", "Open", "A closed queue hands out no more items.")
    lease_minutes = forms.IntegerField(
        label="Minutes an idle item is held", min_value=1, max_value=10_000, help_text="Then it goes to someone else."
    )
    gold_percent = forms.IntegerField(
        label="Percent of turns that are gold", min_value=0, max_value=50, help_text="While unseen gold items last."
    )
    suggests = _yes_or_no("The reader's suggestions", "Off", "On", ANCHORS)

    def __init__(self, queue: AnnotationQueue, sent: QueryDict | None) -> None:
        super().__init__(sent, initial=vars(queue))
        if queue.task not in (SPANS, RATING):
            del self.fields["suggests"]


class GuidelineForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    question = forms.CharField(label="What annotators are asked", max_length=300)
    text = forms.CharField(
        label="Guidelines",
        max_length=MAX_TEXT,
        required=False,
        widget=forms.Textarea({"rows": 12}),
        help_text="In Markdown. They stand beside every item.",
    )

    def __init__(self, queue: AnnotationQueue, sent: QueryDict | None) -> None:
        self.old = old = queue.guideline
        super().__init__(sent, initial=vars(old))
        for place in range(len(old.labels) + 1) if queue.task == SPANS else ():
            is_new = place == len(old.labels)
            self.fields[f"label{place}"] = forms.CharField(
                label="A new label" if is_new else f"Retired: {old.labels[place]}" if place in old.retired else "Label",
                max_length=LONGEST_LABEL,
                required=False,
                initial=old.offered.get(place),
            )

    @property
    def label_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith("label")]

    def revision(self) -> dict[str, Any]:
        """An emptied label is retired, and keeps its name."""
        given = self.cleaned_data
        typed = [given[field.name] for field in self.label_fields]
        labels = [new or old for new, old in zip(typed, [*self.old.labels, ""], strict=False) if new or old]
        retired = [place for place in range(len(labels)) if not typed[place]]
        revised = {"text": given["text"].replace("\r\n", "\n"), "labels": labels, "retired": retired}
        return revised | {name: given[name] for name in ("version", "question")}


class InvitationForm(forms.Form):
    name = forms.CharField(
        label="Their name",
        max_length=100,
        help_text="Or a member's username. In all of a project's queues, one name is one person.",
    )


class DecisionForm(forms.Form):
    note = forms.CharField(
        max_length=2000, required=False, help_text="On a training or gold item, annotators read this as feedback."
    )
    use = forms.ChoiceField(
        label="Use it as",
        required=False,
        choices=[
            (Use.ORDINARY, "An ordinary item"),
            (Use.TRAINING, "Training: everyone gets it first"),
            (Use.GOLD, "Gold: everyone may get it, unannounced"),
        ],
    )
