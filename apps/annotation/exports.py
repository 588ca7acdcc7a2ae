"""A queue's labels as JSON Lines, CSV, CoNLL and Label Studio's JSON. docs/annotation.md gives the formats."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from typing import Any
from xml.sax.saxutils import quoteattr

from django.http import Http404, StreamingHttpResponse

from apps.annotation.kinds import NO_ANSWER, RATING, SPANS, Choosing, Value
from apps.annotation.label_studio import PERCENT, SCOPE
from apps.annotation.models import AnnotationQueue, State, Use
from apps.annotation.records import Record, records
from apps.annotation.spans import Span
from apps.projects.pages import download
from apps.tables.export import csv_chunks, in_chunks, json_lines, needs_guard

Json = dict[str, Any]

ADJUDICATED = "adjudicated"
ABOUT_ITEM = ("item", "id", "sentence", "use", "question", "text", "other", "verdict")
ABOUT_LABEL = ("annotator", "state", "guidelines", "milliseconds", "saved_at", "revisions", "suggestion_shown")
SPAN_COLUMNS = ("start", "end", "cue", "label", "suggested", "scope_start", "scope_end", "scope")
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
TOKEN = re.compile(rf"[^\W{UNSPACED}]+(?:['’][^\W{UNSPACED}]+)*|\S")


def _named(value: Value, labels: Sequence[str]) -> Value:
    return {"spans": [span | {"label": labels[span["label"]]} for span in value["spans"]]} if labels else value


def label_rows(queue: AnnotationQueue, found: Iterable[Record] | None = None) -> Iterator[Json]:
    """One for each raw label, and one for each item's adjudication."""
    labels = queue.guidelines.latest("version").labels
    name_of = cache(lambda key: queue.annotators.get(pk=key).name)
    for item, own in records(queue) if found is None else found:
        about = (
            item.number,
            item.source_id,
            item.sentence,
            item.use,
            item.question,
            item.text,
            item.other,
            item.verdict,
        )
        shared = dict(zip(ABOUT_ITEM, about, strict=True))
        for label in own:
            yield shared | {
                "annotator": name_of(label.annotator),
                "state": label.state,
                "guidelines": label.guideline_version,
                "milliseconds": label.milliseconds,
                "saved_at": label.saved_at and label.saved_at.isoformat(),
                "swapped": label.is_swapped,
                "suggestion": label.suggestion and _named(label.suggestion, labels),
                "earlier": [_named(value, labels) for value in label.earlier or ()],
                **_named(label.value, labels),
            }
        if item.final:
            yield shared | {
                "annotator": None,
                "state": ADJUDICATED,
                "note": item.explanation,
                **_named(item.final, labels),
            }


def as_json_lines(queue: AnnotationQueue) -> Iterator[str]:
    return json_lines(label_rows(queue))


def as_csv(queue: AnnotationQueue) -> Iterator[str]:
    """Spans have a row each, and a label without any has one."""
    own = {SPANS: SPAN_COLUMNS, RATING: ("probability", "no_answer", "suggested")}.get(
        queue.task, ("choice", "swapped")
    )

    def cells(row: Json) -> Iterable[Sequence[object]]:
        if queue.task == RATING:
            return [(row["probability"], row["probability"] is None, (row.get("suggestion") or {}).get("probability"))]
        if queue.task != SPANS:
            return [(row["choice"], row.get("swapped"))]
        # The offsets are into the cell as it is written.
        shift = needs_guard(row["text"])

        def stretch(span: Span | None) -> Sequence[object]:
            return (span["start"] + shift, span["end"] + shift, span["text"]) if span else (None,) * 3

        spans = [(*stretch(span), span["label"], span["suggested"], *stretch(span["scope"])) for span in row["spans"]]
        return spans or [(None,) * len(own)]

    def rows() -> Iterator[list[object]]:
        for row in label_rows(queue):
            row["revisions"], row["suggestion_shown"] = len(row.get("earlier", ())), bool(row.get("suggestion"))
            leading = list(map(row.get, header[: -len(own)]))
            yield from ([*leading, *each] for each in cells(row))

    return csv_chunks(header := (*ABOUT_ITEM, *ABOUT_LABEL, *own), rows())


def tokens(text: str, cuts: set[int]) -> Iterator[tuple[int, int]]:
    """Words, signs and ideographs, cut again at `cuts`. Marks and joined emoji stay with what they follow."""
    found: list[list[int]] = []
    for match in TOKEN.finditer(text):
        start, end = match.span()
        if not text.isascii() and found and found[-1][1] == start and _continues(text[start - 1], text[start]):
            found[-1][1] = end
        else:
            found.append([start, end])
    for start, end in found:
        yield from pairwise([start, *(at for at in range(start + 1, end) if at in cuts), end])


def _continues(before: str, char: str) -> bool:
    def is_mark(each: str) -> bool:
        return unicodedata.category(each) in ("Mn", "Mc", "Me", "Sk") and not each.isascii()

    return is_mark(char) or "\u200d" in (before, char) or (is_mark(before) and before < "\u3000" and char.isalpha())


def _layers(places: list[tuple[int, int]], spans: Iterable[tuple[Span, str]]) -> list[list[str]]:
    """BIO tags. A span goes in the first layer where it overlaps no other."""
    layers = [["O"] * len(places)]
    for span, name in spans:
        inside = [at for at, (start, _) in enumerate(places) if span["start"] <= start < span["end"]]
        if (layer := next((own for own in layers if all(own[at] == "O" for at in inside)), None)) is None:
            layers.append(layer := ["O"] * len(places))
        for at in inside:
            layer[at] = f"{'I' if at > inside[0] else 'B'}-{name}"
    return layers


def as_conll(queue: AnnotationQueue) -> Iterator[str]:
    def block(row: Json) -> str:
        cues = [(span, "_".join(span["label"].replace("|", " ").split())) for span in row["spans"]]
        scopes = {(own["start"], own["end"]): (own, SCOPE) for span in row["spans"] if (own := span["scope"])}
        cuts = {span[end] for span, _ in (*cues, *scopes.values()) for end in ("start", "end")}
        places = list(tokens(row["text"], cuts))
        (cue_tags, *more_cues), (scope_tags, *more_scopes) = _layers(places, cues), _layers(places, scopes.values())
        more = (
            "|".join(tag for layer in more_cues + more_scopes if (tag := layer[at]) != "O") for at in range(len(places))
        )
        lines = (
            f"{row['text'][start:end]}\t{start}\t{rest or '_'}\t{scope}\t{cue}\n"
            for (start, end), rest, scope, cue in zip(places, more, scope_tags, cue_tags, strict=True)
        )
        who = " ".join((row["annotator"] or ADJUDICATED).split())
        return f"# item = {row['item']}\n# annotator = {who}\n{''.join(lines)}\n"

    return in_chunks(
        block(row) for row in label_rows(queue) if row["state"] != State.SPARE and row["use"] == Use.ORDINARY
    )


def _results(value: Value) -> Iterator[Json]:
    def result(name: str, kind: str, value: Json, **rest: str) -> Json:
        return {"from_name": name, "to_name": "text", "type": kind, "value": value, **rest}

    def region(span: Span, label: str, key: str) -> Json:
        return result(
            "cue", "labels", {name: span[name] for name in ("start", "end", "text")} | {"labels": [label]}, id=key
        )

    for place, span in enumerate(value.get("spans", ())):
        yield region(span, span["label"], f"cue{place}")
        if span["scope"]:
            yield region(span["scope"], SCOPE, f"scope{place}")
            yield {"type": "relation", "from_id": f"cue{place}", "to_id": f"scope{place}", "direction": "right"}
    if value.get("probability") is not None:
        yield result(PERCENT, "number", {"number": round(100 * value["probability"], 6)})
    elif "spans" not in value:
        yield result("choice", "choices", {"choices": [value.get("choice", NO_ANSWER)]})


def as_label_studio(queue: AnnotationQueue) -> Iterator[str]:
    """Every item, so that work can go on there. It has other users, so `annotators` has each name with its seconds."""
    labels = queue.guidelines.latest("version").labels
    name_of = cache(lambda key: queue.annotators.get(pk=key).name)

    def annotation(value: Value, is_adjudicated: bool) -> Json:
        """Label Studio takes an imported one for ground truth unless it is told otherwise."""
        return {"result": list(_results(_named(value, labels))), "ground_truth": is_adjudicated}

    def task(record: Record) -> str:
        item, own = record.item, record.counted
        made: list[Json] = [
            annotation(label.value, False) | {"lead_time": (label.milliseconds or 0) / 1000} for label in own
        ]
        made += [annotation(item.final, True)] if item.final else []
        data = {name: getattr(item, name) for name in ("text", "other", "question", "verdict", "use", "explanation")}
        authors = [[name_of(each.annotator), one["lead_time"]] for each, one in zip(own, made, strict=False)]
        data |= {"id": item.source_id, "annotators": authors}
        return f"{',' * (item.number > 1)}\n{json.dumps({'id': item.number, 'data': data, 'annotations': made})}"

    return in_chunks(chain("[", map(task, records(queue, only_labelled=False)), "\n]\n"))


def label_studio_config(queue: AnnotationQueue) -> Iterator[str]:
    """The labelling interface that the JSON's results belong to."""

    def tags(tag: str, name: str, values: Iterable[str]) -> str:
        inner = "".join(f"    <{tag} value={quoteattr(value)}/>\n" for value in values)
        return f'  <{tag}s name="{name}" toName="text">\n{inner}  </{tag}s>\n'

    yield '<View>\n  <Text name="question" value="$question"/>\n  <Text name="text" value="$text"/>\n'
    if isinstance(kind := queue.kind, Choosing):
        yield '  <Text name="other" value="$other"/>\n' + tags("Choice", "choice", kind.options)
    elif queue.task == RATING:
        yield f'  <Number name="{PERCENT}" toName="text" min="0" max="100"/>\n' + tags("Choice", "choice", [NO_ANSWER])
    else:
        yield tags("Label", "cue", [*queue.guideline.labels, SCOPE])
    yield "</View>\n"


# Each file's name, with its label and its writer.
FILES: dict[str, tuple[str, Callable[[AnnotationQueue], Iterator[str]]]] = {
    "labels.jsonl": ("JSON Lines", as_json_lines),
    "labels.csv": ("CSV", as_csv),
    "labels.conll": ("CoNLL", as_conll),
    "label-studio.json": ("Label Studio JSON", as_label_studio),
    "label-studio.xml": ("Its labelling interface", label_studio_config),
}


def files_of(queue: AnnotationQueue) -> dict[str, tuple[str, Callable[[AnnotationQueue], Iterator[str]]]]:
    return {name: file for name, file in FILES.items() if queue.task == SPANS or file[1] is not as_conll}


def queue_file(queue: AnnotationQueue, name: str) -> StreamingHttpResponse:
    if name not in (files := files_of(queue)):
        raise Http404
    return download(f"queue-{queue.pk}-{name}", files[name][1](queue))
