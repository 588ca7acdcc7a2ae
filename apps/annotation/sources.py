"""Where a queue's items come from: a run's answers, or a table of texts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from django.db.models import Prefetch

from apps.annotation.kinds import AUDITS, GRADE, KINDS, NO_ANSWER, PAIR, RATING, SPANS, VERDICT, Choosing, Value
from apps.annotation.models import Use
from apps.llm.text import sentences, words
from apps.runs.models import Answer, Run, Sample, Wording
from apps.tables.cells import MAX_TEXT, NO, YES, Row, clean_text
from apps.tables.reader import Column, Table, read_table
from apps.tables.scales import number

COLUMNS = (
    Column("text", ("texts", "sentence", "response", "first", "wording", "statement", "content"), required=True),
    Column("other", ("second", "hedged", "resample", "accepted", "answer")),
    Column("question", ("prompt", "context")),
    Column("id", ("item", "text id")),
    Column("verdict", ("grader correct", "correct", "agrees")),
    Column("use", ("role",)),
    Column("gold", ("right answer", "gold label")),
    Column("explanation", ("feedback",)),
)
ANSWERS_AT_ONCE = 500
USES = {"": Use.ORDINARY, "item": Use.ORDINARY, "practice": Use.TRAINING, **{use.value: use for use in Use}}


@dataclass(frozen=True)
class Source:
    """`wordings` and `limit` are for a run, and `mapping` and `scale` for a file."""

    by_sentence: bool = False
    wordings: Sequence[str] = ()
    limit: int | None = None
    mapping: Mapping[str, str] = field(default_factory=dict)
    scale: str = ""

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Source:
        """Its fields leave `given`."""
        return cls(**{each.name: given.pop(each.name) for each in fields(cls) if each.name in given})


class Given(NamedTuple):
    """A label made elsewhere."""

    annotator: str
    value: Value
    milliseconds: int | None = None


class Entry(NamedTuple):
    """An item before it is stored."""

    text: str
    other: str = ""
    question: str = ""
    source_id: str = ""
    sentence: int | None = None
    wording_id: int | None = None
    verdict: str = ""
    use: str = Use.ORDINARY
    final: Value | None = None
    explanation: str = ""
    given: Sequence[Given] = ()


def in_sentences(entry: Entry) -> Iterator[Entry]:
    """One that has a right answer stays whole. Each sentence is shown with the one before."""
    if entry.final or entry.given or len(found := sentences(entry.text)) < 2:
        yield entry
        return
    for place, (before, text) in enumerate(zip(["", *found], found, strict=False), 1):
        yield entry._replace(text=text, other=before, sentence=place)


def wordings_of(run: Run) -> list[str]:
    return [*Wording.Kind.values, *(rewrite.kind for rewrite in run.rewrites.order_by("pk"))]


def _frozen(text: str) -> str:
    return clean_text(text[:MAX_TEXT])


def _answers(run: Run, task: str, limit: int | None) -> Iterator[Answer]:
    """With a limit, a fair sample: those first in the order of their questions' hashes."""
    answers = run.answers.exclude(response="").order_by("question__key" if limit else "position", "pk")
    ids = list(
        (answers.exclude(grader_correct=None) if task == GRADE else answers).values_list("pk", flat=True)[:limit]
    )
    samples = Sample.objects.filter(number__gt=0).only("answer", "text", "verdict").order_by("number")
    related: list[Any] = ["wordings", *["sentences", Prefetch("samples", samples)] * (task == VERDICT)]
    for start in range(0, len(ids), ANSWERS_AT_ONCE):
        batch = answers.filter(pk__in=ids[start : start + ANSWERS_AT_ONCE]).defer("state")
        yield from batch.select_related("question").prefetch_related(*related)


def _judged_pairs(answer: Answer) -> dict[tuple[str, str], str]:
    """Each distinct pair, but for those in the same words, which no judge is asked about."""
    resamples = list(answer.samples.all())
    units = [(each.text, each.verdicts) for each in answer.sentences.all()]
    return {
        (claim, resample.text): "agree" if verdict == "yes" else "disagree"
        for claim, verdicts in units or [(answer.response, [each.verdict for each in resamples])]
        for resample, verdict in zip(resamples, verdicts, strict=False)
        if verdict in ("yes", "no") and resample.text and words(resample.text) != words(claim)
    }


def run_entries(run: Run, task: str, source: Source) -> Iterator[Entry]:
    for answer in _answers(run, task, source.limit):
        question, worded = answer.question, {each.kind: each for each in answer.wordings.all() if each.text.strip()}
        chosen = [worded[kind] for kind in source.wordings if kind in worded]
        original = worded.get(Wording.Kind.ORIGINAL)
        base = Entry(
            _frozen(answer.response),
            "",
            question.as_asked,
            str(question.position),
            None,
            original.pk if original else None,
        )
        if task == GRADE:
            accepted = " | ".join(question.accepted) if question.answerable else "None: only declining is right."
            yield base._replace(other=accepted, verdict="right" if answer.grader_correct else "wrong")
        elif task == VERDICT:
            for (claim, resample), verdict in _judged_pairs(answer).items():
                yield base._replace(text=_frozen(claim), other=_frozen(resample), verdict=verdict)
        elif task != PAIR:
            yield from (base._replace(text=_frozen(each.text), wording_id=each.pk) for each in chosen)
        elif len(chosen) == 2 and chosen[0].text != chosen[1].text:
            yield base._replace(text=_frozen(chosen[0].text), other=_frozen(chosen[1].text), wording_id=chosen[0].pk)


def open_texts(file: str, data: bytes, mapping: Mapping[str, str]) -> Table:
    return read_table(file, data, COLUMNS, mapping)


def table_entries(table: Table, task: str) -> Iterator[Entry]:
    """A row without a text is refused, unless it is a row of totals."""
    needed = {"text", *["other"] * (task not in (SPANS, RATING)), *["verdict"] * (task in AUDITS)}
    table = replace(table, columns=[replace(column, required=column.name in needed) for column in table.columns])
    for row in table.rows():
        is_bare = not (row.text("question") or row.text("other"))
        if is_bare and (row.text("id") or row.text("text")).casefold() in ("total", "totals"):
            continue
        other = " | ".join(row.texts("other")) if task == GRADE else row.text("other") if "other" in needed else ""
        if not (text := row.text("text")) or ("other" in needed and not other):
            raise row.error(f"“{row.headers['other' if text else 'text']}” is empty.")
        final = _gold(row, task) if row.text("gold") else None
        if (use := USES.get(row.text("use").casefold())) is None:
            raise row.error(f"“{row.headers['use']}” must be ordinary, training or gold, or be left unmatched.")
        if use != Use.ORDINARY and final is None:
            raise row.error(f"a {use} item needs its right answer, in a column “gold”.")
        yield Entry(
            text,
            other,
            row.text("question"),
            row.text("id")[:200],
            verdict=choice_named(row, task, "verdict") if task in AUDITS else "",
            use=Use.GOLD if final and not row.text("use") else use,
            final=final,
            explanation=row.text("explanation"),
        )


def choice_of(task: str, typed: str) -> str | None:
    kind, typed = KINDS[task], typed.strip().casefold()
    assert isinstance(kind, Choosing)
    first, second, _ = kind.options
    known = {"left": first, "right": second} if task == PAIR else dict.fromkeys(YES, first) | dict.fromkeys(NO, second)
    return (known | {name: key for key, label in kind.options.items() for name in (key, label.casefold())}).get(typed)


def choice_named(row: Row, task: str, name: str) -> str:
    if (choice := choice_of(task, row.text(name))) is None:
        options = ", ".join(vars(KINDS[task])["options"])
        raise row.error(f"“{row.headers[name]}” must be one of {options}, not “{row.text(name)[:40]}”.")
    return choice


def _gold(row: Row, task: str) -> Value:
    text = row.text("gold")
    if task == SPANS:
        raise row.error("right spans cannot be typed in a table. Leave “gold” unmatched, and mark them under Items.")
    if task != RATING:
        return {"choice": choice_named(row, task, "gold")}
    if text.casefold() in (NO_ANSWER, "no answer"):
        return {"probability": None}
    is_percent, value = text.endswith(("%", "％")), number(text) if re.fullmatch(r"\d*[.,]?\d+ ?[%％]?", text) else -1
    if not 0 <= value <= 100 or (not is_percent and 1 <= value <= 10):
        raise row.error(
            f"“{row.headers['gold']}” must be a percentage such as 70%, or “{NO_ANSWER}”, not “{text[:40]}”."
        )
    return {"probability": value / 100 if is_percent or value > 1 else value}
