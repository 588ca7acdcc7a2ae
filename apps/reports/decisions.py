"""The sections that fit something on half of the questions, and judge it on the other half."""

from apps.metrics.deferral import Deferral, highest_target, pick_threshold
from apps.metrics.recalibration import recalibrate
from apps.metrics.sheet import Sheet
from apps.projects.formatting import figure
from apps.reports.catalogue import style_of
from apps.reports.document import Figure, Plain, Row, Section, Table
from apps.reports.source import Source
from apps.reports.summary import side

RULES = {
    False: ("Best guess", "The lowest threshold that reaches the target on the first half."),
    True: ("Cautious", "The lowest whose whole 95% interval reaches it there."),
}


def threshold_section(source: Source, signal: str, graded: Sheet, percent: float) -> Section:
    style, rows = style_of("mean_confidence", graded.design), []
    picks = {cautious: pick_threshold(graded, percent / 100, cautious) for cautious in RULES}
    for (label, explanation), pick in zip(RULES.values(), picks.values(), strict=True):
        if not pick:
            rows.append(Row(label, [Plain(None), Plain("all"), Plain(None)], f"{explanation} There is none."))
            continue
        kept = source.link({signal: (pick.threshold, None)}, grade="graded")
        below = graded["confidence"][graded["confidence"] < pick.threshold]
        sent = source.link({signal: (float(below.min()), float(below.max()))}, grade="graded") if len(below) else ""
        shares = [Figure(pick.deferred, "percent", sent), Figure(pick.accuracy, "percent", kept)]
        rows.append(Row(label, [Plain(pick.threshold, style), *shares], explanation, unit=source.noun))
    columns = ["Keep from", "Go to a person", "Right among the rest"]
    table = Table("threshold", f"Thresholds for {percent:g}% right", "Rule", columns, rows, is_dense=False)
    return Section(
        "threshold",
        "Threshold: what must go to a person?",
        "A threshold is picked on half of the questions, and judged on the other half."
        + " The links list both halves." * bool(picks[False]),
        [table] if picks[False] else [],
        controls=("target",),
        notice=_answer(pick, percent, style) if (pick := picks[False]) else _out_of_reach(graded, percent),
    )


def _out_of_reach(graded: Sheet, percent: float) -> str:
    if (highest := highest_target(graded)) is None:
        return "There are too few answers to pick a threshold and then judge it."
    return (
        f"To be {percent:g}% right, every answer would have to go to a person. In the half that picks the threshold, "
        f"no ten or more of the most confident answers are over {figure(highest)} right."
    )


def _answer(pick: Deferral, percent: float, style: str) -> str:
    if pick.accuracy.value is None:
        return f"The threshold for {percent:g}% right is so high that no held-out answer reaches it."
    verdicts = {1: "which meets the target", -1: "which falls short"}
    verdict = verdicts.get(side(pick.accuracy, percent / 100), "so the target is neither shown nor ruled out")
    action = f"send {figure(pick.deferred.value)} of answers to a person: those under {figure(pick.threshold, style)}"
    return (
        f"The best guess for {percent:g}% right is to {action if pick.deferred.value else 'keep every answer'}. "
        f"On held-out questions, those kept were {Figure(pick.accuracy, 'percent')} right, {verdict}."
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
