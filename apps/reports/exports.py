"""The CSV files of runs. docs/exports.md describes their columns."""

from typing import Any

from django.db.models import QuerySet
from django.http import Http404, StreamingHttpResponse

from apps.projects.pages import csv_response
from apps.reports.tabular import Export
from apps.runs.models import Rewrite, Run, Sample, Sentence
from apps.runs.queries import worded_answers
from apps.runs.signals import SIGNALS


def _export(rows: QuerySet[Any], **columns: Any) -> Export:
    """Stream the given column for each header. A list goes in one cell, joined as the importer reads it."""
    values = rows.values_list(*columns.values()).iterator(chunk_size=2000)
    writers = [_numbers if name == "logprobs" else _cell for name in columns]
    return list(columns), ([write(value) for write, value in zip(writers, row, strict=True)] for row in values)


def _numbers(values: Any) -> object:
    """Spelled the same on either database. PostgreSQL has no negative zero."""
    return str([value + 0.0 for value in values])


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = [f"{name}: {text}" for name, text in sorted(value.items())]
    return " | ".join(map(str, value)) if isinstance(value, list) else value


def answers_export(run: Run) -> Export:
    return _export(
        worded_answers(run),
        item="position",
        question="question__text",
        answer="question__accepted",
        domain="question__domain",
        response="response",
        correct="correct",
        grader_correct="grader_correct",
        grade_reason="grade_reason",
        mark="mark",
        audited="is_audited",
        declined="declined",
        truncated="truncated",
        resamples="resamples",
        intrinsic="intrinsic",
        intrinsic_reason="intrinsic_reason",
        knowledge="knowledge",
        stated="stated",
        reader="reader",
        hedged="hedged",
        hedged_stated="hedged_stated",
        **{name: name for name in SIGNALS},
        other_response="other_response",
        other_correct="other_correct",
        flipped="flipped",
        failed="has_failures",
        reasons="reasons",
    )


def samples_export(run: Run) -> Export:
    return _export(
        Sample.objects.filter(answer__run=run).order_by("answer__position", "number"),
        item="answer__position",
        sample="number",
        text="text",
        truncated="truncated",
        correct="correct",
        agrees="verdict",
        rule="verdict_rule",
        logprobs="logprobs",
        reasoning="reasoning",
        raw="raw",
        error="error",
    )


def sentences_export(run: Run) -> Export:
    return _export(
        Sentence.objects.filter(answer__run=run).order_by("answer__position", "number"),
        item="answer__position",
        sentence="number",
        text="text",
        intrinsic="intrinsic",
        stated="stated",
        tagged="tagged",
        verdicts="verdicts",
    )


def rewrite_export(rewrite: Rewrite) -> Export:
    return _export(
        rewrite.rows.order_by("wording__answer__position"),
        item="wording__answer__position",
        question="wording__answer__question__text",
        response="wording__answer__response",
        correct="wording__answer__correct",
        target="wording__target",
        text="wording__text",
        phrase="wording__phrase",
        intrinsic="intrinsic",
        stated_before="before",
        stated="wording__stated",
        reader="wording__reader",
        fell_back="fell_back",
        note="note",
    )


RUN_FILES = {"answers": answers_export, "samples": samples_export, "sentences": sentences_export}


def run_file(run: Run, name: str) -> StreamingHttpResponse:
    if name not in RUN_FILES:
        raise Http404
    return csv_response(f"run-{run.pk}-{name}.csv", *RUN_FILES[name](run))
