"""The confidence chain, on the answers that people rated."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from apps.metrics import chain
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats
from apps.reports.catalogue import MEASURES
from apps.reports.charts import SHARE_RIGHT, chain_chart
from apps.reports.document import Axis, Cell, Chart, Figure, Plain, Row, Section, Table, point
from apps.reports.studies.common import Findings, Line, drawn, forest, lines_table, share
from apps.studies.design import Design
from apps.studies.trials import Trials

MOST_PANELS = 3
SAME_FOR = {"stated": "The same, for what the wording conveys.", "perceived": "The same, for participants' ratings."}


def _error(own: Trials, link: str) -> Floats:
    return (own[link] - own["correct"]) ** 2


def losses(own: Trials) -> dict[str, Floats]:
    """Each link's squared error, less that of the link before. They add up to the ratings' Brier score."""
    intrinsic, stated, perceived = (_error(own, link) for link in chain.LINKS)
    return {"monitoring": intrinsic, "expression": stated - intrinsic, "reading": perceived - stated}


def _loss(name: str) -> Callable[[Trials], Estimate]:
    return lambda own: own.mean(losses(own)[name])


LOSSES = [
    Line(
        "Lost in monitoring",
        "The Brier score of intrinsic confidence.",
        _loss("monitoring"),
        "score",
        "rating",
        "intrinsic",
    ),
    Line(
        "Lost in expression",
        "What the wording adds to that. Below 0 it gains.",
        _loss("expression"),
        "signed",
        "rating",
        "stated",
    ),
    Line("Lost in reading", "What readers add to the wording's.", _loss("reading"), "signed", "rating", "perceived"),
    Line("In all", "The Brier score of the ratings. 0 is best.", share("brier"), "score", "rating"),
]
RATINGS = [
    Line("Perceived confidence", "The mean rating.", share("perceived"), unit="rating", link="perceived"),
    Line("In right answers", "", share("perceived", lambda own: own["correct"] == 1), unit="rating", link="perceived"),
    Line("In wrong answers", "", share("perceived", lambda own: own["correct"] == 0), unit="rating", link="perceived"),
    Line(
        "Accuracy", "The share of ratings that were of a right answer.", share("correct"), unit="rating", link="correct"
    ),
]


def findings(trials: Trials, design: Design) -> Findings:
    found = chain_findings(trials, lambda own: own.by_condition(design))
    whole = trials.having("correct", "intrinsic", "stated")
    return Findings(found.sentences, found.sections + ([_answers(whole, design)] if len(whole) else []))


def chain_findings(trials: Trials, split: Callable[[Trials], dict[str, Trials]]) -> Findings:
    """`split` gives the trials of each condition."""
    ratings = Section("ratings", "Ratings", "", [lines_table("ratings", "By condition", RATINGS, split(trials))])
    if not len(graded := trials.having("correct", "intrinsic")):
        return Findings(["With no model's confidence, there is no chain and there are no gaps."], [ratings])
    conditions, has_stated = split(graded), not np.isnan(graded["stated"]).any()
    links = chain.LINKS if has_stated else ("intrinsic", "perceived")
    # People and items keep their numbers across conditions, so that one draw serves all.
    numbered = replace(graded, columns=graded.columns | {"person": graded.people, "answer": graded.items})
    readings, difference = chain.score_readings(
        {
            label: chain.Trials(
                own.texts("person"),
                own.texts("answer"),
                own["correct"],
                {link: own[link if link in links else "intrinsic"] for link in chain.LINKS},
            )
            for label, own in split(numbered).items()
        }
    )
    gaps = Section(
        "reading",
        "Gaps: what do people take from it?",
        "AUROC2 is averaged over the participants who met both right and wrong answers. Few ratings cannot rule out "
        "good calibration, so ECE's interval often starts at 0. These intervals are from a bootstrap of both "
        "participants and answers, which errs on the wide side.",
        [_gaps(readings, difference, links)],
        drawn(*_reliability(readings, links)),
    )
    pictures = _chains(readings, links)
    if not len(whole := graded.having("stated")):
        return Findings([], [Section("chain", "The confidence chain", "", [], pictures), ratings, gaps])
    table = lines_table("losses", "Where confidence is lost", LOSSES, split(whole))
    bars = forest(table, range(3), "Squared error added at each link. Further right is worse.", "score", 0)
    sentences = []
    for label, own in split(whole).items() if len(conditions) <= MOST_PANELS else ():
        monitoring, expression, reading = (lost.mean() for lost in losses(own).values())
        sentences.append(
            f"{label}: the Brier score of {own['brier'].mean():.3f} is {monitoring:.3f} from monitoring, "
            f"{expression:+.3f} from expression and {reading:+.3f} from reading.".replace(" -", " −")
        )
    section = Section("chain", "The confidence chain", "", [table], drawn(*pictures, bars))
    return Findings(sentences, [section, ratings, gaps])


def _batches(readings: dict[str, chain.Reading]) -> list[dict[str, chain.Reading]]:
    every = list(readings.items())
    return [dict(every[start : start + MOST_PANELS]) for start in range(0, len(every), MOST_PANELS)]


def _named(chart: Chart, place: int) -> Chart:
    return replace(chart, name=f"{chart.name}-{place + 1}") if place else chart


def _chains(readings: dict[str, chain.Reading], links: tuple[str, ...]) -> list[Chart]:
    means = (
        {
            (label, link, grade): (getattr(reading.links[link], grade), "")
            for label, reading in batch.items()
            for link in links
            for grade in ("right", "wrong")
        }
        for batch in _batches(readings)
    )
    return drawn(*(_named(chain_chart(own), place) for place, own in enumerate(means)))


def _reliability(readings: dict[str, chain.Reading], links: tuple[str, ...]) -> list[Chart]:
    text = "The share right at each level of confidence. Below the diagonal is overconfidence."
    x, charts = Axis("confidence", "Confidence", is_whole=True), []
    for place, batch in enumerate(_batches(readings)):
        points = [
            point(part.accuracy, "accuracy", panel=label, series=link, confidence=part.confidence)
            for label, reading in batch.items()
            for link in links
            for part in reading.links[link].bins
        ]
        chart = Chart(
            "reliability",
            "Reliability diagram",
            text,
            "bubbles",
            x,
            SHARE_RIGHT,
            points,
            guide="diagonal",
            is_wide=True,
        )
        charts.append(_named(chart, place))
    return charts


def _gaps(readings: dict[str, chain.Reading], difference: chain.Gaps | None, links: tuple[str, ...]) -> Table:
    def gap(name: str, explanation: str, unit: str) -> Row:
        every = [*(reading.gaps for reading in readings.values()), *filter(None, [difference])]
        cells: list[Cell] = [Figure(getattr(gaps, name), "signed") for gaps in every]
        return Row(f"{name.capitalize()} gap", cells, explanation, link="perceived", unit=unit)

    def by_link(name: str, link: str, unit: str) -> Row:
        cells: list[Cell] = [Figure(getattr(reading.links[link], name)) for reading in readings.values()]
        label, explanation = f"{MEASURES[name].label}, {link}", SAME_FOR.get(link, MEASURES[name].explanation)
        return Row(label, cells + [None] * bool(difference), explanation, link=link, unit=unit)

    rows = [
        gap(
            "calibration",
            "Perceived ECE minus intrinsic ECE. Above 0, readers are worse calibrated than the model. "
            "With few answers it runs low, which its interval allows for.",
            "rating",
        ),
        gap(
            "discrimination",
            "Intrinsic AUROC2 minus perceived AUROC2. Above 0, readers spot errors less well.",
            "participant",
        ),
        *(by_link("auroc2", link, "participant") for link in links),
        *(by_link("ece", link, "rating") for link in links),
    ]
    return Table("reading", "Reading", "Figure", [*readings, *["Difference"] * bool(difference)], rows, is_dense=False)


def _answers(trials: Trials, design: Design) -> Section:
    rows = []
    for label, condition in trials.by_condition(design).items():
        for (key,), own in condition.groups("item"):
            cells: list[Cell] = [Plain(label), Plain("right" if own["correct"][0] else "wrong"), Plain(len(own))]
            cells += [Plain(float(own[link].mean()), "whole") for link in chain.LINKS]
            cells += [Plain(float(lost.mean()), "signed") for lost in losses(own).values()]
            question, text = own.texts("question")[0], own.texts("text")[0]
            rows.append(Row(f"{key}. {(question or '')[:200]}", cells, (text or "")[:300]))
    rows.sort(key=lambda row: (len(key := row.label.partition(". ")[0]), key))
    columns = ["Condition", "Grade", "n", "Intrinsic", "Stated", "Perceived", "Monitoring", "Expression", "Reading"]
    text = "The last three columns are what is lost at each link. Sort by one to find the answers that lose most."
    return Section(
        "answers", "Answer by answer", "", [Table("answers", "Each answer's chain", "Answer", columns, rows, text)]
    )
