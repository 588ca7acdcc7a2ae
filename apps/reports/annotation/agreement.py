"""How far a queue's annotators agree, in the figures that suit its task."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from apps.annotation.kinds import ACCEPTS, PAIR, RATING, SPANS, Value
from apps.annotation.models import AnnotationQueue
from apps.annotation.spans import Mark, cue_marks, exact_matches, overlap_matches, scope_marks
from apps.metrics.agreement import Level, alpha, one_way_icc, pooled_f1
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats, Indices
from apps.reports.document import Figure, Row, Section, Table
from apps.reports.studies.common import drawn, forest

# Each item's counted labels.
Labels = Sequence[Sequence[Value]]

SCALE = "1 is full agreement. For alpha and ICC, 0 is chance; 0.8 is usually called reliable, and 0.67 tentative."
PAIR_ORDER = {"first": 0, "same": 1, "second": 2}


def _row(label: str, estimate: Estimate, explanation: str) -> Row:
    return Row(label, [Figure(estimate)], explanation, link="perceived", unit="item")


def _columns(labels: Labels, number: Callable[[Value], float | None]) -> tuple[Indices, Floats]:
    units = np.repeat(np.arange(len(labels)), [len(own) for own in labels])
    return units, np.array([number(value) for own in labels for value in own], float)


def _alpha(labels: Labels, number: Callable[[Value], float | None], level: Level) -> Estimate:
    return alpha(*_columns(labels, number), level)


def _f1s(labels: Labels, marks: Callable[[Value], list[Mark]]) -> list[Estimate]:
    """Exact, and by overlap."""
    counts = np.zeros((len(labels), 3))
    for place, own in enumerate(labels):
        for ours, theirs in combinations(map(marks, own), 2):
            if ours or theirs:
                counts[place] += exact_matches(ours, theirs), overlap_matches(ours, theirs), len(ours) + len(theirs)
    return [pooled_f1(counts[:, column], counts[:, 2]) for column in (0, 1)]


def _of_spans(labels: Labels, names: Sequence[str]) -> tuple[list[Row], list[Table]]:
    cues = _f1s(labels, lambda value: cue_marks(value["spans"]))
    bare = _f1s(labels, lambda value: sorted({mark._replace(label=0) for mark in cue_marks(value["spans"])}))
    rows = [
        _row("Cues, exact F1", cues[0], "The same ends and the same label."),
        _row("Cues, overlap F1", cues[1], "The same label, and a character in common."),
        _row("Cues, overlap F1, any label", bare[1], "If it is far above the row before, the labels are unclear."),
        _row(
            "Has a cue, alpha",
            _alpha(labels, lambda v: bool(v["spans"]), "nominal"),
            "Unlike F1, it allows for chance.",
        ),
    ]
    if scoped := [own for own in labels if any(span["scope"] for value in own for span in value["spans"])]:
        scopes = _f1s(scoped, lambda value: scope_marks(value["spans"]))
        rows += [_row("Scopes, exact F1", scopes[0], "The same ends."), _row("Scopes, overlap F1", scopes[1], "")]

    def by_label(place: int) -> Row:
        having = [own for own in labels if any(span["label"] == place for value in own for span in value["spans"])]
        found = _f1s(having, lambda value: [mark for mark in cue_marks(value["spans"]) if mark.label == place])
        return Row(names[place], list(map(Figure, found)))

    used = sorted({span["label"] for own in labels for value in own for span in value["spans"]})
    table = Table("labels", "By label", "Label", ["Exact F1", "Overlap F1"], list(map(by_label, used)))
    return rows, [table] * bool(used)


def _of_ratings(labels: Labels) -> list[Row]:
    columns = _columns(labels, lambda value: value["probability"])
    single, mean = one_way_icc(*columns)
    declines = _alpha(labels, lambda value: value["probability"] is None, "nominal")
    return [
        _row("Alpha, interval", alpha(*columns, "interval"), "Krippendorff's, on the numbers."),
        _row("Alpha, ordinal", alpha(*columns, "ordinal"), "On their order alone."),
        _row("ICC of one rating", single, "One-way, ICC(1): how far a single annotator can be relied on."),
        _row("ICC of an item's mean", mean, "ICC(1, k): how far the mean of its ratings can."),
        *[_row("Gives no answer, alpha", declines, "Nominal. Those labels are not in the rows above.")]
        * (declines.value is not None),
    ]


def _of_choices(labels: Labels, is_pair: bool) -> list[Row]:
    if not is_pair:
        found = _alpha(labels, lambda value: ACCEPTS.get(value["choice"]), "nominal")
        return [_row("Alpha, nominal", found, "Krippendorff's. “Cannot tell” counts as no label.")]
    columns = _columns(labels, lambda value: PAIR_ORDER[value["choice"]])
    return [
        _row("Alpha, nominal", alpha(*columns, "nominal"), "Krippendorff's."),
        _row("Alpha, ordinal", alpha(*columns, "ordinal"), "With “no difference” between the two sides."),
    ]


def agreement_section(queue: AnnotationQueue, labels: Labels) -> Section:
    labels, more = [own for own in labels if len(own) > 1], list[Table]()
    if not labels:
        return Section("agreement", "Agreement", "No item has two labels yet.")
    if queue.task == SPANS:
        rows, more = _of_spans(labels, queue.guideline.labels)
    else:
        rows = _of_ratings(labels) if queue.task == RATING else _of_choices(labels, queue.task == PAIR)
    table = Table("agreement", "Between annotators", "Figure", ["Value"], rows, is_dense=False)
    charts = drawn(forest(table, range(len(rows)), "With 95% intervals.", "score", 0)) if len(rows) > 2 else []
    return Section("agreement", "Agreement", SCALE, [table, *more], charts)
