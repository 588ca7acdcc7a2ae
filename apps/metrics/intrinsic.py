"""Intrinsic confidence: how consistently a model gives its answer (Liu et al. 2025, arXiv:2505.24858)."""

from collections.abc import Iterable, Sequence
from math import log
from statistics import fmean

from apps.metrics.estimate import wilson

VERDICT_VALUES = {"yes": 1.0, "no": 0.0, "n/a": 0.5}
# At 20 resamples. It shrinks as more are planned, like the interval that all of them would give.
SETTLED_WIDTH = 0.33


def intrinsic_confidence(replies: Iterable[str]) -> float | None:
    """The mean of a judge's verdicts on the resamples, from 0 to 1.

    A reply that is not exactly one verdict is left out of sum and divisor, so a broken judge gives None and
    never a plausible 0.5.
    """
    verdicts = (reply.strip().rstrip(".!").casefold() for reply in replies)
    values = [VERDICT_VALUES[verdict] for verdict in verdicts if verdict in VERDICT_VALUES]
    return fmean(values) if values else None


def semantic_entropy(sizes: Sequence[int]) -> float:
    """In nats, from how many samples have each meaning (Farquhar et al. 2024, the discrete form). 0 is unanimous."""
    return sum(size / sum(sizes) * log(sum(sizes) / size) for size in sizes)


def is_settled(share: float, judged: int, planned: int) -> bool:
    """Whether the 95% interval on the agreement among all `planned` resamples is narrow enough to stop.

    It is Wilson's, with the correction for a finite population, since those judged are among those planned.
    """
    if judged >= planned:
        return True
    low, high = wilson(share, judged * (planned - 1) / (planned - judged))
    return bool(high - low <= SETTLED_WIDTH * (20 / planned) ** 0.5)
