"""A training's files."""

from collections.abc import Callable, Iterator
from typing import Any

from django.http import Http404, StreamingHttpResponse

from apps.endpoints.adapters import adapter_bytes
from apps.llm.generation import said
from apps.projects.pages import download
from apps.tables.export import json_lines
from apps.training.models import Training

NAMES = SELECTED, EXAMPLES, ADAPTER = "selected.jsonl", "fine-tuning.jsonl", "adapter.zip"


def _selected(training: Training) -> Iterator[str]:
    """It imports again as a set of questions."""
    picks = training.picks.filter(is_selected=True).select_related("question").order_by("pk")
    return json_lines(
        {
            "question": q.text,
            "answer": q.accepted,
            "options": q.options,
            "answerable": q.answerable,
            "score": pick.score,
        }
        for pick in picks.iterator()
        for q in [pick.question]
    )


def _examples(training: Training) -> Iterator[str]:
    return json_lines({"messages": [*chat, said("assistant", answer)]} for chat, answer in training.examples())


def files_of(training: Training) -> dict[str, tuple[str, Callable[[], Iterator[Any]]]]:
    """Those that there are so far, each with its label and its writer."""
    files: dict[str, tuple[str, Callable[[], Iterator[Any]]]] = {}
    if training.picks.filter(is_selected=True).exists():
        files[SELECTED] = "Selected questions", lambda: _selected(training)
    if training.format_digest:
        files[EXAMPLES] = "Fine-tuning data", lambda: _examples(training)
    if training.endpoint_id and (adapter := training.adapter):
        files[ADAPTER] = "The adapter, for PEFT", lambda: adapter_bytes(adapter)
    return files


def training_file(training: Training, name: str) -> StreamingHttpResponse:
    if name not in (files := files_of(training)):
        raise Http404
    return download(f"training-{training.pk}-{name}", files[name][1]())
