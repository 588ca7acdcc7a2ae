"""The plain sentences that open a report. Each claims only what its interval supports."""

from collections import Counter
from collections.abc import Iterator, Sequence

from apps.metrics.comparison import Contrast, Verdict
from apps.metrics.estimate import Estimate
from apps.reports.catalogue import MEASURES
from apps.reports.document import Figure, counted
from apps.reports.figures import Scores, figure_of
from apps.reports.sources import SIGNAL_NAMES, Source


def side(estimate: Estimate, level: float) -> int:
    """1 or -1 if the whole interval lies above or below the level, and otherwise 0."""
    if estimate.low is None or estimate.high is None:
        return 0
    return (estimate.low > level) - (estimate.high < level)


def monitoring_sentences(source: Source, signal: str, scores: Scores) -> Iterator[str]:
    def shown(name: str) -> Figure:
        return figure_of(scores, name, source.designs[signal])

    confidence, area = SIGNAL_NAMES[signal].removesuffix(", hedged"), scores["auroc2"]
    if scores["accuracy"].value is None:
        yield f"No {source.noun} has a grade, so there is nothing to set confidence against."
        return
    yield f"Of {counted(scores['accuracy'].n, f'graded {source.noun}')}, {shown('accuracy')} are right."
    if area.value is None:
        yield f"Whether confidence tells right from wrong cannot be measured. {area.reason}"
    else:
        claims = {
            1: "is higher for right answers than for wrong ones",
            -1: "is lower for right answers than for wrong ones",
        }
        claim = claims.get(side(area, 0.5), "is not shown to tell right answers from wrong ones")
        yield f"{confidence} {claim}: AUROC2 is {shown('auroc2')}, where 0.5 is chance."
    if (ratio := scores.get("m_ratio")) and ratio.value is None:
        yield f"There is no M-ratio. {ratio.reason}"
    elif ratio:
        claims = {1: "above an ideal observer's 1", -1: "below an ideal observer's 1"}
        claim = claims.get(side(ratio, 1), "which cannot be told from an ideal observer's 1")
        yield f"Metacognitive efficiency (M-ratio) is {shown('m_ratio')}, {claim}."
    if (bias := scores.get("overconfidence")) and bias.value is not None:
        claim = {1: "It is overconfident", -1: "It is underconfident"}.get(side(bias, 0), "It shows no clear bias")
        yield f"{claim}: mean confidence is {shown('mean_confidence').text}, and accuracy differs by {_points(bias)}."
    if (used := scores["effective_values"].value) and (distinct := scores["distinct_values"].value):
        if distinct == 1:
            yield "Only one value of confidence is ever used."
        elif used < distinct / 2:
            yield f"{distinct:,} values of confidence occur, but in effect only about {used:.0f} of them."


def _points(bias: Estimate) -> str:
    return f"{abs(bias.value or 0) * 100:.1f} points"


def expression_sentence(scores: Scores, subject: str) -> Iterator[str]:
    if scores["cmfg_star"].value is not None:
        claims = {1: "better than", -1: "less well than"}
        claim = claims.get(side(scores["gain_over_constant"], 0), "not clearly better than")
        yield (
            f"{subject} matches intrinsic confidence {claim} always stating one value would: "
            f"cMFG* is {Figure(scores['cmfg_star'])}, against {Figure(scores['best_constant']).text}."
        )


def range_sentence(sources: Sequence[Source], scores: Sequence[Scores], name: str, signal: str) -> str:
    known = sorted((value, at) for at, own in enumerate(scores) if (value := own[name].value) is not None)
    label = MEASURES[name].label
    if not known:
        return f"None has {label}. {scores[0][name].reason}"
    low, high = (
        f"{figure_of(scores[at], name, sources[at].designs[sources[at].signal(signal)]).text} ({sources[at].label})"
        for _, at in (known[0], known[-1])
    )
    lacking = f" It is missing for {len(sources) - len(known):,}." * (len(known) < len(sources))
    return (f"{label} runs from {low} to {high}." if len(known) > 1 else f"{label} is {low}.") + lacking


def verdicts_sentence(contrasts: Sequence[Contrast], measure: str, reference: str) -> str:
    def outcome(contrast: Contrast) -> str:
        if contrast.verdict is Verdict.DIFFERENT:
            return "higher" if (contrast.difference.value or 0) > 0 else "lower"
        return contrast.verdict.value

    counts, label = Counter(map(outcome, contrasts)), MEASURES[measure].label
    if set(counts) == {Verdict.EQUIVALENT}:
        return f"In {label}, every difference from {reference} lies within the margin, so they are equivalent to it."
    parts = [f"{name} in {counts[name]:,}" for name in ("higher", "lower", *Verdict) if counts[name]]
    return f"Against {reference}, {label} is {', '.join(parts)} of {counted(len(contrasts), 'comparison')}."
