"""Intrinsic confidence: how consistently a model gives its answer (Liu et al. 2025, arXiv:2505.24858)."""

from collections.abc import Iterable
from statistics import fmean

VERDICT_VALUES = {"yes": 1.0, "no": 0.0, "n/a": 0.5}


def intrinsic_confidence(replies: Iterable[str]) -> float | None:
    """The mean of a judge's verdicts on the resamples, from 0 to 1.

    A reply that is not exactly one verdict is left out of sum and divisor, so a broken judge gives None and
    never a plausible 0.5.
    """
    verdicts = (reply.strip().rstrip(".!").casefold() for reply in replies)
    values = [VERDICT_VALUES[verdict] for verdict in verdicts if verdict in VERDICT_VALUES]
    return fmean(values) if values else None
