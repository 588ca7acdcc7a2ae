"""Maniscalco and Lau's (2012) meta-d', fitted to many tables at once by Newton's method.

Counts have shape (2, 2K, tables): stimulus S1 then S2; response S1 from rating K down to 1, then response S2
from rating 1 up to K. They are already padded. The model has equal variances and holds c/d' fixed.

Inside, arrays have shape (response side, right or wrong, rating, tables). Thresholds are distances outward from
the decision point, so each side's first is 0.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from apps.metrics.weights import Floats, Mask

BOUND = 10
ITERATIONS = 100
HALVINGS = 30
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Fit:
    """`meta_d` and `log_likelihood` are NaN where the fit failed or ran into its bound."""

    d_prime: Floats
    c: Floats
    meta_d: Floats
    log_likelihood: Floats
    thresholds: Floats

    @property
    def meta_c(self) -> Floats:
        return self.c / self.d_prime * self.meta_d

    @property
    def criteria(self) -> Floats:
        """Where one rating gives way to the next, along the evidence axis from S1 to S2."""
        outward = self.thresholds[:, 0, 1:]
        return np.asarray(self.meta_c + np.concatenate([-outward[0, ::-1], outward[1]]))


class _Point(NamedTuple):
    z: Floats
    density: Floats
    share: Floats
    log_likelihood: Floats


# A table with an empty cell or d' = 0 runs into infinities, which end as NaN.
@np.errstate(all="ignore")
def type_one(counts: Floats) -> tuple[Floats, Floats]:
    """d' and c, with no square-root-of-2 factor for forced choice."""
    false_alarms, hits = ndtri(counts[:, counts.shape[1] // 2 :].sum(1) / counts.sum(1))
    is_finite = np.isfinite(hits) & np.isfinite(false_alarms)
    return np.where(is_finite, hits - false_alarms, np.nan), np.where(is_finite, -(hits + false_alarms) / 2, np.nan)


def by_side(counts: Floats) -> Floats:
    low_first, high_last = np.split(counts, 2, axis=1)
    return np.stack([low_first[:, ::-1], high_last[::-1]])


@np.errstate(all="ignore")
def fit_meta_d(counts: Floats, held_at: Floats | None = None) -> Fit:
    """The maximum-likelihood fit. With `held_at`, meta-d' stays there and only the thresholds are fitted."""
    d_prime, c = type_one(counts)
    bias = c / d_prime
    n, w = by_side(counts), np.array([[bias + 0.5, bias - 0.5], [0.5 - bias, -0.5 - bias]])[:, :, None]
    m = d_prime if held_at is None else held_at
    t = _first_thresholds(n, w, m)
    fit = Fit(d_prime, c, np.full_like(c, np.nan), np.full_like(c, np.nan), np.full_like(t, np.nan))
    open_, point = np.arange(len(c)), _evaluate(n, w, m, t)
    for _ in range(ITERATIONS):
        step_m, step_t, gain = _newton_step(n, w, m, point, is_held=held_at is not None)
        done = (np.abs(gain) < TOLERANCE) & ((np.abs(m) < BOUND - 1e-6) | (held_at is not None))
        fit.meta_d[open_[done]], fit.log_likelihood[open_[done]] = m[done], point.log_likelihood[done]
        fit.thresholds[..., open_[done]] = t[..., done]
        going: Mask = np.abs(gain) >= TOLERANCE
        if not going.any():
            break
        open_ = open_[going]
        n, w, m, t, step_m, step_t, before = (
            values.compress(going, axis=-1) for values in (n, w, m, t, step_m, step_t, point.log_likelihood)
        )
        m, t, point = _advance(n, w, m, t, step_m, step_t, before)
    return fit


def _first_thresholds(n: Floats, w: Floats, m: Floats) -> Floats:
    """Invert each row's observed tail shares, and average a side's two rows by their counts."""
    sizes = n.sum(2, keepdims=True)
    tails = n[:, :, ::-1].cumsum(2)[:, :, ::-1] / sizes
    t: Floats = ((w * m - ndtri(tails * ndtr(w * m))) * sizes).sum(1, keepdims=True) / sizes.sum(1, keepdims=True)
    t[:, :, 0] = 0
    return t


def _evaluate(n: Floats, w: Floats, m: Floats, t: Floats) -> _Point:
    z = t - w * m
    log_first = log_ndtr(-z[:, :, :1])
    # Far out, both tails underflow although their ratio is an ordinary number.
    share = np.exp(log_ndtr(-z) - log_first) if (z[:, :, 0] > 25).any() else ndtr(-z) * np.exp(-log_first)
    share[:, :, :-1] -= share[:, :, 1:].copy()
    density = np.exp(-z * z / 2 - log_first) / np.sqrt(2 * np.pi)
    return _Point(z, density, share, (n * np.log(share)).sum((0, 1, 2)))


def _newton_step(n: Floats, w: Floats, m: Floats, point: _Point, is_held: bool) -> tuple[Floats, Floats, Floats]:
    """The steps in meta-d' and the thresholds, and the gradient times that step.

    The Hessian is two tridiagonal blocks joined only through meta-d'.
    """
    f, sizes = point.density, n.sum(2, keepdims=True)
    first = n / point.share
    second = first / point.share
    gradient = f * (np.concatenate([sizes, first[:, :, :-1]], axis=2) - first)
    diagonal = f * f * (second + np.concatenate([-sizes, second[:, :, :-1]], axis=2)) + point.z * gradient
    beside = -f[:, :, :-1] * f[:, :, 1:] * second[:, :, :-1]
    row_sums = diagonal.copy()
    row_sums[:, :, :-1] += beside
    row_sums[:, :, 1:] += beside

    along_t, coupling = gradient[:, :, 1:].sum(1), -(w * row_sums[:, :, 1:]).sum(1)
    along_m = -(w * gradient).sum((0, 1, 2))
    alone, per_m = _solve(diagonal[:, :, 1:].sum(1), beside[:, :, 1:].sum(1), np.stack([along_t, coupling]))
    curvature = np.abs((w * w * row_sums).sum((0, 1, 2)) - (coupling * per_m).sum((0, 1)))
    step_m = ((along_m - (coupling * alone).sum((0, 1))) / curvature).clip(-1, 1)
    step_m = np.zeros_like(m) if is_held else (m + step_m).clip(-BOUND, BOUND) - m
    step_t = alone - per_m * step_m
    gain = along_m * step_m + (along_t * step_t).sum((0, 1))
    return step_m, np.concatenate([np.zeros_like(step_t[:, :1]), step_t], axis=1)[:, None], gain


def _solve(diagonal: Floats, beside: Floats, sides: Floats) -> Floats:
    """Solve symmetric tridiagonal systems along the next-to-last axis, by elimination and in place."""
    for j in range(1, diagonal.shape[1]):
        factor = beside[:, j - 1] / diagonal[:, j - 1]
        diagonal[:, j] -= factor * beside[:, j - 1]
        sides[:, :, j] -= factor * sides[:, :, j - 1]
    sides[:, :, -1] /= diagonal[:, -1]
    for j in reversed(range(diagonal.shape[1] - 1)):
        sides[:, :, j] = (sides[:, :, j] - beside[:, j] * sides[:, :, j + 1]) / diagonal[:, j]
    return sides


def _advance(
    n: Floats, w: Floats, m: Floats, t: Floats, step_m: Floats, step_t: Floats, before: Floats
) -> tuple[Floats, Floats, _Point]:
    """Take as much of the step as keeps the thresholds in order and the likelihood from falling."""
    closing = (-np.diff(step_t, axis=2) / np.diff(t, axis=2)).max((0, 1, 2))
    length = 0.9 / np.maximum(closing, 0.9)
    point = _evaluate(n, w, m + length * step_m, t + length * step_t)
    for _ in range(HALVINGS):
        fell = ~(point.log_likelihood >= before - 1e-12 * np.abs(before))
        if not fell.any():
            break
        length[fell] /= 2
        again = _evaluate(n[..., fell], w[..., fell], (m + length * step_m)[fell], (t + length * step_t)[..., fell])
        for values, shorter in zip(point, again, strict=True):
            values[..., fell] = shorter
    return m + length * step_m, t + length * step_t, point
