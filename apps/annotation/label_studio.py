"""Reading Label Studio's JSON export.

Its offsets count code points, but those of older versions count UTF-16 units, and some take CR LF for one
character. The words that a span quotes settle which. They are then moved to the text as it is frozen.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np

from apps.annotation.kinds import AUDITS, NO_ANSWER, RATING, SPANS, Value
from apps.annotation.models import Use
from apps.annotation.sources import USES, Entry, Given, choice_of
from apps.annotation.spans import Span, checked_cues, stretch
from apps.errors import TableError, UserError
from apps.tables.cells import clean_text, same_label
from apps.tables.columns import Values
from apps.tables.reader import Table
from apps.tables.scales import read_probabilities

SCOPE = "scope"
PERCENT = "percent"
TASK_OF_TYPE = {"labels": SPANS, "number": RATING}
Json = dict[str, Any]


def is_label_studio(table: Table) -> bool:
    if "annotation_id" in table.headers and "annotator" in table.headers:
        raise TableError(table.file, "this is Label Studio's short export, whose labels would be lost. Export as JSON.")
    return table.header_row == 0 and "data" in table.headers and "text" not in table.matched()


def _bare(text: str) -> str:
    """It writes a line break in a quotation as a backslash and an n."""
    return re.sub(r"\s+|\\n|\\r", "", text)


def located(raw: str, start: int, end: int, quoted: str | None) -> tuple[int, int]:
    """The offsets as code points of the raw text."""
    readings = {(start, end): None}
    if not raw.isascii() or "\r" in raw:
        for in_units, joins_lines in ((True, False), (False, True), (True, True)):
            widths = (
                0 if joins_lines and raw.startswith("\r\n", at) else 1 + (in_units and char > "\uffff")
                for at, char in enumerate(raw)
            )
            places: dict[int, int] = {}
            for at, offset in enumerate(accumulate(widths, initial=0)):
                places.setdefault(offset, at)
            if start in places and end in places:
                readings[places[start], places[end]] = None
    possible = [(a, b) for a, b in readings if 0 <= a < b <= len(raw)]
    if quoted is None and len(possible) > 1:
        raise UserError(
            f"the span from {start} to {end} quotes no text, and emoji or line ends leave its place unsure."
        )
    if found := next((p for p in possible if quoted is None or _bare(raw[p[0] : p[1]]) == _bare(quoted)), None):
        return found
    raise UserError(f"the text does not have “{(quoted or '')[:40]}” from {start} to {end}.")


def frozen_stretch(raw: str, text: str, value: Json) -> Span:
    start, end = located(raw, int(value["start"]), int(value["end"]), value.get("text"))
    if raw != text:
        # The bars keep the cleaning from trimming a part.
        lead = clean_text(f"|{raw}|")[1:].index(text)
        start, end = (max(0, len(clean_text(f"|{raw[:at]}|")) - 2 - lead) for at in (start, end))
    words = text[start:end]
    return stretch(text, start + len(words) - len(words.lstrip()), start + len(words.rstrip()))


@dataclass
class LabelStudioFile:
    """`labels` gains each label as it is met. Unknown kinds of result are refused, so that none is dropped unseen."""

    table: Table
    task: str
    scale: str = ""
    labels: list[str] = field(default_factory=list)

    def tasks(self) -> Iterator[tuple[int, Json, str, list[Json]]]:
        """Each one's number, data, id and annotations. The table's reader gives numbers as text."""
        for number, cells in self.table.checked_body():
            row = dict(zip(self.table.headers, cells, strict=True))
            try:
                data = dict(json.loads(str(row["data"])))
                made = [dict(json.loads(each)) for each in row.get("annotations") or row.get("completions") or ()]
            except (TypeError, ValueError) as error:
                raise TableError(self.table.file, "“data” and each annotation must be an object.", number) from error
            yield number, data, str(row.get("id", "")), made

    def likely_task(self) -> str:
        _, _, _, made = next(self.tasks())
        types = (each.get("type") for one in made for each in one.get("result") or () if isinstance(each, dict))
        return next((TASK_OF_TYPE[name] for name in types if name in ("labels", "number")), SPANS)

    def entries(self) -> Iterator[Entry]:
        numbers = self._probabilities() if self.task == RATING else {}
        for number, data, task_id, made in self.tasks():
            try:
                yield self._entry(data, task_id, made, numbers)
            except UserError as error:
                raise TableError(self.table.file, str(error), number) from error
            except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
                raise TableError(self.table.file, f"this is not a task of Label Studio's ({error}).", number) from error

    def _probabilities(self) -> dict[str, float]:
        """The scale is settled once for the file."""
        rows, names = dict[str, int](), set[str]()
        for number, _, _, made in self.tasks():
            for result in (each for one in made for each in one.get("result") or ()):
                match result:
                    case {"type": "number", "value": {"number": str(text)}}:
                        rows.setdefault(text, number)
                        names.add(str(result.get("from_name")))
        if not rows:
            return {}
        column = Values(self.table.file, min(names), list(rows), np.arange(len(rows)), np.array(list(rows.values())))
        values, _ = read_probabilities(column, self.scale or "0-100" * (names == {PERCENT}), "Scale in the preview")
        return dict(zip(rows, values.tolist(), strict=True))

    def _entry(self, data: Json, task_id: str, made: list[Json], numbers: dict[str, float]) -> Entry:
        fields = {name: value for name, value in data.items() if isinstance(value, str)}
        key = "text" if "text" in fields else next(iter(fields)) if len(fields) == 1 else None
        if key is None or not (text := clean_text(raw := fields[key])):
            raise UserError(f"its data need a text, named “text”. They have: {', '.join(data)[:200]}.")
        other, verdict = clean_text(fields.get("other", "")), ""
        if self.task not in (SPANS, RATING) and not other:
            raise UserError("its data need a second text, named “other”.")
        if self.task in AUDITS and not (verdict := choice_of(self.task, fields.get("verdict", "")) or ""):
            raise UserError("its data need the verdict to audit, named “verdict”.")
        given: dict[str, Given] = {}
        final, authors = None, [(str(name), float(seconds)) for name, seconds in data.get("annotators") or ()]
        for place, one in enumerate(made):
            if one.get("was_cancelled") or (value := self._value(raw, text, one["result"], numbers)) is None:
                continue
            by, seconds = one.get("completed_by"), float(one.get("lead_time") or 0)
            by = by.get("email") or by.get("id") if isinstance(by, dict) else by
            final = value if one.get("ground_truth") else final
            # An annotation that came from Hedgelab is known by its time. Its adjudications have none.
            if author := next((each for each in authors if each[1] == seconds), None):
                authors.remove(author)
            elif one.get("ground_truth") and not seconds:
                continue
            if (name := clean_text(author[0] if author else f"Label Studio user {by or place + 1}")[:200]) in given:
                raise UserError(f"{name} has annotated it twice. Keep one.")
            given[name] = Given(name, value, round(1000 * seconds) if 0 < seconds < 10**6 else None)
        return Entry(
            text,
            other,
            clean_text(fields.get("question", "")) * (key != "question"),
            clean_text(fields.get("id", task_id))[:200],
            verdict=verdict,
            use=USES.get(fields.get("use", ""), Use.ORDINARY) if final else Use.ORDINARY,
            final=final,
            explanation=clean_text(fields.get("explanation", "")),
            given=list(given.values()),
        )

    def _value(self, raw: str, text: str, results: list[Json], numbers: dict[str, float]) -> Value | None:
        if self.task == SPANS:
            return {"spans": self._spans(raw, text, results)}
        found: list[Value] = []
        for result in results:
            match result["type"], result["value"]:
                case "number", {"number": number} if self.task == RATING:
                    found.append({"probability": None if np.isnan(numbers[number]) else numbers[number]})
                case "choices", {"choices": [choice]} if self.task == RATING and same_label(choice) == NO_ANSWER:
                    return {"probability": None}
                case ("choices", {"choices": [choice]}) | ("pairwise", {"selected": choice}) if self.task != RATING:
                    if (known := choice_of(self.task, choice)) is None:
                        raise UserError(f"“{choice[:40]}” is not one of this task's options.")
                    found.append({"choice": known})
                case name, _:
                    raise _unsuited(name)
        if len(found) > 1:
            raise UserError("an annotation has several results, where this task takes one.")
        return found[0] if found else None

    def _spans(self, raw: str, text: str, results: list[Json]) -> list[Span]:
        """A scope is a region labelled “scope” that a relation joins to its cue."""
        cues, scopes, joined = [], {}, []
        for result in results:
            if result["type"] == "relation":
                joined += [(result["from_id"], result["to_id"]), (result["to_id"], result["from_id"])]
            elif result["type"] != "labels":
                raise _unsuited(result["type"])
            else:
                span = frozen_stretch(raw, text, result["value"])
                for name in map(clean_text, result["value"]["labels"]):
                    if same_label(name) == SCOPE:
                        scopes[result.get("id")] = span
                    else:
                        cues.append(span | {"label": self._label(name), "id": result.get("id")})
        scope_of = {cue: scopes[scope] for cue, scope in joined if scope in scopes}
        if len(cues) == len(scopes) == 1:
            scope_of = {cues[0]["id"]: next(iter(scopes.values()))}
        spans = [cue | {"scope": scope_of.get(cue["id"])} for cue in cues]
        if loose := [each for each in scopes.values() if each not in (span["scope"] for span in spans)]:
            raise UserError(f"no relation joins the scope “{loose[0]['text'][:40]}” to a cue.")
        return checked_cues(text, spans, len(self.labels))

    def _label(self, name: str) -> int:
        if same_label(name) not in (known := list(map(same_label, self.labels))):
            self.labels.append(name)
            return len(known)
        return known.index(same_label(name))


def _unsuited(name: str) -> UserError:
    return UserError(f"a result of type “{str(name)[:40]}” does not suit the chosen task.")
