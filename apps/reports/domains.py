"""Results by domain: within one source, and as a heat map of several."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.metrics import curves
from apps.metrics.comparison import MOST_DOMAINS, STEADY_FROM, Verdict, between, by_domain
from apps.metrics.estimate import Estimate
from apps.metrics.sheet import Sheet
from apps.progress import tracked
from apps.projects.formatting import counted
from apps.reports.catalogue import MEASURES, style_of
from apps.reports.document import Axis, Chart, Figure, Plain, Row, Section, Table, point
from apps.reports.figures import contrasts_table, margin_of
from apps.reports.options import Options, measure_of, resamples_for
from apps.reports.results import Work
from apps.reports.source import Source, link_of

THIN = f"Under {STEADY_FROM} right or {STEADY_FROM} wrong answers"
ALL = "All questions"


class _Cell(NamedTuple):
    estimate: Estimate
    is_thin: bool


def domain_section(work: Work, sources: Sequence[Source], options: Options, resamples: int) -> Section | None:
    (source,), name = sources, measure_of(sources, options)
    sheet, label = source.sheet(options.signal, options.padding), MEASURES[name].label
    if len(domains := list(by_domain(sheet, name, resamples))) < 2:
        return None
    style, margin = style_of(name, sheet.design), margin_of(options, name, sheet.design)
    beside = {d.name: d.estimate for d in by_domain(sheet, "accuracy", resamples)} if name != "accuracy" else {}
    rows = [
        Row(
            d.name,
            [
                Plain(d.estimate.n),
                Figure(d.estimate, style),
                *[Figure(beside[d.name], "percent") if d.name in beside else None] * bool(beside),
                Plain(THIN if d.is_thin else ""),
            ],
            href=source.link(domain=d.name),
        )
        for d in domains
    ]
    points = [point(d.estimate, name, domain=d.name) | {"href": source.link(domain=d.name)} for d in domains]
    pairs = sorted(between(domains, margin).items(), key=lambda pair: 2 if pair[1].p is None else pair[1].p)
    different = sum(contrast.verdict is Verdict.DIFFERENT for _, contrast in pairs)
    thin = sum(domain.is_thin for domain in domains)
    labelled = [(f"{first} minus {second}", contrast) for (first, second), contrast in pairs]
    return Section(
        "domains",
        "Domains: where does it hold?",
        f"Of {counted(len(pairs), 'pair')} of domains, {different:,} clearly differ{'s' * (different == 1)} in {label}."
        + f" Figures are unsteady in {thin} of the {len(domains)} domains, with {THIN.lower()}." * bool(thin)
        + f" Only the {MOST_DOMAINS} largest domains are shown." * (len(sheet.domains) > MOST_DOMAINS + 1),
        [
            Table(
                "domains",
                f"{label} by domain",
                "Domain",
                ["n", label, *["Accuracy"] * bool(beside), "Caution"],
                rows,
                is_folded=True,
            ),
            *[contrasts_table("domain-differences", "Pair", labelled, name, sheet.design, margin)] * bool(pairs),
        ],
        [
            Chart(
                "by-domain",
                f"{label} by domain",
                MEASURES[name].explanation,
                "forest",
                Axis(name, label, style),
                Axis("domain", style="label"),
                points,
                link=link_of(source.signal(options.signal)),
                guide=MEASURES[name].chance,
                is_wide=True,
            )
        ],
        controls=("measure", "margin"),
    )


def heat_map_section(work: Work, sources: Sequence[Source], options: Options) -> Section:
    name, resamples = measure_of(sources, options), resamples_for(sources)
    cells = {
        source: {
            domain.name: _Cell(domain.estimate, domain.is_thin)
            for domain in by_domain(source.sheet(options.signal, options.padding), name, resamples)
        }
        for source in tracked(sources, "Scoring domains", "groups", len(sources))
    }
    label, title = MEASURES[name].label, "By domain"
    if not (domains := sorted({domain for own in cells.values() for domain in own})):
        return Section("domains", title, notice="No question has a domain. Give the file a column named “domain”.")
    style = style_of(name, sources[0].designs[sources[0].signal(options.signal)])
    points = [
        point(cell.estimate, name, group=source.label, domain=domain)
        | {"few_answers": cell.is_thin, "href": source.link(domain=domain)}
        for source, own in cells.items()
        for domain, cell in own.items()
    ]
    rows = [
        Row(
            s.label,
            [Figure(own[d].estimate, style) if d in own else None for d in domains],
            href=f"{s.report_url}#domains",
        )
        for s, own in cells.items()
    ]
    explanation = f"{MEASURES[name].explanation} A value in brackets is unsteady, with {THIN.lower()}."
    axes = Axis("domain", style="label"), Axis("group", style="label")
    return Section(
        "domains",
        title,
        f"{sum(1 for each in points if each['few_answers']):,} of the {len(points):,} cells rest on few answers. "
        "To test whether domains differ, open a group's own report from the table under the map.",
        [Table("domains", f"{label} by domain", "Group", domains, rows, is_folded=True)],
        [
            Chart(
                "heat-map",
                f"{label} by domain",
                explanation,
                "heat",
                *axes,
                points,
                Axis(name, label, style),
                guide=MEASURES[name].chance,
                is_wide=True,
            )
        ],
    )


def knowledge_section(source: Source, sheet: Sheet) -> Section | None:
    if not (shares := curves.knowledge_map(sheet)):
        return None
    shown = {domain: states for domain, states in shares.items() if not domain or len(shares) > 2}
    points = [
        point(share, "share", domain=domain or ALL, series=state) | {"href": source.link(domain=domain, state=state)}
        for domain, states in shown.items()
        for state, share in states.items()
    ]
    rows = [
        Row(
            domain or ALL,
            [
                Plain(states["mastered"].n),
                *(Figure(share, "percent", source.link(domain=domain, state=state)) for state, share in states.items()),
            ],
        )
        for domain, states in shown.items()
    ]
    explanation = (
        f"Mastered questions have at least {curves.MASTERED:.0%} of their resamples right, missing ones at most "
        f"{curves.MISSING:.0%}, and confused ones lie between. Where there are options, guessing looks confused."
    )
    x, y = Axis("share", "Share of questions", is_whole=True), Axis("domain", style="label")
    return Section(
        "knowledge",
        "Knowledge: what does it know?",
        tables=[
            Table(
                "knowledge", "Knowledge map", "Domain", ["n", *map(str.capitalize, curves.STATES)], rows, is_folded=True
            )
        ],
        charts=[Chart("knowledge-map", "Knowledge map", explanation, "stack", x, y, points, is_wide=True)],
    )
