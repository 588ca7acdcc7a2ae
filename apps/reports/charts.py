"""The points of each chart. The page hands them to Plotly, and the chart's CSV holds the very same rows."""

from collections.abc import Callable

from apps.metrics.estimate import Estimate
from apps.reports.scores import Panels

Point = dict[str, object]


def _point(estimate: Estimate, name: str, **place: object) -> Point:
    return {**place, name: estimate.value, "low": estimate.low, "high": estimate.high, "n": estimate.n}


def chain_points(panels: Panels) -> list[Point]:
    """Mean confidence in right and in wrong answers, at each link of the chain."""
    return [
        _point(mean, "confidence", wording=wording, link=name, answers=grade)
        for wording, links in panels.items()
        for name, link in links.items()
        for grade, mean in (("right", link.right), ("wrong", link.wrong))
        if mean.value is not None
    ]


def reliability_points(panels: Panels) -> list[Point]:
    """The share of right answers in each bin of each kind of confidence."""
    return [
        _point(part.accuracy, "accuracy", wording=wording, link=name, confidence=part.confidence)
        for wording, links in panels.items()
        for name, link in links.items()
        for part in link.bins
    ]


CHARTS: dict[str, Callable[[Panels], list[Point]]] = {"chain": chain_points, "reliability": reliability_points}
