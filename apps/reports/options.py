"""What a reader can change about a report."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from django import forms
from django.http import QueryDict

from apps.metrics.bootstrap import RESAMPLES, SEED
from apps.metrics.measures import FAMILY_OF, why_not
from apps.metrics.task import Task
from apps.reports.catalogue import EXPRESSION, MEASURES, USE_OF_SCALE, WITHDRAWN, style_of
from apps.reports.source import SIGNAL_NAMES, Source

MANY_SOURCES = 50
FEWER_RESAMPLES = 2_000


@dataclass(frozen=True)
class Options:
    """An empty value leaves the choice to the report."""

    signal: str = ""
    measure: str = ""
    baseline: str = ""
    margin: float | None = None
    target: float = 95
    padding: float | None = None
    replicate: bool = False
    same_ids: bool = False
    view: str = ""


def resamples_for(sources: Sequence[Source]) -> int:
    return RESAMPLES if len(sources) <= MANY_SOURCES else FEWER_RESAMPLES


def method_line(resamples: int) -> str:
    return f"Intervals are 95%, from {resamples:,} resamples with seed {SEED}."


def applies(source: Source, signal: str, name: str) -> bool:
    if name in EXPRESSION:
        return source.has_faithfulness
    return source.is_graded and not why_not(source.designs[source.signal(signal)], name)


def comparable(sources: Sequence[Source], signal: str) -> list[str]:
    """The measures that at least one source has, with the one that suits their task first."""
    kinds = {(s.task, s.is_graded, s.has_faithfulness, s.designs[s.signal(signal)].is_probability): s for s in sources}
    names = [name for name in MEASURES if name in FAMILY_OF and name not in (*WITHDRAWN, "brier_remainder")]
    names = [name for name in names if any(applies(source, signal, name) for source in kinds.values())]
    scales = {"" if s.designs[s.signal(signal)].is_probability else s.origin for s in sources}
    names = [name for name in names if len(scales) == 1 or name not in USE_OF_SCALE]
    is_two_choice = all(source.task is Task.TWO_CHOICE for source in sources)
    return sorted(names, key=lambda name: name != ("m_ratio" if is_two_choice else "auroc2"))


def measure_of(sources: Sequence[Source], options: Options) -> str:
    names = comparable(sources, options.signal)
    return options.measure if options.measure in names else names[0]


class OptionsForm(forms.Form):
    signal = forms.ChoiceField(label="Confidence")
    measure = forms.ChoiceField()
    baseline = forms.ChoiceField(label="Compare with")
    margin = forms.FloatField(
        label="Equivalence margin",
        min_value=0.0001,
        max_value=100,
        help_text="The smallest difference that matters, chosen beforehand.",
        widget=forms.NumberInput({"step": "any"}),
    )
    target = forms.FloatField(
        label="Must be right, %", min_value=1, max_value=100, widget=forms.NumberInput({"step": "any"})
    )
    padding = forms.TypedChoiceField(
        label="Added to each cell",
        coerce=float,
        empty_value=None,
        choices=[("", "1/(2K), recommended"), ("0.5", "0.5, to replicate others"), ("0", "Nothing")],
    )
    replicate = forms.BooleanField()
    same_ids = forms.TypedChoiceField(
        label="Ids in different files", coerce=bool, choices=[("", "Are unrelated"), ("1", "Mean the same questions")]
    )
    view = forms.ChoiceField(choices=[(view, view) for view in ("domains", "temperature")])

    def __init__(self, sources: Sequence[Source], query: QueryDict) -> None:
        super().__init__(query.copy())
        shared = [signal for signal in SIGNAL_NAMES if all(signal in source.designs for source in sources)]
        is_mixed = len({source.signal("") for source in sources}) > 1
        choices: dict[str, list[tuple[str, str]]] = {
            "signal": [("", "Each one's main kind")] * is_mixed + [(name, SIGNAL_NAMES[name]) for name in shared],
            "measure": [(name, MEASURES[name].label) for name in comparable(sources, query.get("signal", ""))],
            "baseline": [("none", "Nothing"), *((source.key, source.label) for source in sources)],
        }
        for name, field in self.fields.items():
            field.required = False
            if isinstance(field, forms.ChoiceField) and name in choices:
                field.choices = choices[name]
        chosen, design = (
            Options(query.get("signal", ""), query.get("measure", "")),
            sources[0].designs[sources[0].signal("")],
        )
        measure = measure_of(sources, chosen)
        unit = "points" if style_of(measure, design, is_difference=True) == "points" else MEASURES[measure].label
        self.fields["margin"].label = f"Equivalence margin, in {unit}"

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("measure", "signal") if len(getattr(self.fields[name], "choices", ())) > 1]

    def options(self) -> Options:
        """A field at fault keeps its default, and shows its error."""
        self.is_valid()
        given: dict[str, Any] = {f.name: self.cleaned_data.get(f.name) for f in fields(Options)}
        return Options(**{name: value for name, value in given.items() if value not in (None, "")})
