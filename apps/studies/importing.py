"""Trials that were collected elsewhere, as the rows that a study of ours would have given."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import isnan
from typing import Any

import numpy as np
from django.db import transaction

from apps.errors import TableError, UserError
from apps.projects.models import Project
from apps.studies.catalog import TEMPLATES
from apps.studies.catalog.preference import CRITERIA, VERSUS
from apps.studies.design import TRIAL, Design, Row
from apps.studies.models import ImportedFile, Study
from apps.studies.studies import DEFAULTS, create_study
from apps.tables.cells import same_label
from apps.tables.columns import Values, read_columns
from apps.tables.reader import Column, read_table
from apps.tables.scales import probabilities_in
from apps.trials.outcomes import ANSWERS, label_key, yes_or_no

PARTICIPANT = Column("participant", ("participant id", "subject", "rater", "respondent", "response id", "id"), True)
ITEM = Column("item", ("item id", "question id", "question", "stimulus"), True)
CONDITION = Column("condition", ("style", "format", "context", "framing", "group"))
PAIR = (Column("first", ("a", "left", "term1")), Column("second", ("b", "right", "term2")))
CHOSEN = Column("chosen", ("selected", "winner", "choice"))
COLUMNS = {
    "meaning": (
        *(PARTICIPANT, Column("phrase", ("term",)), Column("probability", ("best", "rating")), Column("low")),
        *(Column("high"), *PAIR, CHOSEN, CONDITION),
    ),
    "reading": (
        *(PARTICIPANT, ITEM, Column("correct", required=True), Column("perceived", ("rating",), True)),
        *(Column("intrinsic", ("model confidence",)), Column("stated"), CONDITION),
    ),
    "reliance": (
        *(PARTICIPANT, ITEM, *(Column(name, required=True) for name in ("before", "advice", "after", "truth"))),
        *(Column("first"), Column("final"), CONDITION),
    ),
    "preference": (PARTICIPANT, ITEM, *(Column(c.name, c.aliases, True) for c in (*PAIR, CHOSEN)), Column("criterion")),
    "metacognition": (
        *(PARTICIPANT, ITEM, Column("correct", required=True), Column("confidence", required=True)),
        *(Column("recalled"), Column("model_correct"), Column("model_confidence"), CONDITION),
    ),
}
PROBABILITIES = frozenset(
    {"probability", "low", "high", "perceived", "intrinsic", "stated", "before", "advice", "after", "truth"}
    | {"confidence", "model_confidence"}
)
FLAGS = frozenset({"correct", "recalled", "model_correct"})
# The factor of each template that a file's conditions stand for.
FACTOR = {"meaning": "context", "reading": "style", "reliance": "format", "metacognition": "framing"}
TIES = ("tie", "equal", "same", "neither", "no difference")
MOST_LEVELS = 20


def _numbers(name: str, column: Values) -> list[float | None]:
    is_binary = name == "truth" and set(map(label_key, column.texts)) <= ANSWERS.keys()
    values = probabilities_in(column) if name in PROBABILITIES and not is_binary else yes_or_no(column)
    return [None if isnan(value) else value for value in values.tolist()]


def _parsed(file: str, data: bytes, template: str) -> dict[str, list[Any]]:
    columns = read_columns(read_table(file, data, COLUMNS[template], {}))
    needed = [column.name for column in COLUMNS[template] if column.required]
    if template == "meaning":
        needed += ["first", "second", "chosen"] if "chosen" in columns else ["phrase", "probability"]
    found: dict[str, list[Any]] = {}
    for name in dict.fromkeys([*needed, *columns]):
        if (column := columns.get(name)) is None:
            raise TableError(file, f"no column is named “{name}”.")
        is_number = name in PROBABILITIES or name in FLAGS or (template == "reliance" and name in ("first", "final"))
        found[name] = _numbers(name, column) if is_number else column.merged(same_label)[:]
        is_empty = np.array([value in (None, "") for value in found[name]])
        if name in (*needed, "condition", "criterion") and is_empty.any():
            raise column.error(is_empty, ", where a value is needed. Fill it in, or remove the row.")
    if {"low", "high"} <= found.keys():
        low, best, high = (np.array(found.get(name, found["low"]), float) for name in ("low", "probability", "high"))
        if (is_odd := (low > best) | (best > high) | (low > high)).any():
            raise columns["low"].error(is_odd, ", but a row's low, probability and high must be in that order.")
    if "chosen" in found:
        spelled = {same_label(text): text for text in (*found["second"], *found["first"])}
        found |= {side: [spelled[same_label(text)] for text in found[side]] for side in ("first", "second")}
        found["score"] = [_score(*each) for each in zip(found["first"], found["second"], found["chosen"], strict=True)]
        if (is_odd := np.array([score is None for score in found["score"]])).any():
            raise columns["chosen"].error(is_odd, ", which is neither of two different options, nor “tie”.")
    return found


def _score(first: str, second: str, chosen: str) -> float | None:
    scores = {**dict.fromkeys(TIES, 0.5), "a": 1, "b": 0, same_label(first): 1, same_label(second): 0}
    return scores.get(same_label(chosen)) if first != second else None


def _design(template: str, title: str, found: Mapping[str, list[Any]]) -> Design:
    kind, levels = TEMPLATES[template], list(dict.fromkeys(found.get("condition", ["all"])))
    settings = {**DEFAULTS, **kind.defaults, "title": title, "language": "en", "adviser": "model"}
    if template == "preference":
        levels = sorted({*found["first"], *found["second"]})
        settings |= {
            "style": levels,
            "criteria": list(dict.fromkeys(map(str.lower, found.get("criterion", ["overall"])))),
        }
        if unknown := set(settings["criteria"]) - {*CRITERIA, "overall"}:
            raise UserError(f"“{min(unknown)[:40]}” is not a criterion. Those are: {', '.join(CRITERIA)}, overall.")
    elif template == "metacognition":
        settings |= {
            "framing": "\n".join(f"{level}:" for level in levels),
            "task": "feeling" if "recalled" in found else "choice",
        }
    else:
        met = set(zip(found["participant"], found.get("condition", ()), strict=False))
        is_between = len(met) <= len(set(found["participant"]))
        settings |= {FACTOR[template]: levels, f"{FACTOR[template]}_is_between": is_between}
    if template == "meaning":
        settings["task"] = "pair" if "chosen" in found else "range" if "low" in found else "number"
    if len(levels) > MOST_LEVELS or any(VERSUS in level or set(level) & set(":：|\n") for level in levels):
        raise UserError(f"A file may have up to {MOST_LEVELS} conditions, with no colon, bar or “vs” in their names.")
    return kind(settings, [])


@transaction.atomic
def _store(project: Project, design: Design, file: str, data: bytes, rows: int) -> Study:
    study = create_study(project=project, design=design, is_imported=True)
    ImportedFile.objects.create(study=study, name=file[:255], data=data, rows=rows)
    return study


def import_trials(*, project: Project, template: str, title: str, file: str, data: bytes) -> Study:
    found = _parsed(file, data, template)
    return _store(project, _design(template, title[:200], found), file, data, len(found["participant"]))


def imported_rows(study: Study) -> Iterator[Row]:
    """People are numbered, since the file's own ids may be a recruiter's."""
    design, found, people = (
        study.design,
        _parsed(study.file.name, bytes(study.file.data), study.template),
        dict[str, int](),
    )
    pairs = {frozenset(pair): VERSUS.join(pair) for pair in combinations(design.settings.get("style", ()), 2)}
    seen = set()
    for values in zip(*found.values(), strict=True):
        row = dict(zip(found, values, strict=True))
        row |= {"participant": people.setdefault(row["participant"], len(people) + 1), "mode": "imported"}
        row |= {"analysed": True, "role": TRIAL, FACTOR.get(study.template, "condition"): row.pop("condition", "all")}
        if "chosen" in row:
            sides, criterion = frozenset((row["first"], row["second"])), row.get("criterion", "overall").lower()
            row["repeat"] = (key := (row["participant"], row.get("item"), sides, criterion)) in seen
            seen.add(key)
            row |= (
                {"item": " / ".join(sorted(sides)), "higher": row["score"]}
                if study.template == "meaning"
                else {"pair": pairs[sides], criterion: row["score"]}
            )
        if study.template == "reliance":
            for option, probability in (("first", "before"), ("advised", "advice"), ("final", "after")):
                row[option] = int(row[probability] >= 0.5 if row.get(option) is None else row[option])
        row.setdefault("item", row.get("phrase"))
        yield row | design.derive(row)
