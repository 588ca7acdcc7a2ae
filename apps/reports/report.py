"""The report on one run, or on one group of imported trials."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from apps.metrics.binning import bin_of, fixed_bins
from apps.metrics.bootstrap import RESAMPLES
from apps.metrics.measures import GRADED
from apps.metrics.sheet import Sheet
from apps.metrics.task import Task
from apps.metrics.two_choice import count_table, padding_for
from apps.progress import tell
from apps.projects.formatting import counted
from apps.reports import catalogue, charts, summary
from apps.reports.decisions import recalibration_section, threshold_section
from apps.reports.document import Chart, Document, Figure, Section, Table
from apps.reports.domains import domain_section, knowledge_section
from apps.reports.figures import Scores, figures_table, scores_of
from apps.reports.options import Options, applies, measure_of, method_line
from apps.reports.results import Work
from apps.reports.signals import declining_rates, declining_section, flip_rates, flips_section, signals_section
from apps.reports.source import SIGNAL_NAMES, Source, in_sentence, link_of
from apps.reports.stored import GroupSource, RunSource

WHY_NO_M_RATIO = {
    Task.OPEN_ENDED: "M-ratio needs a choice between two alternatives. For open-ended answers it cannot see "
    "confidence getting worse, and the paper that proposed it (Cacioli 2026) withdrew it.",
    Task.MULTIPLE_CHOICE: "M-ratio needs a choice between two alternatives, and is not defined for three or more.",
}
OPTIMISTIC = (
    "The hedged wording's scores are optimistic: its words were chosen from these same resamples, "
    "by the lexicon that reads them back."
)


def build_report(work: Work, sources: Sequence[Source], options: Options) -> Document:
    (source,) = sources
    signal = source.signal(options.signal)
    sheet = source.sheet(signal, options.padding)
    graded = sheet.having(*GRADED)
    sentences: list[str] = []
    sections: list[Section | None] = []
    if source.is_graded:
        names = [name for name in catalogue.MEASURES if applies(source, signal, name)]
        names = [name for name in names if name not in catalogue.EXPRESSION | catalogue.WITHDRAWN]
        (scores,) = scores_of(work, sources, options, names, RESAMPLES)
        sentences += summary.monitoring_sentences(source, signal, scores)
        sentences += summary.loss_sentences(sources, [scores])
        if len(graded):
            efficiency = _efficiency(work, source, options, graded, scores)
            sections += [_monitoring(source, signal, graded, scores), _calibration(source, signal, graded, scores)]
            sections.insert(0 if source.task is Task.TWO_CHOICE else 1, efficiency)
    if source.has_faithfulness:
        wordings = {"stated": "Value"}
        if isinstance(source, RunSource):
            wordings = {"stated": "Original", "hedged_stated": "Hedged"}
        numbers = {
            name: SIGNAL_NAMES[name] for name in source.designs if name not in wordings and link_of(name) == "stated"
        }
        scored = {
            column: scores_of(work, sources, Options(signal=stated), catalogue.EXPRESSION, RESAMPLES)[0]
            for stated, column in (wordings | numbers).items()
        }
        sentences += summary.expression_sentence(next(iter(scored.values())), "Stated confidence")
        sections.append(_expression(work, source, wordings, scored))
    if isinstance(source, RunSource):
        if (declined := next(iter(declining_rates(source).values()))).value:
            sentences.append(f"It declines {Figure(declined, 'percent')} of the questions.")
        if flips := flip_rates(source):
            right, wrong, *_ = (Figure(rate, "percent") for rate in flips.values())
            sentences.append(f"Of right answers {right} flip, and of wrong ones {wrong}.")
        sections = [flips_section(source), *sections, work.remembered(_signals, sources), declining_section(source)]
    tell("Comparing domains")
    by_domain = Options(signal, options.measure, margin=options.margin, padding=options.padding)
    sections += [knowledge_section(source, sheet), work.remembered(domain_section, sources, by_domain, RESAMPLES)]
    if len(graded):
        tell("Recalibrating")
        sections += [threshold_section(source, signal, graded, options.target)]
        sections += [work.remembered(_recalibration, sources, signal)]
    notes = [*source.gaps(), *(source.group.trial_set.notes if isinstance(source, GroupSource) else ())]
    if sheet.repeats > 1:
        notes.append(f"The rows are about {counted(len(sheet.items), 'question')}, which are resampled whole.")
    elif not len(sheet.items) and sheet.rows["item"].any():
        notes.append("The rows repeat only a few questions, so the intervals hold for those and not for others.")
    chosen = {"signal": signal, "measure": measure_of(sources, options), "target": f"{options.target:g}"}
    title = RunSource(source.run, names_questions=True).label if isinstance(source, RunSource) else source.label
    title += f", {in_sentence(signal)}" * (source.is_graded and len(source.designs) > 1)
    return Document(title, sentences, notes, list(filter(None, sections)), method_line(RESAMPLES), chosen)


def _table(name: str, title: str, source: Source, signal: str, scores: Scores, names: Sequence[str]) -> Table:
    return figures_table(name, title, source, signal, {"Value": scores}, [n for n in names if n in scores])


def _monitoring(source: Source, signal: str, graded: Sheet, scores: Scores) -> Section:
    bins = len(np.unique(bin_of(graded["confidence"], graded.design.edges)))
    drawn = [
        charts.reliability_chart({source: graded}, signal),
        *charts.curve_charts({source: graded}, signal),
        *([charts.z_roc_chart(source, signal, graded)] if scores["zroc_slope"].value is not None else []),
    ]
    return Section(
        "monitoring",
        "Monitoring: does confidence know when it is wrong?",
        "Harder questions lower these figures too, so read them beside accuracy. "
        f"Meta-I2r and the z-ROC use {counted(bins, 'bin')} of confidence.",
        [_table("monitoring", "Monitoring", source, signal, scores, [*catalogue.MONITORING])],
        drawn,
    )


def _calibration(source: Source, signal: str, graded: Sheet, scores: Scores) -> Section:
    use = _table("scale", "Use of the scale", source, signal, scores, [*catalogue.USE_OF_SCALE])
    chart = replace(charts.usage_chart(source, signal, graded), is_wide=True)
    if not graded.design.is_probability:
        text = "This confidence is not a probability, so it has no ECE or Brier score until it is recalibrated."
        return Section("calibration", "Scale: how is it used?", text, [use], [chart])
    names = [name for name in catalogue.CALIBRATION if name != "brier_remainder" or scores[name].low is not None]
    return Section(
        "calibration",
        "Calibration: can the numbers be taken at face value?",
        "ECE runs high on few answers and is 0 for a constant at the base rate, so never rank by it alone.",
        [_table("calibration", "Calibration", source, signal, scores, names), use],
        [chart],
    )


def _efficiency(work: Work, source: Source, options: Options, graded: Sheet, scores: Scores) -> Section:
    signal, title = source.signal(options.signal), "Efficiency: M-ratio"
    if source.task is Task.TWO_CHOICE:
        table = count_table(graded)
        text = (
            f"Maniscalco and Lau's model with equal variances and c/d′ held fixed, on {table.shape[1] // 2} ratings, "
            f"with {padding_for(table, options.padding):.4g} added to each cell."
        )
        figures = _table("efficiency", "Efficiency", source, signal, scores, [*catalogue.TWO_CHOICE])
        return Section("efficiency", title, text, [figures], controls=("padding",))
    section = Section("efficiency", title, notice=WHY_NO_M_RATIO[source.task], controls=("two_choice",))
    if not options.replicate or source.task is not Task.OPEN_ENDED:
        return section
    (withdrawn,) = scores_of(work, [source], options, catalogue.WITHDRAWN, RESAMPLES)
    text = (
        "Replication of the withdrawn method: wrong answers are S1, right ones S2, and the median of eight bins of "
        "confidence is the “decision”, with 0.5 added to each cell. Do not report it as a finding."
    )
    heading = "Replication of a withdrawn method"
    return replace(section, text=text, tables=[_table("replication", heading, source, signal, withdrawn, [*withdrawn])])


def _expression(work: Work, source: Source, wordings: dict[str, str], scored: dict[str, Scores]) -> Section:
    is_run, title = isinstance(source, RunSource), "Expression: does the wording say what the model knows?"
    intrinsic = source.sheet("stated").having("stated", "intrinsic")["intrinsic"]
    table = figures_table("expression", "Expression", source, "stated", scored, catalogue.EXPRESSION)
    if not len(intrinsic):
        tables = [table] * any(scores["mfg"].n for scores in scored.values())
        return Section(
            "expression", title, "No answer has both a wording that can be read and an intrinsic confidence.", tables
        )
    occupied = len(np.unique(fixed_bins(intrinsic)))
    text = f"Intrinsic confidence spans {np.ptp(intrinsic):.0%} of its scale, in {occupied} of 10 bins."
    panels = {signal: f"{column} wording" if is_run else "" for signal, column in wordings.items()}
    drawn = [*([_chain(work, source)] if is_run else []), charts.expression_chart(source, panels)]
    return Section("expression", title, f"{text} {OPTIMISTIC * is_run}", [table], [c for c in drawn if c.points])


def _chain(work: Work, source: Source) -> Chart:
    means = {}
    for wording, stated in (("original", "stated"), ("hedged", "hedged_stated")):
        for signal in ("intrinsic", stated):
            names = {"right": "confidence_right", "wrong": "confidence_wrong"}
            (scores,) = scores_of(work, [source], Options(signal=signal), names.values(), RESAMPLES)
            for grade, name in names.items():
                means[f"{wording.capitalize()} wording", link_of(signal), grade] = (
                    scores[name],
                    source.link(grade=grade),
                )
    return charts.chain_chart(means)


def _signals(work: Work, sources: Sequence[Source]) -> Section:
    return signals_section(work, cast(RunSource, sources[0]))


def _recalibration(work: Work, sources: Sequence[Source], signal: str) -> Section:
    return recalibration_section(sources[0], sources[0].sheet(signal).having(*GRADED), RESAMPLES)
