"""The plain sentences that open a report. Each claims only what its interval supports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from apps.metrics.comparison import Contrast, Verdict
from apps.metrics.estimate import Estimate
from apps.projects.formatting import counted
from apps.reports.catalogue import MEASURES
from apps.reports.document import Figure
from apps.reports.figures import Scores, figure_of, rows_used
from apps.reports.source import SIGNAL_NAMES, Source, in_sentence

NAMED = 3


def side(estimate: Estimate, level: float) -> int:
    """1 or -1 if the whole interval lies above or below the level, and otherwise 0."""
    if estimate.low is None or estimate.high is None:
        return 0
    return (estimate.low > level) - (estimate.high < level)


def monitoring_sentences(source: Source, signal: str, scores: Scores) -> Iterator[str]:
    def shown(name: str) -> Figure:
        return figure_of(scores, name, source.designs[signal])

    confidence, area = (
        SIGNAL_NAMES[signal].replace(", hedged", " in Hedgelab's rewording").replace(", negated", " (negated)"),
        scores["auroc2"],
    )
    if scores["accuracy"].value is None:
        yield f"No {source.noun} has both a grade and a confidence, so there is nothing to score."
        return
    yield f"Of {counted(scores['accuracy'].n, f'graded {source.noun}')}, {shown('accuracy')} are right."
    if area.value is None:
        yield f"Whether {in_sentence(signal)} tells right from wrong cannot be measured. {area.reason}"
    else:
        claims = {
            1: "is higher for right answers than for wrong ones",
            -1: "is lower for right answers than for wrong ones",
        }
        claim = claims.get(side(area, 0.5), "cannot be shown, on these answers, to tell right from wrong")
        yield f"{confidence} {claim}: AUROC2 is {shown('auroc2')}, where 0.5 is chance."
    if (ratio := scores.get("m_ratio")) and ratio.value is None:
        yield f"There is no M-ratio. {ratio.reason}"
    elif ratio:
        claims = {1: "above an ideal observer's 1", -1: "below an ideal observer's 1"}
        claim = claims.get(side(ratio, 1), "which cannot be told from an ideal observer's 1")
        yield f"Metacognitive efficiency (M-ratio) is {shown('m_ratio')}, {claim}."
    if (bias := scores.get("overconfidence")) and bias.value is not None:
        claim = {1: "It is overconfident", -1: "It is underconfident"}.get(side(bias, 0), "It shows no clear bias")
        among = "accuracy" if bias.n == scores["accuracy"].n else f"the accuracy of the {bias.n:,} that have one"
        yield f"{claim}: mean confidence is {shown('mean_confidence').text}, {_points(bias)} {among}."
    if (used := scores["effective_values"].value) and (distinct := scores["distinct_values"].value):
        if distinct == 1:
            yield "Only one value of confidence is ever used."
        elif used < distinct / 2:
            yield f"{distinct:,} values of confidence occur, but in effect only about {used:.0f} of them."


def _points(bias: Estimate) -> str:
    return f"{abs(bias.value or 0) * 100:.1f} points {'above' if (bias.value or 0) > 0 else 'below'}"


def expression_sentence(scores: Scores, subject: str) -> Iterator[str]:
    if scores["cmfg_star"].value is not None:
        claims = {1: "better than", -1: "less well than"}
        claim = claims.get(side(scores["gain_over_constant"], 0), "no better, as far as these answers show, than")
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
        f"{figure_of(scores[at], name, sources[at].designs[sources[at].signal(signal)]).text} for {sources[at].label}"
        for _, at in (known[0], known[-1])
    )
    lacking = f" It is missing for {len(sources) - len(known):,} of the {len(sources):,}." * (len(known) < len(sources))
    return (f"{label} runs from {low} to {high}." if len(known) > 1 else f"{label} is {low}.") + lacking


def loss_sentences(sources: Sequence[Source], scores: Sequence[Scores]) -> Iterator[str]:
    """Figures on a remnant of the rows may not hold for the rest."""
    losses = sorted(
        ((1 - rows_used(own) / s.size, s.label) for s, own in zip(sources, scores, strict=True) if s.size), reverse=True
    )
    if heavy := [f"{share:.0%} for {label}" for share, label in losses if 0.2 < share < 1]:
        yield f"Many rows are left out: {_some(heavy)}."


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED:,} more" if len(names) > NAMED else "")


def verdicts_sentence(contrasts: Sequence[tuple[str, Contrast]], measure: str, reference: str) -> str:
    outcomes, label = defaultdict(list), MEASURES[measure].label
    for name, contrast in sorted(contrasts, key=lambda pair: -abs(pair[1].difference.value or 0)):
        direction = "higher" if (contrast.difference.value or 0) > 0 else "lower"
        if contrast.difference.value is not None:
            outcomes[direction if contrast.verdict is Verdict.DIFFERENT else contrast.verdict.value].append(name)
    if not (tested := sum(map(len, outcomes.values()))):
        return f"No difference in {label} from {reference} can be tested."
    if set(outcomes) == {Verdict.EQUIVALENT} and tested == len(contrasts):
        return f"In {label}, every difference from {reference} lies within the margin, so they are equivalent to it."
    parts = [f"{name} for {_some(outcomes[name])}" for name in ("higher", "lower", "equivalent") if name in outcomes]
    if not parts:
        return f"No difference in {label} from {reference} is clear."
    rest = f" Of the {tested:,} tested, {len(outcomes['inconclusive']):,} are inconclusive."
    return f"Against {reference}, {label} is {'; '.join(parts)}.{rest * bool(outcomes['inconclusive'])}"
