"""Runs and groups of imported trials, as sources."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import F, Q, QuerySet
from django.http import Http404

from apps.metrics.binning import monitoring_edges, rating_edges
from apps.metrics.sheet import Design, Sheet
from apps.metrics.task import Task
from apps.projects.models import Project
from apps.reports.document import Figure
from apps.reports.source import SIGNAL_NAMES, Source, in_sentence
from apps.runs.grading import Audit, audit_of
from apps.runs.models import Run, Sample, Sentence, Wording
from apps.runs.queries import worded_answers
from apps.runs.signals import SIGNALS as RUN_SIGNALS
from apps.trials.columns import SIGNALS, has_grades
from apps.trials.grouping import EVERYTHING, label_of, temperature_of
from apps.trials.models import TrialGroup

MOST_REASONS = 4


class RunSource(Source):
    noun = "answer"
    gap_fields = ("stated_gap", "hedged_stated_gap", "tagged_gap")

    def __init__(self, run: Run, names_questions: bool = False) -> None:
        self.run, self.key, self.route = run, f"r{run.pk}", ("run", run.project_id, run.pk)
        self.series = ", ".join(filter(None, [str(run if names_questions else run.endpoint), run.variation]))
        self.label, self.temperature = f"Run {run.pk}: {self.series}, T = {run.temperature:g}", run.temperature
        self.task = Task(run.question_set.task)
        judges = (run.judge, run.judge_llm_id, run.grader_llm_id, run.stops_early)
        self.recipe = repr((run.endpoint_id, run.question_set_id, run.prompt, run.max_tokens, judges))
        self.designs = dict.fromkeys(("intrinsic", "stated", "hedged_stated"), Design(self.task))
        self.designs |= {name: Design(self.task, RUN_SIGNALS[name].is_probability) for name in run.signals}

    def _sheet(self, signal: str, padding: float | None) -> Sheet:
        """A signal with no fixed scale is cut into bins by its own values."""
        sheet = super()._sheet(signal, padding)
        if sheet.design.is_probability or not len(values := sheet.having("confidence")["confidence"]):
            return sheet
        edges, ratings = monitoring_edges(values, values, len(values)), rating_edges(values, values)
        return replace(sheet, design=replace(sheet.design, edges=tuple(edges), rating_edges=tuple(ratings)))

    @cached_property
    def reasons(self) -> dict[str, list[tuple[str, int]]]:
        """Why answers lack a grade, a signal or a flip, with the commonest reason first."""
        answers, originals = self.run.answers, Wording.objects.filter(answer__run=self.run, kind=Wording.Kind.ORIGINAL)
        found: dict[str, Counter[str]] = defaultdict(Counter)
        found["grade"].update(answers.filter(correct=None).values_list("grade_reason", flat=True))
        found["intrinsic"].update(answers.filter(intrinsic=None).values_list("intrinsic_reason", flat=True))
        found["stated"].update(originals.filter(stated=None).values_list("stated_reason", flat=True))
        found["stated"].update(answers.filter(wordings=None).values_list("grade_reason", flat=True))
        for reasons in answers.values_list("reasons", flat=True).iterator():
            for name, reason in reasons.items():
                found[name][reason] += 1
        return {name: counted.most_common() for name, counted in found.items() if counted}

    def rows(self) -> QuerySet[Any]:
        fields = {
            "key": "key",
            "asked": "text",
            "domain": "domain",
            "stimulus": "right_option",
            "options": "options",
        }
        rows: QuerySet[Any] = worded_answers(self.run).annotate(
            **{name: F(f"question__{field}") for name, field in fields.items()}
        )
        return rows

    def gaps(self) -> list[str]:
        answers, lacking = self.run.answers, defaultdict(list)
        for name, each in self.reasons.items():
            for counted in each[:MOST_REASONS]:
                lacking[counted].append(name)
        gaps = []
        for (why, n), names in lacking.items():
            labels = [{"grade": "grade", "flipped": "flip"}.get(name) or in_sentence(name) for name in names]
            what = (
                " or ".join(labels) if len(names) < 3 else "grade or confidence" if "grade" in names else "confidence"
            )
            gaps.append(f"No {what} for {n:,} of the answers: “{why}”")
        samples = Sample.objects.filter(answer__run=self.run, answer__intrinsic__isnull=False, number__gt=0)
        unjudged = samples.filter(verdict="", answer__sentences=None).count() + sum(
            verdicts.count("")
            for verdicts in Sentence.objects.filter(answer__run=self.run).values_list("verdicts", flat=True)
        )
        if unjudged:
            gaps.append(f"Resamples that failed or got no verdict, and are left out of agreement: {unjudged:,}.")
        if (audit := self._audit).marked:
            gaps.append(f"People marked {audit.marked:,} of the answers, which changed {audit.changed:,}.")
        if audit.agreement.n:
            agreed = Figure(audit.agreement, "percent")
            gaps.append(f"On {audit.agreement.n:,} audited, the grader agreed with them on {agreed}.")
        cut = answers.filter(truncated=True).exclude(response="").count()
        return gaps + [f"Cut off at {self.run.max_tokens} tokens, but counted: {cut:,}."] * bool(cut)

    @cached_property
    def size(self) -> int:
        return self.run.answers.count()

    @cached_property
    def version(self) -> str:
        return str(Run.objects.values_list("changes", flat=True).get(pk=self.run.pk))

    @cached_property
    def _audit(self) -> Audit:
        return audit_of(self.run)


class GroupSource(Source):
    noun = "trial"

    def __init__(self, group: TrialGroup, names_file: bool = False) -> None:
        trial_set, factors = group.trial_set, group.factors
        self.group, self.key, self.route = group, f"g{group.pk}", ("group", trial_set.project_id, group.pk)

        def named(without: str = "") -> str:
            """A bare number, such as a participant's, gets its column's name."""
            is_bare = {name for name, value in factors.items() if value.isdecimal() and name != "temperature"}
            label = label_of(
                {n: f"{trial_set.columns[n]} {v}" if n in is_bare else v for n, v in factors.items()}, without
            )
            return trial_set.name if label == EVERYTHING else f"{trial_set.name}: {label}" if names_file else label

        self.label, self.series = named(), named(without="temperature")
        self.cohort = named(without="participant") if "participant" in factors else None
        self.origin = self.recipe = f"t{trial_set.pk}"
        design = Design(Task(trial_set.task), pools_people=trial_set.pools_people)
        design = replace(design, numbering="" if trial_set.is_keyed_by_text else self.origin)
        self.is_graded = has_grades(trial_set.columns)
        self.task, self.temperature = Task(trial_set.task), temperature_of(factors)
        self.designs = {
            signal: replace(
                design,
                is_probability=bins["is_probability"],
                edges=tuple(bins["edges"]),
                rating_edges=tuple(bins["rating_edges"]),
            )
            for signal in SIGNALS
            if (bins := group.signals.get(signal))
        }

    def rows(self) -> QuerySet[Any]:
        return self.group.trials.order_by("pk")

    def _sheet(self, signal: str, padding: float | None) -> Sheet:
        """A row without its confidence is left out of accuracy too, so that all figures rest on the same rows."""
        sheet = super()._sheet(signal, padding)
        sheet.rows["correct"][np.isnan(sheet["confidence"])] = np.nan
        return sheet

    def gaps(self) -> list[str]:
        table, flagged = self._table[0], self.group.trials.filter(excluded=True).count()
        columns = self.group.trial_set.columns
        names = {"correct": "grade"} if self.is_graded else {}
        names |= {name: SIGNAL_NAMES[name].lower() for name in self.designs}
        counts = {f"no {what}": int(np.isnan(table[name]).sum()) - flagged for name, what in names.items()}
        counts[f"flagged in “{columns.get('exclude')}”"] = flagged
        return [f"Left out, {why}: {n:,} of {self.size:,} rows." for why, n in counts.items() if n]

    @property
    def size(self) -> int:
        return self.group.size

    @property
    def version(self) -> str:
        return self.group.trial_set.digest


def find_sources(project: Project, keys: Iterable[str]) -> list[Source]:
    """Keys are r and a run's id, g and a group's, or t and that of a whole set of trials."""
    ids: dict[str, set[int]] = defaultdict(set)
    for key in keys:
        if not re.fullmatch(r"[rgt][0-9]{1,15}", key):
            raise Http404
        ids[key[0]].add(int(key[1:]))
    runs = project.runs.filter(pk__in=ids["r"]).select_related("endpoint", "question_set", "job").order_by("pk")
    chosen = TrialGroup.objects.filter(Q(pk__in=ids["g"]) | Q(trial_set__in=ids["t"]))
    groups = chosen.filter(trial_set__in=project.trial_sets.complete()).prefetch_related("trial_set").order_by("pk")
    files = {group.trial_set_id for group in groups}
    if len(runs) < len(ids["r"]) or ids["g"] - {group.pk for group in groups} or ids["t"] - files:
        raise Http404
    several_sets = len({run.question_set_id for run in runs}) > 1
    return [
        *(RunSource(run, several_sets) for run in runs),
        *(GroupSource(group, len(files) + len(runs) > 1) for group in groups),
    ]
