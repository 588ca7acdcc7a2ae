"""Each annotator's speed, bias and accuracy on gold items."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from apps.annotation.kinds import ACCEPTS, GOLD_F1, GOLD_TOLERANCE, PAIR, RATING, SPANS, Value
from apps.annotation.models import AnnotationQueue, Use
from apps.annotation.records import Record
from apps.annotation.spans import cue_marks
from apps.metrics.estimate import proportion
from apps.reports.annotation.agreement import PAIR_ORDER
from apps.reports.document import Cell, Figure, Plain, Row, Section, Table
from apps.reports.studies.common import over_people
from apps.studies.trials import clipped

BIASES = {
    SPANS: ("signed", "the cues that they mark on an item, less the others' mean"),
    RATING: ("points", "their rating of an item, less the others' mean"),
    PAIR: ("points", "how much more often they choose the text on the left than that on the right"),
}
LENIENCY = ("points", "how much more often they accept than the others do on the same items")
NO_SIDES = "Imported labels do not say which text was on which side."
MATCHES = {SPANS: f"an overlap F1 of {GOLD_F1} or more", RATING: f"a rating within {100 * GOLD_TOLERANCE:.0f} points"}


def _amount(value: Value) -> float | None:
    if "choice" in value:
        return ACCEPTS.get(value["choice"])
    return len(value["spans"]) if "spans" in value else value["probability"]


def _kept(value: Value) -> object:
    """What an annotator can leave as it was suggested. No scope is."""
    return set(cue_marks(value["spans"])) if "spans" in value else value["probability"]


def _bias(label: Any, others: Sequence[Any], task: str) -> float | None:
    if task == PAIR:
        lean = 1 - PAIR_ORDER[label.value["choice"]]
        return None if label.is_swapped is None else -lean if label.is_swapped else lean
    theirs = [amount for each in others if (amount := _amount(each.value)) is not None]
    return own - fmean(theirs) if theirs and (own := _amount(label.value)) is not None else None


def annotators_section(queue: AnnotationQueue, found: Sequence[Record]) -> Section:
    kind = queue.kind
    seen: dict[int, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for record in found:
        for label in (counted := record.counted):
            own, others = seen[label.annotator], [each for each in counted if each is not label]
            if record.item.use != Use.ORDINARY:
                own[record.item.use].append(kind.passes(label.value, record.item.final))
                continue
            own["bias"].append(_bias(label, others, queue.task))
            own["seconds"] += [label.milliseconds / 1000] if label.milliseconds is not None else []
            own["distance"] += [fmean(kind.distance(label.value, each.value) for each in others)] if others else []
            own["kept"] += [_kept(label.value) == _kept(label.suggestion)] if label.suggestion else []
    style, bias = BIASES.get(queue.task, LENIENCY)
    shares = {Use.TRAINING.value: "Training", Use.GOLD.value: "Gold", "kept": "Suggestions kept"}
    shares = {name: label for name, label in shares.items() if any(own[name] for own in seen.values())}
    names, alone, rows = dict(queue.annotators.values_list("pk", "name")), "Nobody else has labelled their items.", []
    for key, own in sorted(seen.items()):
        found_bias = over_people(own["bias"], NO_SIDES if queue.task == PAIR else alone)
        cells: list[Cell] = [
            Plain(len(own["bias"])),
            Plain(round(median(own["seconds"]), 1) if own["seconds"] else None, "plain"),
            Figure(found_bias if queue.task == SPANS else clipped(found_bias, -1, 1), style),
            Figure(over_people(own["distance"], alone, is_share=True), "percent"),
            *(Figure(proportion(sum(own[name]), len(own[name]), "They have had none."), "whole") for name in shares),
        ]
        rows.append(Row(names[key], cells))
    text = f"Seconds is the median for an item. Bias is {bias}. Distance is from the others' labels of the same items."
    if shares.keys() & set(Use.values):
        text += f" Training and Gold are the shares that match: {MATCHES.get(queue.task, 'the same choice')}."
    columns = ["Labels", "Seconds", "Bias", "Distance", *shares.values()]
    return Section(
        "annotators", "Annotators", "", [Table("annotators", "Each annotator", "Annotator", columns, rows, text)]
    )
