"""From a table to checked trials, with the sentences that say how it was read."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from apps.errors import TableError
from apps.metrics.sheet import FEWEST_ITEMS
from apps.metrics.task import Task
from apps.metrics.weights import Floats, Mask, ratio
from apps.tables.cells import same_label
from apps.tables.columns import Values, read_columns
from apps.tables.reader import Table
from apps.tables.scales import Scale, read_scaled
from apps.trials.columns import FACTORS, SIGNALS, Reading, has_grades, participant_header
from apps.trials.grouping import Group, fix_bins, split_groups
from apps.trials.keys import question_keys
from apps.trials.outcomes import Outcomes, label_key, read_outcomes, yes_or_no

FEWEST_REPEATS = 3
NEEDED = "“correct” and “confidence”; or “stimulus”, “response” and “confidence”; or “stated” and “intrinsic”"


@dataclass(frozen=True)
class Parsed:
    """`values` has the numeric fields of a Trial, with NaN for a missing one."""

    task: Task
    columns: dict[str, Values]
    values: dict[str, Floats]
    keys: NDArray[np.int64]
    excluded: Mask
    groups: list[Group]
    notes: list[str]
    is_keyed_by_text: bool
    pools_people: bool

    def __len__(self) -> int:
        return len(self.keys)


def parse_trials(table: Table, reading: Reading) -> Parsed:
    _check_columns(table)
    columns = read_columns(table)
    if "domain" in columns:
        columns["domain"] = columns["domain"].merged(same_label)
    keys, is_keyed_by_text = question_keys(columns)
    excluded = yes_or_no(columns["exclude"]) == 1 if "exclude" in columns else np.zeros(len(keys), dtype=bool)
    codes = set(map(label_key, reading.missing))
    kept = {
        name: column.blanked(excluded | column.holds(lambda text: label_key(text) in codes) if codes else excluded)
        for name, column in columns.items()
        if name in (*SIGNALS, "correct", "stimulus", "response")
    }
    outcomes, groups = read_outcomes(kept, reading.task), split_groups(columns)
    values, scales = {"correct": outcomes.correct, "stimulus": outcomes.stimulus}, {}
    for signal in (name for name in SIGNALS if name in columns):
        option = "--scale" if signal == "confidence" else f"--scale {signal}=…"
        chosen = reading.scales.get(signal) or reading.scales.get("")
        values[signal], scales[signal] = read_scaled(kept[signal], chosen, f"{option}, or Scale in the preview")
        fix_bins(groups, signal, values[signal], scales[signal], keys)
    if "stated" in scales and "intrinsic" in scales:
        for signal in (name for name in ("stated", "intrinsic") if not scales[name].is_probability):
            cause = f"“{columns[signal].header}” reads as {scales[signal]}, but faithfulness compares probabilities."
            raise TableError(table.file, f"{cause} Give its scale (--scale {signal}=0-100, or Scale in the preview).")
    values["knowledge"] = _shares_right(outcomes.correct, keys, groups)
    notes = _notes(columns, outcomes, scales, groups, int(excluded.sum()))
    people = participant_header(table)
    pools_people = people is not None and people not in (columns[name].header for name in FACTORS if name in columns)
    if pools_people:
        notes.append(f"The participants in “{people}” are pooled, as if they were one.")
    if unread := [h for h in table.headers if h and h not in (column.header for column in columns.values())]:
        notes.append(f"Columns not read: {', '.join(header[:30] for header in unread[:8])}{', …' * (len(unread) > 8)}.")
    return Parsed(outcomes.task, columns, values, keys, excluded, groups, notes, is_keyed_by_text, pools_people)


def _check_columns(table: Table) -> None:
    found = table.checked_headers().keys()
    if not (has_grades(found) and found & set(SIGNALS)) and not {"stated", "intrinsic"} <= found:
        cause = f"it needs the columns {NEEDED}. Add a header row, or map them to {table.listed_headers}."
        raise TableError(table.file, cause, table.header_row)


def _shares_right(correct: Floats, keys: NDArray[np.int64], groups: list[Group]) -> Floats:
    """Where a group was asked each question several times, the trials serve as each other's resamples."""
    shares = np.full(len(keys), np.nan)
    for rows in (group.rows for group in groups if keys[group.rows].all()):
        items, item = np.unique(keys[rows], return_inverse=True)
        if len(items) >= FEWEST_ITEMS and len(rows) >= FEWEST_REPEATS * len(items):
            graded = np.bincount(item, ~np.isnan(correct[rows]))
            shares[rows] = ratio(np.bincount(item, np.nan_to_num(correct[rows])), graded)[item]
    return shares


def _notes(
    columns: Mapping[str, Values], outcomes: Outcomes, scales: Mapping[str, Scale], groups: list[Group], excluded: int
) -> list[str]:
    def header(name: str) -> str:
        return f"“{columns[name].header}”"

    notes = [f"{header(signal)} is read as {scale}." for signal, scale in scales.items()]
    if len(outcomes.labels) == 2:
        notes.append(f"The task is two-choice, with “{outcomes.labels[0]}” as S1 and “{outcomes.labels[1]}” as S2.")
    elif not np.isnan(outcomes.correct).all():
        notes.append(f"The task is taken to be {outcomes.task}.")
    if factors := [header(name) for name in FACTORS if name in columns]:
        notes.append(
            f"The file, grouped by {' and '.join(factors)}, has {len(groups):,} group{'s' * (len(groups) > 1)}."
        )
    if excluded:
        notes.append(f"{header('exclude')} flags {excluded:,} of the file's rows, which the figures leave out.")
    if outcomes.strays:
        fate = "are left out" if outcomes.task is Task.TWO_CHOICE else "count as wrong"
        notes.append(f"{outcomes.strays:,} of the file's responses match no option, and {fate}.")
    return notes
