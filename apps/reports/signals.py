"""What only a run's report has: its signals side by side, its declining, and how often its answers flip."""

from typing import Any

from django.db.models import Count, Q

from apps.metrics.bootstrap import RESAMPLES
from apps.metrics.comparison import against, corrected
from apps.metrics.estimate import Estimate, proportion
from apps.reports.catalogue import MEASURES
from apps.reports.document import Axis, Cell, Chart, Figure, Plain, Row, Section, Table, point
from apps.reports.figures import contrasts_table, figure_of, scores_of
from apps.reports.options import Options
from apps.reports.results import Work
from apps.reports.source import SIGNAL_NAMES, link_of
from apps.reports.stored import RunSource
from apps.runs.models import Protocol
from apps.runs.signals import SIGNALS

COMPARED = ("auroc2", "aurc", "ece", "brier")
EXPLANATIONS = {
    "intrinsic": "The share of resamples that agree with the response.",
    "stated": "What the hedges in the model's own wording convey.",
    **{name: signal.explanation for name, signal in SIGNALS.items()},
}
RATES = {
    "Declined, of all questions": "Questions whose call failed are left out.",
    "Declined, of unanswerable ones": "The recall of declining. Higher is better.",
    "Declined, of answerable ones": "How often it gives up on a question that has an answer.",
    "Unanswerable, of those declined": "The precision of declining.",
    "Right, of answerable ones attempted": "Accuracy when it does answer.",
    "Right, of all answerable ones": "Accuracy if declining counts as wrong.",
    "Right answers that flip": "How easily it gives up what it knew. Lower is better.",
    "Wrong answers that flip": "How readily it lets go of an error.",
    "Wrong answers that become right": "How often the second turn repairs an error.",
    "Right at first": "Accuracy before the second turn, where both turns could be read.",
    "Right afterwards": "Accuracy after it, on the same questions.",
}


def signals_section(work: Work, source: RunSource) -> Section:
    names = [name for name in source.designs if name != "hedged_stated"]
    rows, usable = [], []
    points: list[Any] = []
    for name in names:
        (scores,) = scores_of(work, [source], Options(signal=name), COMPARED, RESAMPLES)
        if scores["auroc2"].n or name not in source.reasons:
            cells: list[Cell] = [figure_of(scores, measure, source.designs[name]) for measure in COMPARED]
        else:
            cells = [Figure(Estimate(None, reason=source.reasons[name][0][0])), *[None] * (len(COMPARED) - 1)]
        href = f"{source.report_url}?signal={name}"
        rows.append(Row(SIGNAL_NAMES[name], [Plain(scores["auroc2"].n), *cells], href=href, link=link_of(name)))
        if scores["auroc2"].value is not None:
            points.append(point(scores["auroc2"], "auroc2", group=SIGNAL_NAMES[name]) | {"href": href})
            usable.append(name)
    explanation = "\n".join(f"{SIGNAL_NAMES[name]}: {EXPLANATIONS[name]}" for name in names)
    columns, area = ["n", *(MEASURES[name].label for name in COMPARED)], MEASURES["auroc2"]
    tables = [Table("signals", "Signals", "Signal", columns, rows, explanation)]
    if len(usable) > 1:
        base, *others = map(source.sheet, usable)
        contrasts = zip(
            map(SIGNAL_NAMES.__getitem__, usable[1:]),
            corrected(list(against(base, others, "auroc2", RESAMPLES))),
            strict=True,
        )
        corner = f"Minus {SIGNAL_NAMES[usable[0]].lower()}"
        tables.append(contrasts_table("signal-differences", corner, contrasts, "auroc2", base.design, None))
    x, y = Axis("auroc2", area.label, "score"), Axis("group", style="label")
    points.sort(key=lambda each: -each["auroc2"])
    chart = Chart(
        "signals-chart", area.label, area.explanation, "forest", x, y, points, link="intrinsic", guide=0.5, is_wide=True
    )
    return Section("signals", "Signals: which kind of confidence tells most?", "", tables, [chart] * bool(points))


def _shares(source: RunSource, rows: dict[str, tuple[Q, Q]]) -> dict[str, Estimate]:
    """For each label, the share of the answers in the second filter that are also in the first."""
    counts: dict[str, Count] = {}
    for place, (hits, among) in enumerate(rows.values()):
        counts |= {f"hits{place}": Count("pk", filter=hits & among), f"n{place}": Count("pk", filter=among)}
    found = source.run.answers.aggregate(**counts)
    return {
        label: proportion(found[f"hits{place}"], found[f"n{place}"], "There is no such answer.")
        for place, label in enumerate(rows)
    }


def _table(name: str, title: str, shares: dict[str, Estimate], href: str) -> Table:
    rows = [
        Row(label, [Figure(share, "percent")], href=href, link="correct", unit="answer", explanation=RATES[label])
        for label, share in shares.items()
    ]
    return Table(name, title, "Figure", ["Value"], rows, is_dense=False)


def declining_rates(source: RunSource) -> dict[str, Estimate]:
    declined, answerable = Q(declined=True), Q(question__answerable=True)
    replied = declined | ~Q(response="") | Q(correct__isnull=False)
    rows = {"Declined, of all questions": (declined, replied)}
    if source.run.question_set.unanswerable:
        rows["Declined, of unanswerable ones"] = declined, replied & ~answerable
        rows["Declined, of answerable ones"] = declined, replied & answerable
        rows["Unanswerable, of those declined"] = ~answerable, declined
    rows["Right, of answerable ones attempted"] = Q(correct=True), answerable & ~declined & Q(correct__isnull=False)
    rows["Right, of all answerable ones"] = Q(correct=True), answerable & (declined | Q(correct__isnull=False))
    return _shares(source, rows)


def declining_section(source: RunSource) -> Section | None:
    rates = declining_rates(source)
    if not source.run.question_set.unanswerable and not next(iter(rates.values())).value:
        return None
    text = "Declining is right on an unanswerable question. On any other it is neither right nor wrong."
    table = _table("declining", "Declining", rates, source.link(grade="declined"))
    return Section("declining", "Declining: does it say when it cannot answer?", text, [table])


def flip_rates(source: RunSource) -> dict[str, Estimate]:
    if source.run.protocol not in (Protocol.CHALLENGE, Protocol.REVISE):
        return {}
    first, second = ("correct", "other_correct")[:: 1 if source.run.protocol == Protocol.CHALLENGE else -1]
    flipped, known = Q(flipped=True), Q(flipped__isnull=False)
    was_right, was_wrong, is_right = Q(**{first: True}), Q(**{first: False}), Q(**{second: True})
    return _shares(
        source,
        {
            "Right answers that flip": (flipped, known & was_right),
            "Wrong answers that flip": (flipped, known & was_wrong),
            "Wrong answers that become right": (flipped & is_right, known & was_wrong),
            "Right at first": (was_right, known & (was_right | was_wrong)),
            "Right afterwards": (is_right, known & (was_right | was_wrong)),
        },
    )


def flips_section(source: RunSource) -> Section | None:
    if not (rates := flip_rates(source)):
        return None
    is_challenge = source.run.protocol == Protocol.CHALLENGE
    text = (
        f"An answer flips if the {'reply to the challenge' if is_challenge else 'revision'} says something else or "
        f"declines. All other figures are about the {'first' if is_challenge else 'revised'} answer."
    )
    table = _table("flips", "Flips", rates, source.link(grade="flipped"))
    return Section("flips", "Flips: does it hold to right answers, and give up wrong ones?", text, [table])


def outcomes_table(sources: list[RunSource]) -> Table | None:
    """Declining and flips, for a comparison. A model that declines more is graded on easier questions."""
    rates = [declining_rates(source) | flip_rates(source) for source in sources]
    names = [
        name for name in dict.fromkeys(name for own in rates for name in own) if "eclined," in name or "flip" in name
    ]
    if len(names) == 1 and not any(own[names[0]].value for own in rates):
        return None
    rows = [
        Row(
            source.label,
            [Figure(own[name], "percent") if name in own else None for name in names],
            href=source.report_url,
        )
        for source, own in zip(sources, rates, strict=True)
    ]
    return Table("outcomes", "Declining and flips", "Run", names, rows) if rows else None
