"""The columns of a file of trials, and which of the file's headers holds each."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from apps.errors import UserError
from apps.tables.reader import Column, Table, fold, read_table

SIGNALS = ("confidence", "intrinsic", "stated")
FACTORS = ("model", "participant", "dataset", "prompt", "condition", "temperature")
SAMPLE_ROWS = 200

COLUMNS = [
    Column("correct", ("is correct", "correctness", "accuracy", "acc")),
    Column(
        "confidence",
        ("conf", "confidence rating", "confidence score", "rating", "probability", "prob", "logprob", "nlp"),
    ),
    Column("response", ("resp", "choice", "model answer", "prediction", "answer")),
    Column("stimulus", ("stim", "correct answer", "correct response", "gold", "ground truth", "target", "answer")),
    Column("stated", ("stated confidence", "expressed confidence", "verbalized confidence", "decisiveness")),
    Column("intrinsic", ("intrinsic confidence", "consistency", "agreement")),
    Column("item", ("item id", "question id", "question index", "qid")),
    Column("question", ("question text", "problem")),
    Column("domain", ("category", "topic")),
    Column("exclude", ("excluded", "parse failed")),
    Column("model", ("model name", "model id", "llm")),
    Column(
        "participant",
        (
            "participant id",
            "subject id",
            "subj idx",
            "subj",
            "sub",
            "pid",
            "worker id",
            "prolific pid",
            "observer",
            "person",
        ),
    ),
    Column("dataset", ("benchmark",)),
    Column("prompt", ("prompt name", "prompt id", "prompt type")),
    Column("condition"),
    Column("temperature", ("temp",)),
]


@dataclass(frozen=True)
class Reading:
    """What the user says about a file. Whatever is left out is worked out from the file.

    `by` lists the headers to group by, in place of the factors that are found. A scale under "" is for every column.
    `missing` has codes such as 99 that stand for no response.
    """

    mapping: Mapping[str, str] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    task: str = ""
    by: Sequence[str] | None = None
    missing: Sequence[str] = ()


def has_grades(columns: Collection[str]) -> bool:
    return "correct" in columns or {"stimulus", "response"} <= set(columns)


def open_trials(file: str, data: bytes, reading: Reading) -> Table:
    table = read_table(file, data, COLUMNS, reading.mapping)
    table = replace(table, mapping={**_by_content(table), **reading.mapping})
    return table if reading.by is None else replace(table, mapping={**table.mapping, **_grouped(table, reading.by)})


def participant_header(table: Table) -> str | None:
    """The header that looks like the participant's, whatever the user has chosen."""
    plain = replace(table, mapping={})
    return replace(plain, mapping=_by_content(plain)).matched().get("participant")


def _by_content(table: Table) -> dict[str, str]:
    """Settle the two usual names that mean different things in different fields."""

    def sample(header: str) -> list[str]:
        place = table.headers.index(header)
        return [str(cells[place]) for _, cells in islice(table.body(), SAMPLE_ROWS) if place < len(cells)]

    matched, mapping = table.matched(), {}
    if subject := next((h for h in table.headers if fold(h) == "subject" and h not in matched.values()), None):
        is_numbered = all(re.search(r"\d", cell) for cell in sample(subject) if cell)
        if "participant" not in matched and (is_numbered or "model" not in matched):
            mapping["participant"] = subject
        elif "domain" not in matched:
            mapping["domain"] = subject
    if "prompt" not in table.mapping and fold(header := matched.get("prompt", "")) == "prompt":
        prompts = sample(header)
        asks = not matched.keys() & {"item", "question"} and len({p for p in prompts if p.endswith("?")}) > 4
        if asks or 2 * len(set(prompts)) > len(prompts):
            mapping |= {"prompt": "", "question": matched.get("question", header)}
    return mapping


def _grouped(table: Table, by: Sequence[str]) -> dict[str, str]:
    """A factor that is named keeps its part. Any other header takes a part that has no special meaning."""
    matched = table.matched()
    known = {fold(header) for header in table.headers}
    wanted = {fold(h): h for h in (h if fold(h) in known else matched.get(fold(h), h) for h in by) if h}
    mapping = {name: wanted.pop(fold(matched.get(name, "")), "") for name in FACTORS}
    free = [name for name in ("condition", "prompt", "dataset", "model") if not mapping[name]]
    if len(wanted) > len(free):
        raise UserError("That is too many columns to group by. Join some of them into one.")
    # Fixing the other columns lets one header serve twice, as in grouping by whether answers are right.
    return matched | mapping | dict(zip(free, wanted.values(), strict=False))
