"""What kind of task a file holds, and whether each trial was right."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from apps.errors import TableError
from apps.metrics.task import Task
from apps.metrics.weights import Floats
from apps.tables.cells import NO, YES, same_label
from apps.tables.columns import MISSING, Values
from apps.tables.scales import IF_MISSING, number

MOST_OPTIONS = 10
ANSWERS = dict.fromkeys((*YES, "correct", "right"), 1.0) | dict.fromkeys((*NO, "incorrect", "wrong"), 0.0)


@dataclass(frozen=True)
class Outcomes:
    """For two choices, `labels` are S1 and S2, and `stimulus` is 0 or 1. `strays` are responses that are no option."""

    task: Task
    correct: Floats
    stimulus: Floats
    labels: tuple[str, ...] = ()
    strays: int = 0


def label_key(text: str) -> str:
    """Labels are the same whatever their case, "(B)." is B, and 1.0 is 1."""
    with suppress(ValueError):
        if "." in text or "," in text:
            return f"{number(text):.15g}"
    return same_label(text).strip("().:*") or text


def yes_or_no(column: Values) -> Floats:
    return column.parsed(lambda text: ANSWERS[label_key(text)], "1 or 0, true or false, or yes or no")


def read_outcomes(columns: Mapping[str, Values], chosen: str) -> Outcomes:
    some = next(iter(columns.values()))
    nothing = np.full(len(some.codes), np.nan)
    given = yes_or_no(columns["correct"]) if "correct" in columns else None
    if not {"stimulus", "response"} <= columns.keys():
        if chosen == Task.TWO_CHOICE:
            raise TableError(some.file, "a two-choice task needs the columns “stimulus” and “response”.")
        return Outcomes(Task(chosen or Task.OPEN_ENDED), nothing if given is None else given, nothing)

    codes: dict[str, int] = {}

    # A stimulus is not missing that often, so "none" or "-" is then one of the labels.
    missing = MISSING - (_common_texts(columns["stimulus"]) - {""})

    def coded(column: Values) -> Floats:
        return column.parsed(lambda text: codes.setdefault(label_key(text), len(codes)), "a label", missing)

    # The commonest stimuli get the lowest codes, so that a mistyped one is the odd one out.
    counts = np.bincount(columns["stimulus"].codes)
    for code in np.argsort(-counts, kind="stable")[: min(2, np.count_nonzero(counts))]:
        if (text := columns["stimulus"].texts[code].casefold()) not in missing:
            codes.setdefault(label_key(text), len(codes))
    stimulus, stimuli = coded(columns["stimulus"]), len(codes)
    response = coded(columns["response"])
    if given is None and (not stimuli or np.isnan(response).all()):
        raise TableError(some.file, f"“{columns['response' if stimuli else 'stimulus'].header}” is empty in every row.")
    matches = np.where(np.isnan(stimulus + response), np.nan, stimulus == response)
    task = Task(
        chosen
        or _task(2 if 0 < (stimulus > 1).mean() < 0.02 else stimuli, len(codes), response, is_graded=given is not None)
    )
    if task is Task.TWO_CHOICE:
        return _two_choice(columns, list(codes), stimulus, response, matches, given)
    if given is None and task is Task.OPEN_ENDED:
        cause = "open-ended answers need a column “correct”, because matching their text would miss right ones."
        raise TableError(some.file, cause)
    if given is None and len(codes) > stimuli and not (response < stimuli).any():
        raise columns["response"].error(response >= stimuli, ", and no response is written as any stimulus is.")
    if given is None:
        return Outcomes(task, matches, nothing, strays=int((response >= stimuli).sum()))
    return Outcomes(task, given, nothing)


def _common_texts(column: Values) -> set[str]:
    return {
        column.texts[code].casefold() for code in np.flatnonzero(np.bincount(column.codes) >= len(column.codes) / 10)
    }


def _task(stimuli: int, labels: int, response: Floats, is_graded: bool) -> Task:
    answered = response[~np.isnan(response)]
    mostly_options = (answered < stimuli).sum() >= 0.8 * len(answered)
    if stimuli and (labels <= 2 or (stimuli == 2 and (mostly_options or not is_graded))):
        return Task.TWO_CHOICE
    is_closed = 2 < stimuli <= MOST_OPTIONS and (mostly_options or labels <= 2 * stimuli)
    return Task.MULTIPLE_CHOICE if is_closed and 2 * stimuli <= len(response) else Task.OPEN_ENDED


def _two_choice(
    columns: Mapping[str, Values],
    labels: list[str],
    stimulus: Floats,
    response: Floats,
    matches: Floats,
    given: Floats | None,
) -> Outcomes:
    strays = response > 1
    # A few are time-outs or refusals. Many, or a choice never made, mean that the columns are coded differently.
    if strays.mean() <= 0.2 and (response == 0).any() and (response == 1).any():
        response, matches = (np.where(strays, np.nan, values) for values in (response, matches))
    labels = labels[:2]
    for name, values in (("stimulus", stimulus), ("response", response)):
        if (values > 1).any():
            cause = f", but the two choices are “{labels[0][:40]}” and “{labels[1][:40]}”. Write stimulus and "
            raise columns[name].error(values > 1, f"{cause}response alike. {IF_MISSING}")
    if given is not None and (clash := np.abs(given - matches) == 1).any():
        raise columns["correct"].error(clash, ", which the row's stimulus and response contradict.")
    ordered = tuple(sorted(labels))
    return Outcomes(
        Task.TWO_CHOICE, matches, stimulus if list(ordered) == labels else 1 - stimulus, ordered, int(strays.sum())
    )
