"""Searching, filtering and sorting a source's answers. Charts link here."""

from decimal import Decimal
from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.db.models import Count, F, Q, QuerySet
from django.http import QueryDict

from apps.metrics.curves import MASTERED, MISSING
from apps.reports.source import SIGNAL_NAMES, Source
from apps.reports.stored import GroupSource

GRADES = {"right": Q(correct=True), "wrong": Q(correct=False), "ungraded": Q(correct=None)}
OUTCOMES = {"declined": Q(declined=True), "flipped": Q(flipped=True), "failed": Q(has_failures=True)}
STATES = {
    "mastered": Q(knowledge__gte=MASTERED),
    "confused": Q(knowledge__gt=MISSING, knowledge__lt=MASTERED),
    "missing": Q(knowledge__lte=MISSING),
}
ENDS = {"from": "gte", "to": "lte"}
MOST_DOMAINS_LISTED = 200
MAIN_SIGNALS = 3


class AnswerFilter(forms.Form):
    q = forms.CharField(label="Search", max_length=200, widget=forms.SearchInput())
    domain = forms.CharField(strip=False)
    state = forms.ChoiceField(label="Knowledge", choices=[("", "Any"), *((s, s.capitalize()) for s in STATES)])
    sort = forms.ChoiceField(label="Sort by")
    grade = forms.ChoiceField(
        choices=[(grade, grade) for grade in (*GRADES, *OUTCOMES, "graded")], widget=forms.HiddenInput()
    )

    def __init__(self, source: Source, query: QueryDict) -> None:
        super().__init__(query)
        self.source, self.spans = source, []
        self.grades = GRADES
        if not isinstance(source, GroupSource):
            self.grades = GRADES | {"ungraded": Q(correct=None, declined=False)} | OUTCOMES
        sorts = [("", "Order asked"), ("asked", "Question, A to Z"), ("response", "Response, A to Z")]
        for signal, design in source.designs.items():
            label = SIGNAL_NAMES[signal]
            sorts += [(f"-{signal}", f"{label}, highest first"), (signal, f"{label}, lowest first")]
            for end in ENDS:
                field = forms.DecimalField(label=f"{label} {end}{', %' * design.is_probability}", max_digits=400)
                self.fields[f"{signal}_{end}"] = field
                self.spans.append(f"{signal}_{end}")
        domains = source.rows().exclude(domain="").order_by("domain").values_list("domain", flat=True).distinct()
        self.domains = list(dict.fromkeys(filter(None, [*domains[:MOST_DOMAINS_LISTED], query.get("domain")])))
        self.fields["domain"].widget = forms.Select(choices=[("", "Any"), *((d, d[:60]) for d in self.domains)])
        self.fields["sort"] = forms.ChoiceField(label="Sort by", choices=sorts)
        for each in self.fields.values():
            each.required = False
        self.is_valid()

    @property
    def span_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.spans]

    @property
    def shown_signals(self) -> list[str]:
        """The main ones, and any other that the rows are sorted or filtered by."""
        used = {self.cleaned_data.get("sort", "").removeprefix("-")}
        used |= {name.rpartition("_")[0] for name in self.spans if self.data.get(name)}
        return [name for place, name in enumerate(self.source.designs) if place < MAIN_SIGNALS or name in used]

    @property
    def has_span(self) -> bool:
        return any(self.data.get(name) for name in self.spans)

    def _matching(self) -> QuerySet[Any]:
        given, rows = self.cleaned_data, self.source.rows()
        if text := given.get("q"):
            fields = (
                "asked",
                "response",
                "domain",
                *(("item", "expected") if isinstance(self.source, GroupSource) else ()),
            )
            rows = rows.filter(reduce(or_, (Q(**{f"{field}__icontains": text}) for field in fields)))
        if domain := given.get("domain"):
            rows = rows.filter(domain=domain)
        for signal, design in self.source.designs.items():
            for end, lookup in ENDS.items():
                if isinstance(limit := given.get(f"{signal}_{end}"), Decimal):
                    rows = rows.filter(**{f"{signal}__{lookup}": float(limit.scaleb(-2 * design.is_probability))})
        return rows.filter(STATES.get(given.get("state", ""), Q()))

    def counts(self) -> dict[str, int]:
        """How many answers of each grade the other filters leave."""
        by_grade = {f"n_{name}": Count("pk", filter=grade) for name, grade in self.grades.items()}
        counts = self._matching().aggregate(all=Count("pk"), **by_grade)
        return {name.removeprefix("n_"): count for name, count in counts.items()}

    def rows(self, newest_first: bool = False) -> QuerySet[Any]:
        grade, sort = self.cleaned_data.get("grade", ""), self.cleaned_data.get("sort")
        rows = self._matching().filter(~GRADES["ungraded"] if grade == "graded" else self.grades.get(grade, Q()))
        if sort:
            key = F(sort.removeprefix("-"))
            return rows.order_by((key.desc if sort.startswith("-") else key.asc)(nulls_last=True), "position")
        return rows.order_by("-pk") if newest_first else rows
