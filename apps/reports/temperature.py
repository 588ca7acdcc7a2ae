"""Measures against temperature, for sources that differ in nothing else."""

from collections.abc import Sequence

from apps.metrics.comparison import Contrast, against, corrected
from apps.progress import tracked
from apps.reports.catalogue import MEASURES, style_of
from apps.reports.document import Axis, Chart, Section, point
from apps.reports.figures import Scores, contrasts_table, margin_of
from apps.reports.options import Options, measure_of, resamples_for
from apps.reports.source import Source, grouped
from apps.reports.summary import verdicts_sentence

CHARTED = ("accuracy", "auroc2", "meta_i2r", "meta_d", "ece", "cmfg_star")


def temperature_section(sources: Sequence[Source], options: Options, scores: Sequence[Scores]) -> Section:
    title, name = "By temperature", measure_of(sources, options)
    warm = sorted((source for source in sources if source.temperature is not None), key=lambda s: s.temperature or 0)
    series = {k: each for k, each in grouped(warm, "series").items() if each[0].temperature != each[-1].temperature}
    if not series:
        advice = "Run one model at two temperatures or more, or import a file with a column named “temperature”."
        return Section("temperature", title, notice=f"None of these differ in temperature alone. {advice}")
    design, own = sources[0].designs[sources[0].signal(options.signal)], dict(zip(sources, scores, strict=True))
    charts = [
        Chart(
            f"{measure}-by-temperature",
            MEASURES[measure].label,
            MEASURES[measure].explanation,
            "steps",
            Axis("temperature", "Temperature", "plain"),
            Axis(measure, MEASURES[measure].label, style_of(measure, design)),
            [
                point(own[s][measure], measure, series=label, temperature=s.temperature) | {"href": s.answers_url}
                for label, each in series.items()
                for s in each
            ],
        )
        for measure in list(dict.fromkeys((name, *(charted for charted in CHARTED if charted in scores[0]))))[:4]
    ]
    margin, labels = margin_of(options, name, design), []
    contrasts: list[Contrast] = []
    for label, each in tracked(series.items(), "Comparing temperatures", "groups", len(series)):
        reference, *others = sorted(each, key=lambda source: abs((source.temperature or 0) - 1))
        others.sort(key=each.index)
        base, *sheets = (source.sheet(options.signal, options.padding) for source in (reference, *others))
        contrasts += against(base, sheets, name, resamples_for(sources), margin)
        labels += [f"{label} (T = {s.temperature:g} minus T = {reference.temperature:g})" for s in others]
    contrasts = corrected(contrasts)
    table = contrasts_table("temperatures", "Temperatures", zip(labels, contrasts, strict=True), name, design, margin)
    sentence = verdicts_sentence(list(zip(labels, contrasts, strict=True)), name, "the temperature nearest to 1")
    return Section("temperature", title, "", [table], charts, ("margin",), sentence)
