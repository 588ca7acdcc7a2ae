"""The sections that fit something on half of the questions, and judge it on the other half."""

from apps.metrics.deferral import Deferral, pick_threshold
from apps.metrics.recalibration import recalibrate
from apps.metrics.sheet import Sheet
from apps.projects.formatting import figure
from apps.reports.catalogue import style_of
from apps.reports.document import Figure, Plain, Row, Section, Table
from apps.reports.sources import Source
from apps.reports.summary import side

RULES = {
    False: ("Best guess", "The lowest threshold that reaches the target on the first half."),
    True: ("Cautious", "The lowest whose whole 95% interval reaches it there."),
}


def threshold_section(source: Source, signal: str, graded: Sheet, percent: float) -> Section:
    style, rows = style_of("mean_confidence", graded.design), []
    picks = {cautious: pick_threshold(graded, percent / 100, cautious) for cautious in RULES}
    for cautious, pick in picks.items():
        if pick:
            kept = source.link({signal: (pick.threshold, None)}, grade="graded")
            shares = [Figure(pick.deferred, "percent"), Figure(pick.accuracy, "percent")]
            label, explanation = RULES[cautious]
            rows.append(Row(label, [Plain(pick.threshold, style, kept), *shares], explanation, unit=source.noun))
    columns = ["Keep from", "Go to a person", "Right among the rest"]
    return Section(
        "threshold",
        "Threshold: what must go to a person?",
        "The threshold is picked on half of the questions, and these shares are measured on the other half.",
        [Table("threshold", f"Thresholds for {percent:g}% right", "Rule", columns, rows, is_dense=False)] * bool(rows),
        controls=("target",),
        notice=_answer(picks[False], percent, style),
    )


def _answer(pick: Deferral | None, percent: float, style: str) -> str:
    if not pick:
        return f"No threshold that keeps at least ten answers makes them {percent:g}% right. Try a lower target."
    if pick.accuracy.value is None:
        return f"The threshold for {percent:g}% right is so high that no held-out answer reaches it."
    verdicts = {1: "which meets the target", -1: "which falls short"}
    verdict = verdicts.get(side(pick.accuracy, percent / 100), "which may or may not meet the target")
    action = (
        f"send {figure(pick.deferred.value)} of the answers to a person: those under {figure(pick.threshold, style)}"
    )
    return (
        f"To be {percent:g}% right, {action if pick.deferred.value else 'no answer need go to a person'}. "
        f"On held-out questions the rest were {Figure(pick.accuracy, 'percent')} right, {verdict}."
    )


def recalibration_section(source: Source, graded: Sheet, resamples: int) -> Section:
    is_probability = graded.design.is_probability
    rows = [
        Row(
            each.method,
            [
                Figure(each.ece),
                Figure(each.brier),
                *[Figure(each.change.difference, "signed") if each.change else None] * is_probability,
            ],
            each.description,
            unit=source.noun,
        )
        for each in recalibrate(graded, resamples)
    ]
    columns = ["ECE", "Brier", *["Change in Brier"] * is_probability]
    return Section(
        "recalibration",
        "Recalibration: can the numbers be repaired?"
        if is_probability
        else "Recalibration: confidence as a probability",
        "Each map is fitted on half of the questions and scored on the other half. Judge them by Brier: "
        "stating the base rate every time would have an ECE near 0 too."
        if rows
        else "It needs five right and five wrong answers in the half that the maps are fitted on.",
        [Table("recalibration", "Recalibration on held-out questions", "Map", columns, rows, is_dense=False)]
        * bool(rows),
    )
