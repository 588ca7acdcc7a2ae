"""What readers take a lexicon's phrases to mean, by itself and beside another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from apps.metrics.estimate import Estimate
from apps.metrics.means import student
from apps.metrics.weights import Floats
from apps.phrases.choosing import candidates, hedges
from apps.phrases.lexicon import PARENT_RATERS, Phrase
from apps.phrases.models import Lexicon
from apps.phrases.vocabulary import PLAIN
from apps.projects.formatting import counted
from apps.reports.document import Axis, Cell, Chart, Document, Figure, Plain, Point, Row, Section, Table, point

MOST_DRAWN = 40
PHRASE = Axis("phrase", style="label")
READ_AS = Axis("probability", "Read as", "whole", is_whole=True)
INTERVALS = "Intervals are 95%, by Student's t. Every rating counts, but their n is the number of raters."


def mean_of_phrase(phrase: Phrase) -> Estimate:
    found = student(phrase.mean, [(phrase.variance_of_mean, phrase.raters)], phrase.n)
    return (
        found
        if found.low is None or found.high is None
        else replace(found, low=max(found.low, 0), high=min(found.high, 1))
    )


def fives(phrase: Phrase) -> Floats:
    """Its shares at the nearest multiples of five, which is what most people answer in."""
    return np.bincount((np.arange(101) + 2) // 5, phrase.shares).astype(float)


def most_rated(phrases: Iterable[Phrase]) -> tuple[list[Phrase], str]:
    every = list(phrases)
    kept = set(sorted(every, key=lambda phrase: -phrase.n)[:MOST_DRAWN])
    return [p for p in every if p in kept], f" It shows the {MOST_DRAWN} with most ratings." * (len(every) > MOST_DRAWN)


def ridge(rows: Iterable[tuple[str, Phrase, str]], more: str) -> Chart:
    points: list[Point] = [
        {
            "phrase": label,
            **({"series": series} if series else {}),
            "probability": step / 20,
            "share": share,
            "n": own.n,
        }
        for label, own, series in rows
        for step, share in enumerate(fives(own).tolist())
    ]
    text = f"The share of ratings at each multiple of five. Each row is scaled to its own peak.{more}"
    share = Axis("share", "Share of ratings")
    return Chart(
        "ridge", "How each phrase is read", text, "ridge", READ_AS, PHRASE, points, share, "perceived", is_wide=True
    )


def _picked_for(lexicon: Lexicon) -> dict[Phrase, str]:
    spans: dict[Phrase, list[list[int]]] = {}
    for percent in range(101 * bool(hedges(lexicon.phrases))):
        own = spans.setdefault(candidates(percent / 100, lexicon.phrases)[0], [])
        if own and own[-1][1] == percent - 1:
            own[-1][1] = percent
        else:
            own.append([percent, percent])
    return {phrase: ", ".join(span(*ends) for ends in own) for phrase, own in spans.items()}


def span(low: int, high: int) -> str:
    return f"{low}%" if low == high else f"{low}–{high}%"


def phrases_table(lexicon: Lexicon) -> Table:
    rated, picked = lexicon.phrases.rated.values(), _picked_for(lexicon)
    is_shrunk = any(phrase.parent_weight >= 0.01 for phrase in rated)
    rows = []
    for phrase in rated:
        cells: list[Cell] = [Plain(phrase.n), Figure(mean_of_phrase(phrase), "percent"), Plain(phrase.sd, "percent")]
        cells += [Plain(value, "percent") for value in phrase.quartiles]
        cells += [Plain(phrase.reading, "percent")] * is_shrunk
        rows.append(Row(phrase.text, [*cells, Plain(picked.get(phrase, "–"))]))
    columns = ["n", "Mean", "SD", "Q1", "Median", "Q3", *["Shrunk mean"] * is_shrunk, "Picked for"]
    text = "The hedger picks the phrase whose readers land closest to what it has to convey, so seldom a vague one."
    text += " “Will happen” hedges nothing, and stands for a plain assertion." * (PLAIN in lexicon.phrases.rated)
    if is_shrunk:
        text += (
            f" It and the reader use the shrunk ratings, in which {lexicon.parent} counts as {PARENT_RATERS} raters."
        )
    return Table("phrases", "Phrases", "Phrase", columns, rows, text)


def _document(lexicon: Lexicon, summary: list[str], section: Section, method: str = "") -> Document:
    return Document(f"{lexicon}: {section.short_title.lower()}", summary, [lexicon.source], [section], method)


def distributions(lexicon: Lexicon) -> Document:
    rated = list(lexicon.phrases.rated.values())
    summary = [f"{counted(len(rated), 'phrase')} with {counted(lexicon.ratings, 'rating')}."]
    if len(spread := [phrase for phrase in rated if phrase.n > 4]) > 1:
        narrow, *_, wide = sorted(spread, key=lambda phrase: phrase.sd or 0)
        summary[0] += f" Readers agree most on “{narrow.text}”, and least on “{wide.text}”."
    drawn, more = most_rated(rated)
    chart = ridge(((phrase.text, phrase, "") for phrase in drawn), more)
    return _document(lexicon, summary, Section("ratings", "Ratings", "", [phrases_table(lexicon)], [chart]), INTERVALS)


def overlap_of(first: Phrase, second: Phrase) -> float:
    """The share of ratings that two phrases have in common, from 0 to 1."""
    return float(np.minimum(fives(first), fives(second)).sum())


def overlaps(lexicon: Lexicon) -> Document:
    drawn, more = most_rated(lexicon.phrases.rated.values())
    points: list[Point] = [
        {"phrase": a.text, "other": b.text, "overlap": None if a is b else overlap_of(a, b), "n": min(a.n, b.n)}
        for a in drawn
        for b in drawn
    ]
    text = "The share of ratings that two phrases have in common. At 100% they are read alike. Few ratings run low."
    other, value = Axis("other", style="label", keeps_order=True), Axis("overlap", "Overlap", "whole")
    chart = Chart("overlap", "Overlap between phrases", text + more, "heat", other, PHRASE, points, value, is_wide=True)
    pairs = sorted(combinations(drawn, 2), key=lambda pair: -overlap_of(*pair))
    rows = [
        Row(
            f"{a.text}; {b.text}",
            [Plain(min(a.n, b.n)), Plain(overlap_of(a, b), "percent"), Plain(a.mean - b.mean, "points")],
        )
        for a, b in pairs
    ]
    tables = [Table("pairs", "Pairs", "Phrases", ["n", "Overlap", "Difference of means"], rows, is_folded=True)]
    summary = [f"“{a.text}” and “{b.text}” overlap most, by {overlap_of(a, b):.0%}." for a, b in pairs[:1]]
    section = Section("overlap", "Overlap", "", tables, [chart]) if pairs else Section("overlap", "Overlap")
    return _document(lexicon, summary or ["It takes two rated phrases."], section)


def side_by_side(first: Lexicon, second: Lexicon) -> Document:
    ours, theirs = first.phrases.rated, second.phrases.rated
    shared = [(phrase, theirs[key]) for key, phrase in ours.items() if key in theirs]
    title, names = f"{first} and {second}", _short_names(first, second)
    if not shared:
        return Document(title, ["They have no rated phrase in common."], [], [])
    differences = [
        student(a.mean - b.mean, [(a.variance_of_mean, a.raters), (b.variance_of_mean, b.raters)], a.n + b.n)
        for a, b in shared
    ]
    rows = [
        Row(
            a.text,
            [
                *(cell for own in (a, b) for cell in (Plain(own.n), Figure(mean_of_phrase(own), "percent"))),
                Figure(difference, "points"),
                Plain(overlap_of(a, b), "percent"),
            ],
        )
        for (a, b), difference in zip(shared, differences, strict=True)
    ]
    columns = [*(label for name in names for label in (f"n, {name}", f"Mean, {name}")), "Difference", "Overlap"]
    drawn, more = most_rated(a for a, _ in shared)
    ridges = ridge(
        [(a.text, own, name) for a in drawn for own, name in zip((a, theirs[a.key]), names, strict=True)], more
    )
    forest = Chart(
        "differences",
        "Difference of means",
        f"{names[0]} minus {names[1]}. The intervals are not corrected for the number of phrases.",
        "forest",
        Axis("difference", "Difference", "points"),
        PHRASE,
        [point(each, "difference", phrase=a.text) for (a, _), each in zip(shared, differences, strict=True)],
        link="perceived",
        guide=0,
        is_wide=True,
    )
    (widest, _), most = max(zip(shared, differences, strict=True), key=lambda pair: abs(pair[1].value or 0))
    summary = [
        f"Of {counted(len(shared), 'phrase')} in common, “{widest.text}” differs most: {Figure(most, 'points')}."
    ]
    only = len(ours.keys() ^ theirs.keys())
    notes = [f"Phrases that only one of them has rated are left out: {only:,}."] * bool(only)
    notes.append("The ratings are not shrunk, and the intervals hold only if the two have different raters.")
    section = Section(
        "compared", "Side by side", "", [Table("means", "Means", "Phrase", columns, rows)], [ridges, forest]
    )
    return Document(title, summary, notes, [section], INTERVALS)


def _short_names(*lexicons: Lexicon) -> Sequence[str]:
    for names in ([each.audience or each.name for each in lexicons], [f"version {each.version}" for each in lexicons]):
        if len(set(names)) > 1:
            return names
    return [f"{each} ({each.pk})" for each in lexicons]
