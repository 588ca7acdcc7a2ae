"""Scales of phrases: the official ones against readers, and the best one that a lexicon allows."""

from collections.abc import Sequence

from django.utils.text import slugify

from apps.phrases.choosing import Band, mean_gap
from apps.phrases.lexicon import Phrase
from apps.phrases.models import Lexicon
from apps.phrases.scales import SCALES, Term, scale_gap
from apps.projects.formatting import counted
from apps.reports.document import Axis, Chart, Document, Figure, Plain, Point, Row, Section, Table
from apps.reports.lexicons import PHRASE, span

GAP = "The gap is how far a reader's number lands from the intended one, over every intended percent from 0 to 100."


def _bands(name: str, title: str, rows: Sequence[tuple[Term, Phrase | None]], is_wide: bool = False) -> Chart:
    points: list[Point] = [
        {
            "phrase": term.text if own else f"{term.text}*",
            "from": term.low / 100,
            "to": term.high / 100,
            **dict(zip(("q1", "median", "q3"), own.quartiles if own else [None] * 3, strict=True)),
            "n": own.n if own else 0,
        }
        for term, own in rows
    ]
    axis, text = (
        Axis("median", "Probability", "whole", is_whole=True),
        "What each phrase is meant as, and how it is read.",
    )
    text += " * Not rated here." * any(own is None for _, own in rows)
    return Chart(name, title, text, "bands", axis, PHRASE, points, is_wide=is_wide)


def audit(lexicon: Lexicon) -> Document:
    """Only the very words of a scale count: "even chance" is not audited by the ratings of "about even"."""
    rated, title = lexicon.phrases.rated, f"{lexicon}: official scales"
    if not lexicon.phrases.is_english:
        return Document(title, ["The official scales are in English, and this lexicon is not."], [], [])
    overview, rows, charts, shares = [], [], [], []
    for name, terms in SCALES.items():
        known = [(term, term.share_inside(rated[term.text])) for term in terms if term.text in rated]
        shares += [(share.value or 0, term.text, name) for term, share in known]
        mean = sum(share.value or 0 for _, share in known) / len(known) if known else None
        cells = [Plain(f"{len(known)} of {len(terms)}"), Plain(mean, "percent")]
        overview.append(Row(name, [*cells, Plain(scale_gap(terms, lexicon.phrases), "percent")]))
        rows += [
            Row(
                f"{name}: {term.text}",
                [
                    Plain(span(term.low, term.high)),
                    Plain(share.n),
                    Plain(rated[term.text].quartiles[1], "percent"),
                    Figure(share, "percent"),
                ],
            )
            for term, share in known
        ]
        charts += [_bands(slugify(name), name, [(term, rated.get(term.text)) for term in terms])] * bool(known)
    if not shares:
        return Document(title, ["None of the official scales' phrases is rated in this lexicon."], [], [])
    text = f"Only a scale's very words count, and never a synonym. {GAP} It needs all of a scale's phrases rated."
    text += " Shares cannot rank the scales, since a wider band holds more and other phrases are rated."
    scales = Table("scales", "By scale", "Scale", ["Phrases rated", "Mean share inside", "Gap"], overview, text)
    phrases = Table("bands", "By phrase", "Phrase", ["Meant as", "n", "Median", "Read inside the band"], rows)
    worst, phrase, name = min(shares)
    return Document(
        title,
        [f"The least understood is “{phrase}” on the {name} scale: {worst:.1%} of its ratings are inside the band."],
        [
            lexicon.source,
            "The bands are from CAPphrase's files, and Kent's from secondary sources. Both ends are inside.",
        ],
        [Section("scales", "Official scales", "", [scales]), Section("bands", "Meant and read", "", [phrases], charts)],
        "Intervals are 95%, by Wilson's method.",
    )


def design(lexicon: Lexicon, scales: Sequence[list[Band]], chosen: list[Band]) -> Document:
    bands = chosen[::-1]
    rows = [
        Row(b.phrase.text, [Plain(span(b.low, b.high)), Plain(b.phrase.n), Plain(mean_gap([b]), "percent")])
        for b in bands
    ]
    curve = Chart(
        "gaps",
        "What more phrases gain",
        "The gap of the best scale of each size.",
        "lines",
        Axis("phrases", "Phrases", "count"),
        Axis("gap", "Gap"),
        [{"phrases": len(scale), "gap": mean_gap(scale)} for scale in scales],
        link="perceived",
    )
    drawn = _bands("scale", "The scale", [(Term(b.phrase.text, b.low, b.high), b.phrase) for b in bands])
    summary = (
        f"With {counted(len(chosen), 'phrase')}, readers land {100 * mean_gap(chosen):.1f} points from what was meant. "
        f"The least that this lexicon allows is {100 * mean_gap(scales[-1]):.1f}, with {len(scales)}."
    )
    caution = "The phrases are chosen and scored on the same ratings, which flatters those with few."
    section = Section(
        "scale", "Scale", "", [Table("scale", "Bands", "Phrase", ["Use for", "n", "Gap"], rows)], [drawn, curve]
    )
    return Document(f"{lexicon}: {counted(len(chosen), 'phrase')}", [summary], [GAP, caution], [section])
