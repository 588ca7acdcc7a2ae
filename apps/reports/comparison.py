"""The comparison of any runs and groups of imported trials."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from apps.metrics.comparison import Contrast, against, corrected
from apps.metrics.measures import GRADED
from apps.metrics.sheet import Sheet
from apps.metrics.task import Task
from apps.progress import tracked
from apps.projects.formatting import counted
from apps.reports.catalogue import MEASURES, style_of
from apps.reports.charts import curve_charts, reliability_chart
from apps.reports.cohorts import cohort_section
from apps.reports.document import Axis, Chart, Document, Section, point
from apps.reports.domains import heat_map_section
from apps.reports.figures import Scores, contrasts_table, margin_of, rows_used, scores_of, sources_table
from apps.reports.options import MANY_SOURCES, Options, comparable, measure_of, method_line, resamples_for
from apps.reports.results import Work
from apps.reports.signals import outcomes_table
from apps.reports.source import SIGNAL_NAMES, Source, link_of
from apps.reports.stored import GroupSource, RunSource
from apps.reports.summary import loss_sentences, range_sentence, verdicts_sentence
from apps.reports.temperature import temperature_section
from apps.trials.models import TrialSet

EVERY_VIEW = "all"
MOST_CURVES = 7


def headline(sources: Sequence[Source], signal: str) -> list[str]:
    """The measures that the task calls for."""
    if all(source.task is Task.TWO_CHOICE for source in sources):
        names = ["accuracy", "d_prime", "c", "meta_d", "m_ratio", "auroc2"]
    else:
        names = ["accuracy", "auroc2", "meta_i2r", "aurc", "ece", "brier"]
    available = comparable(sources, signal)
    return [name for name in (*names, "cmfg_star", "best_constant") if name in available]


def build_comparison(work: Work, sources: Sequence[Source], options: Options) -> Document:
    measure, resamples = measure_of(sources, options), resamples_for(sources)
    scores = scores_of(work, sources, options, names := headline(sources, options.signal), resamples)
    if measure not in names:
        more = scores_of(work, sources, options, [measure], resamples)
        scores = [own | extra for own, extra in zip(scores, more, strict=True)]
    sentences = [range_sentence(sources, scores, measure, options.signal)]
    if "accuracy" in names and measure != "accuracy":
        sentences.append(range_sentence(sources, scores, "accuracy", options.signal))
    sentences += loss_sentences(sources, scores)
    measured = [source for source, own in zip(sources, scores, strict=True) if own[measure].value is not None]
    sections, baseline = [], _baseline(sources, options, (measured or sources)[0])
    if options.view in ("", EVERY_VIEW):
        table = sources_table(sources, options.signal, scores, [*scores[0]])
        tables = [table, *filter(None, [outcomes_table([s for s in sources if isinstance(s, RunSource)])])]
        sections.append(Section("figures", "Figures", tables=tables, charts=_charts(sources, options, scores)))
        if cohorts := cohort_section(work, sources, options):
            sentences.insert(0, cohorts.notice)
            sections.append(replace(cohorts, notice=""))
        differences = _differences(sources, options, baseline)
        sentences += filter(None, [differences.notice])
        sections.append(replace(differences, notice=""))
    if options.view in ("domains", EVERY_VIEW):
        by_domain = Options(options.signal, measure, padding=options.padding)
        sections.append(work.remembered(heat_map_section, sources, by_domain))
    if options.view in ("temperature", EVERY_VIEW):
        sections.append(temperature_section(sources, options, scores))
    if options.view == EVERY_VIEW:
        sections = [section for section in sections if section.tables]
    notes = [*_notes(sources, options, scores), *(file.notes if (file := _one_file(sources)) else ())]
    title = comparison_title(sources) + (f", {SIGNAL_NAMES[options.signal].lower()}" if options.signal else "")
    chosen = {"measure": measure, "baseline": baseline.key if baseline else "none"}
    return Document(title, sentences, notes, sections, method_line(resamples), chosen)


def _one_file(sources: Sequence[Source]) -> TrialSet | None:
    files = {source.group.trial_set if isinstance(source, GroupSource) else None for source in sources}
    return files.pop() if len(files) == 1 else None


def comparison_title(sources: Sequence[Source]) -> str:
    if file := _one_file(sources):
        return f"{file}: {counted(len(sources), 'group')}"
    runs = sum(not isinstance(source, GroupSource) for source in sources)
    parts = [counted(n, noun) for n, noun in ((runs, "run"), (len(sources) - runs, "imported group")) if n]
    return f"Comparison of {' and '.join(parts)}"


def _baseline(sources: Sequence[Source], options: Options, default: Source) -> Source | None:
    """Participants are not set against one of them unless that is asked for."""
    is_crowd = len(sources) > MANY_SOURCES or (len(sources) > 2 and all(source.cohort for source in sources))
    key = options.baseline or ("" if is_crowd else default.key)
    return next((source for source in sources if source.key == key), None)


def _notes(sources: Sequence[Source], options: Options, scores: Sequence[Scores]) -> list[str]:
    rows, used = sum(source.size for source in sources), sum(map(rows_used, scores))
    signals = dict.fromkeys(SIGNAL_NAMES[source.signal(options.signal)].lower() for source in sources)
    notes = [f"The figures use {used:,} of {counted(rows, 'row')}."]
    if len(signals) > 1:
        notes.append(f"The kind of confidence differs between them: {' and '.join(signals)}.")
    if len({source.task for source in sources}) > 1:
        notes.append("Their tasks differ, and with them how hard it is to be right.")
    return notes


def _charts(sources: Sequence[Source], options: Options, scores: Sequence[Scores]) -> list[Chart]:
    name, first = measure_of(sources, options), sources[0].signal(options.signal)
    measure, link = MEASURES[name], link_of(first)
    axis = Axis(name, measure.label, style_of(name, sources[0].designs[first]))
    known = [(source, own) for source, own in zip(sources, scores, strict=True) if own[name].value is not None]
    points = [point(own[name], name, group=source.label) | {"href": source.answers_url} for source, own in known]
    points.sort(key=itemgetter(name), reverse=True)
    groups, is_crowd = Axis("group", style="label"), len(sources) > MOST_CURVES
    charts = [
        Chart("ranking", measure.label, measure.explanation, "forest", axis, groups, points, None, link, measure.chance)
    ]
    if name != "accuracy" and "accuracy" in scores[0]:
        points = [
            point(own[name], name, **{"group" if is_crowd else "series": source.label}, accuracy=own["accuracy"].value)
            | {"href": source.answers_url}
            for source, own in known
        ]
        title, explanation = f"{measure.label} against accuracy", "Most measures move with how hard the task is."
        accuracy = Axis("accuracy", "Accuracy")
        charts.append(
            Chart("by-accuracy", title, explanation, "dots", accuracy, axis, points, None, link, measure.chance)
        )
    charts = [replace(chart, is_wide=is_crowd or chart.kind == "forest") for chart in charts]
    if not is_crowd and (graded := {s: rows for s in sources if len(rows := s.sheet(options.signal).having(*GRADED))}):
        charts += curve_charts(graded, options.signal)
        if all(sheet.design.is_probability for sheet in graded.values()):
            charts.append(reliability_chart(graded, options.signal))
    return [chart for chart in charts if chart.points]


def _differences(sources: Sequence[Source], options: Options, baseline: Source | None) -> Section:
    numberings = {source.designs[source.signal("")].numbering for source in sources} - {""}
    controls, title = ("baseline", "margin", *["same_ids"] * (len(numberings) > 1)), "Differences"
    if not baseline:
        return Section("differences", title, "Choose one to compare all the others with.", controls=controls)
    name, others = measure_of(sources, options), [source for source in sources if source is not baseline]
    design = baseline.designs[baseline.signal(options.signal)]
    margin = margin_of(options, name, design)

    def sheet_of(source: Source) -> Sheet:
        sheet = source.sheet(options.signal, options.padding)
        return replace(sheet, design=replace(sheet.design, numbering="")) if options.same_ids else sheet

    base, sheets = sheet_of(baseline), map(sheet_of, tracked(others, "Comparing", "groups", len(others)))
    contrasts: list[Contrast] = corrected(list(against(base, sheets, name, resamples_for(sources), margin)))
    labelled = [(source.label, contrast) for source, contrast in zip(others, contrasts, strict=True)]
    points = [point(contrast.difference, "difference", group=label) for label, contrast in labelled]
    points = [each | {"href": other.answers_url} for each, other in zip(points, others, strict=True)]
    chart = Chart(
        "differences-chart",
        f"{MEASURES[name].label} minus that of {baseline.label}",
        "Judge a difference by its own interval, not by whether two intervals overlap.",
        "forest",
        Axis("difference", "Difference", style_of(name, design, is_difference=True)),
        Axis("group", style="label"),
        sorted((each for each in points if each["difference"] is not None), key=lambda each: -each["difference"]),
        link=link_of(baseline.signal(options.signal)),
        guide=0,
        band=margin,
        is_wide=True,
    )
    return Section(
        "differences",
        title,
        "A paired difference uses only the questions that both have, so it need not equal that of the figures above. "
        "Pairing needs the same question texts and options, or ids from one file.",
        [contrasts_table("differences", f"Minus {baseline.label}", labelled, name, design, margin)],
        [chart] * bool(chart.points),
        controls,
        verdicts_sentence(labelled, name, baseline.label),
    )
