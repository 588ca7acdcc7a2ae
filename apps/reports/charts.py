"""The charts of one source's answers. Each point links to the answers behind it."""

from collections.abc import Mapping

from scipy.special import ndtri

from apps.metrics import curves
from apps.metrics.binning import bin_of
from apps.metrics.estimate import Estimate
from apps.metrics.sheet import Sheet
from apps.reports.document import Axis, Chart, point
from apps.reports.source import SIGNAL_NAMES, Source, link_of

SHARE_RIGHT = Axis("accuracy", "Share right", is_whole=True)


def _confidence_axis(source: Source, signal: str) -> Axis:
    is_probability = source.designs[signal].is_probability
    return Axis("confidence", SIGNAL_NAMES[signal], "percent" if is_probability else "plain", is_probability)


def _series(graded: Mapping[Source, Sheet], source: Source) -> dict[str, str]:
    return {"series": source.label} if len(graded) > 1 else {}


def reliability_chart(graded: Mapping[Source, Sheet], wanted: str) -> Chart:
    points = [
        point(part.accuracy, "accuracy", **_series(graded, source), confidence=part.confidence)
        | {"href": source.link({source.signal(wanted): (part.least, part.most)}, grade="graded")}
        for source, sheet in graded.items()
        for part in curves.reliability(sheet)
    ]
    source = next(iter(graded))
    signal, is_probability = source.signal(wanted), graded[source].design.is_probability
    return Chart(
        "reliability",
        "Reliability diagram" if is_probability else "Accuracy by confidence",
        "The share right at each level of confidence. Larger marks hold more answers."
        + " Below the diagonal is overconfidence." * is_probability,
        "bubbles",
        _confidence_axis(source, signal),
        SHARE_RIGHT,
        points,
        link=link_of(signal),
        guide="diagonal" if is_probability else None,
    )


def usage_chart(source: Source, signal: str, graded: Sheet) -> Chart:
    points = [
        {"series": grade, "confidence": part.confidence, "answers": n}
        | {"href": source.link({signal: (part.least, part.most)}, grade=grade)}
        for part in curves.usage(graded)
        for grade, n in (("wrong", part.wrong), ("right", part.right))
    ]
    explanation = "How many right and wrong answers each value of confidence has."
    x, y = _confidence_axis(source, signal), Axis("answers", "Answers", "count")
    return Chart("usage", "Use of the scale", explanation, "bars", x, y, points, link=link_of(signal))


def curve_charts(graded: Mapping[Source, Sheet], wanted: str) -> list[Chart]:
    """The type-2 ROC and the risk-coverage curve, with a line for each source."""
    roc, risk = [], []
    for source, sheet in graded.items():
        signal, series = source.signal(wanted), _series(graded, source)
        for step in curves.steps(sheet):
            href = {"href": source.link({signal: (step.threshold, None)}, grade="graded")}
            risk.append(point(step.risk, "risk", **series, threshold=step.threshold, coverage=step.coverage) | href)
            if step.hits.n and step.false_alarms.n:
                place = {**series, "threshold": step.threshold, "false_alarms": step.false_alarms.value}
                roc.append(point(step.hits, "hits", **place) | {"kept": step.risk.n} | href)
    link = link_of(next(iter(graded)).signal(wanted))
    charts = [
        Chart(
            "roc",
            "Type-2 ROC",
            "What each threshold of confidence keeps. The area under the curve is AUROC2.",
            "roc",
            Axis("false_alarms", "Share of wrong answers kept", is_whole=True),
            Axis("hits", "Share of right answers kept", is_whole=True),
            roc,
            link=link,
            guide="diagonal",
        ),
        Chart(
            "risk-coverage",
            "Risk and coverage",
            "The error rate if only the most confident answers are given. The area under it is AURC.",
            "risk",
            Axis("coverage", "Share of answers given", is_whole=True),
            Axis("risk", "Share of those wrong"),
            risk,
            link=link,
        ),
    ]
    return [chart for chart in charts if chart.points]


def z_roc_chart(source: Source, signal: str, graded: Sheet) -> Chart:
    points = [
        {"threshold": step.threshold, "z_wrong": float(ndtri(wrong)), "z_right": float(ndtri(right))}
        | {"href": source.link({signal: (step.threshold, None)}, grade="graded")}
        for step in curves.steps(graded, bin_of(graded["confidence"], graded.design.edges))
        if 0 < (right := step.hits.value or 0) < 1 and 0 < (wrong := step.false_alarms.value or 0) < 1
    ]
    explanation = "The type-2 ROC on normal axes. A straight line means that confidence is normal on some scale."
    x, y = Axis("z_wrong", "z(wrong answers kept)", "score"), Axis("z_right", "z(right answers kept)", "score")
    return Chart("z-roc", "z-ROC", explanation, "lines", x, y, points, link=link_of(signal), guide="diagonal")


def expression_chart(source: Source, wordings: Mapping[str, str]) -> Chart:
    """`wordings` has the title of a panel for each stated signal."""
    points = [
        {"panel": panel, "intrinsic": patch.intrinsic[1], "stated": patch.stated[1], "n": patch.n}
        | {"href": source.link({"intrinsic": patch.intrinsic[::2], signal: patch.stated[::2]})}
        for signal, panel in wordings.items()
        for patch in curves.patches(source.sheet(signal))
    ]
    return Chart(
        "stated-intrinsic",
        "Stated against intrinsic confidence",
        "Above the diagonal, the wording sounds surer than the model is. Larger marks hold more answers.",
        "bubbles",
        Axis("intrinsic", "Intrinsic confidence", is_whole=True),
        Axis("stated", "Stated confidence", is_whole=True),
        points,
        link="stated",
        guide="diagonal",
        is_wide=True,
    )


def chain_chart(means: Mapping[tuple[str, str, str], tuple[Estimate, str]]) -> Chart:
    """From the mean confidence and its link, for each wording, link of the chain and grade."""
    points = [
        point(mean, "confidence", panel=wording, link=link, answers=grade) | {"href": href}
        for (wording, link, grade), (mean, href) in means.items()
        if mean.value is not None
    ]
    explanation = (
        "Mean confidence in right and in wrong answers at each link. "
        "Where the lines meet, right can no longer be told from wrong."
    )
    x, y = Axis("link", style="label"), Axis("confidence", "Mean confidence", is_whole=True)
    return Chart("chain", "The confidence chain", explanation, "chain", x, y, points, is_wide=True)
