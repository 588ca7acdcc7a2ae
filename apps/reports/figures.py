"""The measures of sources, remembered, and the tables that lay them out."""

from collections.abc import Iterable, Mapping, Sequence

from apps.metrics.comparison import Contrast
from apps.metrics.estimate import Estimate
from apps.metrics.measures import score
from apps.metrics.sheet import Design
from apps.progress import tracked
from apps.reports.catalogue import MEASURES, style_of
from apps.reports.document import Cell, Figure, Plain, Row, Table
from apps.reports.options import Options
from apps.reports.results import Work
from apps.reports.source import Source, link_of

Scores = dict[str, Estimate]


def _score_each(
    work: Work, sources: Sequence[Source], signal: str, padding: float | None, names: tuple[str, ...], resamples: int
) -> list[Scores]:
    return [
        score(source.sheet(signal, padding), names, resamples)
        for source in tracked(sources, "Scoring", "groups", len(sources))
    ]


def scores_of(
    work: Work, sources: Sequence[Source], options: Options, names: Iterable[str], resamples: int
) -> list[Scores]:
    return work.remembered(_score_each, sources, options.signal, options.padding, tuple(names), resamples)


def figure_of(scores: Scores, name: str, design: Design) -> Figure:
    return Figure(scores[name], style_of(name, design))


def figures_table(
    name: str, title: str, source: Source, signal: str, columns: Mapping[str, Scores], names: Iterable[str]
) -> Table:
    """A row for each measure."""
    rows = [
        Row(
            MEASURES[measure].label,
            [figure_of(scores, measure, source.designs[signal]) for scores in columns.values()],
            MEASURES[measure].explanation,
            link="correct" if measure in ("accuracy", "d_prime", "c") else link_of(signal),
            unit=source.noun,
        )
        for measure in names
    ]
    return Table(name, title, "Figure", list(columns), rows, is_dense=False)


def sources_table(sources: Sequence[Source], signal: str, scores: Sequence[Scores], names: Sequence[str]) -> Table:
    """A row for each source."""
    rows = []
    for source, own in zip(sources, scores, strict=True):
        design, n = source.designs[source.signal(signal)], rows_used(own)
        sizes = [Plain(n, href=source.answers_url), Plain(source.size - n)]
        rows.append(
            Row(source.label, [*sizes, *(figure_of(own, name, design) for name in names)], href=source.report_url)
        )
    explanation = "\n".join(f"{MEASURES[name].label}: {MEASURES[name].explanation}" for name in names)
    columns = ["n", "Left out", *(MEASURES[name].label for name in names)]
    return Table("figures", "All figures", "Group", columns, rows, explanation)


def rows_used(scores: Scores) -> int:
    return next((scores[name].n for name in ("auroc2", "cmfg_star") if name in scores and scores[name].n), 0)


def margin_of(options: Options, measure: str, design: Design) -> float | None:
    """A margin is typed as its measure is shown, so that of a percentage is in points."""
    is_percent = style_of(measure, design, is_difference=True) == "points"
    return options.margin / 100 if options.margin and is_percent else options.margin


def contrasts_table(
    name: str,
    corner: str,
    contrasts: Iterable[tuple[str, Contrast]],
    measure: str,
    design: Design,
    margin: float | None,
) -> Table:
    style, rows = style_of(measure, design, is_difference=True), []
    for label, contrast in contrasts:
        low, high = contrast.narrow or (None, None)
        tost = [Plain(low, style), Plain(high, style), Plain(contrast.p_tost, "p")] if margin else []
        cells: list[Cell] = [
            Plain(contrast.difference.n),
            Plain("yes" if contrast.shared else "no"),
            Figure(contrast.difference, style),
            Plain(contrast.p_holm, "p"),
            *tost,
            Plain("not tested" if contrast.difference.value is None else contrast.verdict.value),
        ]
        rows.append(Row(label, cells))
    tested = sum(row.cells[3] != Plain(None, "p") for row in rows)
    explanation = (
        f"Each interval stands alone; p is corrected by Holm's method for {tested:,} test{'s' * (tested != 1)}. "
    )
    if margin:
        size = f"{margin * 100:g} points" if style == "points" else f"{margin:g}"
        explanation += f"Equivalent means that the 90% interval lies within ±{size} (TOST)."
    else:
        explanation += "Inconclusive does not mean equal: give a margin to test for equivalence."
    if measure in ("ece", "ece_equal_mass"):
        explanation += " ECE's intervals are wide and gain little from pairing; Brier is the sharper test."
    columns = ["n", "Paired", "Difference", "p (Holm)", *["90% low", "90% high", "p (TOST)"] * bool(margin), "Verdict"]
    return Table(name, f"Differences in {MEASURES[measure].label}", corner, columns, rows, explanation)
