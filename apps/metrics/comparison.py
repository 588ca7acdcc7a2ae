"""Differences between conditions and between domains, with Holm's correction and a test of equivalence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import combinations

import numpy as np

from apps.metrics.bootstrap import Resampler
from apps.metrics.estimate import Estimate
from apps.metrics.measures import estimate_of, spread_of, usable_rows
from apps.metrics.sheet import Sheet
from apps.metrics.spread import Spread

ALPHA = 0.05
MOST_DOMAINS = 60
STEADY_FROM = 50


class Verdict(StrEnum):
    DIFFERENT = "different"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Contrast:
    """`shared` is the number of questions it is paired on, or 0. `narrow` is the 90% interval, which lies
    inside the margin just when the two one-sided tests (Schuirmann 1987) both reject."""

    difference: Estimate
    shared: int = 0
    p: float | None = None
    p_holm: float | None = None
    narrow: tuple[float, float] | None = None
    p_tost: float | None = None

    @property
    def verdict(self) -> Verdict:
        if self.p_tost is not None and self.p_tost < ALPHA:
            return Verdict.EQUIVALENT
        return Verdict.DIFFERENT if self.p_holm is not None and self.p_holm < ALPHA else Verdict.INCONCLUSIVE


def holm(p_values: Sequence[float]) -> list[float]:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in adjusted]


def corrected(contrasts: Sequence[Contrast]) -> list[Contrast]:
    """Treat these contrasts as one family of tests."""
    adjusted = iter(holm([contrast.p for contrast in contrasts if contrast.p is not None]))
    return [contrast if contrast.p is None else replace(contrast, p_holm=next(adjusted)) for contrast in contrasts]


def _contrast(first: Spread, second: Spread, n: int, shared: int, margin: float | None) -> Contrast:
    difference = first - second
    if difference.obstacle:
        return Contrast(difference.estimate(n), shared)
    return Contrast(
        difference.estimate(n),
        shared,
        p=min(1, 2 * min(difference.p_above(0), difference.p_below(0))),
        narrow=difference.interval(1 - 2 * ALPHA),
        p_tost=max(difference.p_above(-margin), difference.p_below(margin)) if margin else None,
    )


def against(
    baseline: Sheet, others: Iterable[Sheet], name: str, resamples: int, margin: float | None = None
) -> Iterator[Contrast]:
    """Each of the others minus the baseline, not yet `corrected`.

    Two conditions that have most of the smaller's questions in common are compared on just those, and one draw of
    questions serves both. Any others are resampled independently.
    """
    base = usable_rows(baseline, name)
    free = base.resampler(resamples)
    alone, whole = spread_of(base, name, free), None

    def on(rows: Sheet, side: int = 0) -> Spread:
        return spread_of(rows, name, Resampler(free.draws, np.searchsorted(base.items, rows.rows["item"]), side=side))

    for stream, other in enumerate(others, 1):
        rows = usable_rows(other, name)
        shared = np.intersect1d(base.items, rows.items, assume_unique=True)
        if rows.design.numbering != base.design.numbering or 2 * len(shared) <= min(len(base.items), len(rows.items)):
            own = spread_of(rows, name, rows.resampler(resamples, stream))
            yield _contrast(own, alone, len(rows) + len(base), 0, margin)
            continue
        ours, theirs = (sheet.where(np.isin(sheet.rows["item"], shared)) for sheet in (rows, base))
        if theirs is base:
            whole = whole or on(base)
        yield _contrast(
            on(ours, stream), whole if whole and theirs is base else on(theirs), len(shared), len(shared), margin
        )


@dataclass(frozen=True)
class Domain:
    name: str
    estimate: Estimate
    is_thin: bool
    spread: Spread


def by_domain(sheet: Sheet, name: str, resamples: int) -> Iterator[Domain]:
    """A measure in each of the largest named domains. They hold different questions, so each has its own draws."""
    usable = usable_rows(sheet, name)
    sizes = np.bincount(usable.rows["domain"], minlength=len(sheet.domains)).tolist()
    named = sorted((-sizes[index], label, index) for index, label in enumerate(sheet.domains) if label and sizes[index])
    for stream, (_, label, index) in enumerate(sorted(named[:MOST_DOMAINS], key=lambda entry: entry[1]), 1):
        rows = usable.where(usable.rows["domain"] == index)
        spread = spread_of(rows, name, rows.resampler(resamples, stream))
        fewest = min((rows["correct"] == grade).sum() for grade in (0, 1)) if len(rows.having("correct")) else len(rows)
        yield Domain(label, estimate_of(rows, name, spread), bool(fewest < STEADY_FROM), spread)


def between(domains: Sequence[Domain], margin: float | None = None) -> dict[tuple[str, str], Contrast]:
    """The first minus the second, for every pair of domains that have the measure."""
    pairs = list(combinations([domain for domain in domains if domain.estimate.value is not None], 2))
    contrasts = [_contrast(a.spread, b.spread, a.estimate.n + b.estimate.n, 0, margin) for a, b in pairs]
    return {(a.name, b.name): contrast for (a, b), contrast in zip(pairs, corrected(contrasts), strict=True)}
