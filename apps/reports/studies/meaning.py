"""What phrases were taken to mean."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from apps.phrases.ratings import Rating, tally
from apps.reports.document import Axis, Cell, Chart, Figure, Plain, Point, Row, Section, Table
from apps.reports.lexicons import PHRASE, mean_of_phrase, most_rated, ridge
from apps.reports.studies.common import Findings, drawn
from apps.reports.studies.pairs import reversals, strengths, strengths_section
from apps.studies.catalog.meaning import FITS, TENTHS
from apps.studies.design import Design
from apps.studies.trials import Trials

GIVES_RATINGS = ("number", "range", "curve")


def ratings_of(trials: Trials, design: Design) -> Iterator[Rating]:
    """Each condition is an audience. A membership curve counts as its peak."""
    conditions = trials.having("probability").by_condition(design)
    for label, own in conditions.items():
        for phrase, value, person in zip(
            own.texts("phrase"), own["probability"].tolist(), own.texts("participant"), strict=True
        ):
            yield Rating(phrase, value, str(person), label * (len(conditions) > 1))


def findings(trials: Trials, design: Design) -> Findings:
    task = design.settings["task"]
    if task == "pair":
        changed = reversals(trials, "higher")
        sentences = [f"On the repeated pair, {Figure(changed, 'percent')} reversed themselves."] * bool(changed.n)
        ranked = {label: strengths(own, "higher") for label, own in trials.by_condition(design).items()}
        return Findings(sentences, [strengths_section(ranked, "Phrase")])
    if task == "choose":
        return Findings(
            [], [_choices(label, own, at) for at, (label, own) in enumerate(trials.by_condition(design).items())]
        )
    groups = tally(ratings_of(trials, design), "").by_audience
    everyone = sorted(groups.pop(""), key=lambda phrase: -phrase.mean)
    by_label = {label: {p.key: p for p in own if p.n} for label, own in (groups or {"": everyone}).items()}
    by_phrase = {
        (label * bool(groups), text.casefold()): rows
        for label, own in trials.by_condition(design).items()
        for (text,), rows in own.groups("phrase")
    }
    extras = {"range": {"low": "Lowest", "high": "Highest", "width": "Width"}, "curve": {"width": "Width"}}.get(
        task, {}
    )
    rows = []
    for overall in everyone:
        for label, phrase in ((label, own[overall.key]) for label, own in by_label.items() if overall.key in own):
            cells: list[Cell] = [Plain(phrase.n), Figure(mean_of_phrase(phrase), "percent")]
            cells += [Plain(value, "percent") for value in (phrase.sd, *phrase.quartiles)]
            own = by_phrase.get((label, phrase.text.casefold()))
            cells += [(own and Figure(own.mean(own[name], is_share=True), "percent")) or None for name in extras]
            rows.append(Row(phrase.text + f" ({label.lower()})" * bool(label), cells))
    if not rows:
        return Findings([], [])
    columns = ["n", "Mean", "SD", "Q1", "Median", "Q3", *extras.values()]
    text = "A person's curve counts as its peak. Its width spans the tenths that fit at least half as well." * (
        task == "curve"
    )
    shown, more = most_rated(everyone)
    charts = [
        ridge([(p.text, own[p.key], label) for p in shown for label, own in by_label.items() if p.key in own], more)
    ]
    charts += [_curves(trials, [phrase.text for phrase in shown], charts[0])] * (task == "curve")
    return Findings(
        [], [Section("phrases", "Phrases", text, [Table("phrases", "By phrase", "Phrase", columns, rows)], charts)]
    )


def _curves(trials: Trials, order: list[str], like: Chart) -> Chart:
    points: list[Point] = []
    by_phrase = {text: own for (text,), own in trials.having("probability").groups("phrase")}
    for text in order:
        fits = np.array([by_phrase[text][name] for name in FITS])
        for percent, mean in zip(TENTHS, (fits / fits.max(0)).mean(1).tolist(), strict=True):
            points.append({"phrase": text, "probability": percent / 100, "fit": mean, "n": fits.shape[1]})
    text = "Each person's curve is scaled to a peak of 1, and then they are averaged."
    return replace(
        like, name="curves", title="Membership curves", explanation=text, points=points, value=Axis("fit", "Fit")
    )


def _choices(label: str, trials: Trials, place: int) -> Section:
    tenths, phrases = (np.floor(trials["probability"] * 10 + 0.5) * 10).astype(int), trials.texts("phrase")
    picked, shown = Counter(zip(phrases, tenths.tolist(), strict=True)), Counter(tenths.tolist())
    by_phrase = sorted(trials.groups("phrase"), key=lambda group: -group[1]["probability"].mean())
    points: list[Point] = [
        {"phrase": text, "chance": f"{tenth}%", "share": picked[text, tenth] / n, "n": n}
        for (text,), _ in by_phrase
        for tenth, n in sorted(shown.items())
    ]
    x, text = (
        Axis("chance", style="label", keeps_order=True),
        "Of those shown about this chance, the share who picked the phrase.",
    )
    chart = Chart(
        f"choices-{place}",
        "From number to phrase",
        text,
        "heat",
        x,
        PHRASE,
        points,
        Axis("share", "Share", "whole"),
        is_wide=True,
    )
    rows = [
        Row(text, [Plain(len(own)), Figure(own.mean(own["probability"], True), "percent")])
        for (text,), own in by_phrase
    ]
    table = Table(f"picked-{place}", "What each phrase was picked for", "Phrase", ["n", "Mean chance"], rows)
    return Section(f"choices-{place}", "Choices" if label == "All" else label, "", [table], drawn(chart))
