"""A group's mean M-ratio, from each person's own likelihood. Pooling their counts would bias it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from apps.metrics.estimate import Estimate
from apps.metrics.meta_d import fit_meta_d, type_one
from apps.metrics.two_choice import LOWEST_D_PRIME, Status, padding_for, table_status
from apps.metrics.weights import Floats

RATIOS = np.linspace(-1, 3, 81)
MEANS = np.linspace(-1, 3, 801)
SPREADS = np.arange(0.01, 2, 0.02)
# The usual padding pulls each person's ratings toward noise, and that pull does not average out.
RATING_PADDING = 0.01
# These tables say little alone, but what they do say is no artefact of the padding.
USABLE = (None, Status.SEPARATED, Status.TOO_FEW_TRIALS)
NO_D_PRIME = (Status.ONE_STIMULUS, Status.ONE_RESPONSE)


@dataclass(frozen=True)
class Group:
    """The posterior mean and 95% interval of the people's mean M-ratio and of their standard deviation.
    `density` is the former's, over MEANS."""

    mean: Estimate
    spread: Estimate
    left_out: dict[str, str]
    density: Floats | None = None

    def minus(self, other: Group) -> Estimate:
        """As between separate groups, which is cautious if they are the same people."""
        people = self.mean.n + other.mean.n
        if self.density is None or other.density is None:
            return Estimate(None, n=people, reason="It needs both group estimates.")
        differences = np.linspace(-np.ptp(MEANS), np.ptp(MEANS), 2 * len(MEANS) - 1)
        return _summary(differences, np.convolve(self.density, other.density[::-1]), people)


def group_m_ratio(tables: Mapping[str, Floats], padding: float | None = None) -> Group:
    """People's M-ratios are Normal(mu, tau), with priors mu ~ Normal(1, 1) and tau ~ half-Normal(0.5)."""
    padded = {person: table + padding_for(table, padding) for person, table in tables.items()}
    faults = {person: _fault(table, padding_for(table, padding)) for person, table in tables.items()}
    d_primes, shared_error = _shrunk_d_primes({p: t for p, t in padded.items() if faults[p] not in NO_D_PRIME})
    profiles = []
    for person in (person for person, fault in faults.items() if not fault):
        table = np.repeat(tables[person] + RATING_PADDING, len(RATIOS), axis=2)
        profile = fit_meta_d(table, RATIOS * d_primes.get(person, np.nan)).log_likelihood
        if np.isnan(profile).all():
            faults[person] = Status.NOT_CONVERGED
        else:
            profiles.append(np.nan_to_num(np.exp(profile - np.nanmax(profile))))
    left_out, people = {person: str(fault) for person, fault in faults.items() if fault}, len(profiles)
    if people < 2 or np.mean([*d_primes.values()]) < LOWEST_D_PRIME:
        missing = Estimate(
            None, n=people, reason="It needs two participants, and a group that is clearly above chance."
        )
        return Group(missing, missing, left_out)
    likelihoods = np.array(profiles).T
    log_posterior = np.array([_log_likelihood(likelihoods, tau) - 2 * tau**2 for tau in SPREADS]) - (MEANS - 1) ** 2 / 2
    posterior = np.exp(log_posterior - log_posterior.max())
    density = posterior.sum(0) @ _masses(MEANS, MEANS, 1e-6 + np.abs(MEANS[:, None]) * shared_error)
    return Group(_summary(MEANS, density, people), _summary(SPREADS, posterior.sum(1), people), left_out, density)


def _fault(table: Floats, padding: float) -> Status | None:
    if (status := table_status(table, padding)) not in USABLE:
        return status
    return Status.LOW_D_PRIME if type_one(table + padding)[0][0] < LOWEST_D_PRIME else None


def _shrunk_d_primes(padded: Mapping[str, Floats]) -> tuple[dict[str, float], float]:
    """Each d' drawn toward the group's by how noisy it is, and the relative error that they then all share.

    Dividing by a noisy d' as if it were exact makes the mean M-ratio run low, like a slope on a noisy predictor.
    """
    measured = {person: d for person, table in padded.items() if not np.isnan(d := type_one(table)[0][0])}
    if len(measured) < 2:
        return measured, 0
    d_primes = np.array([*measured.values()])
    noise = np.array([_d_prime_variance(padded[person][..., 0]) for person in measured])
    between = max(0, d_primes.var(ddof=1) - noise.mean())
    pull, centre = noise / (noise + between), d_primes.mean()
    shared = pull.mean() * np.sqrt(noise.mean() / len(noise)) / max(centre, LOWEST_D_PRIME)
    return dict(zip(measured, d_primes + pull * (centre - d_primes), strict=True)), float(shared)


def _d_prime_variance(counts: Floats) -> float:
    """Gourevitch and Galanter (1967)."""
    sizes = counts.sum(1)
    shares = counts[:, counts.shape[1] // 2 :].sum(1) / sizes
    return float((2 * np.pi * shares * (1 - shares) * np.exp(ndtri(shares) ** 2) / sizes).sum())


def _masses(grid: Floats, centres: Floats, deviation: Floats | float) -> Floats:
    """A normal's mass around each step of the grid, for each centre. The outer steps take the tails."""
    below = ndtr(((grid[:-1] + grid[1:]) / 2 - centres[:, None]) / deviation)
    return np.diff(below, axis=1, prepend=0, append=1)


def _log_likelihood(likelihoods: Floats, tau: float) -> Floats:
    total: Floats = np.log((_masses(RATIOS, MEANS, tau) @ likelihoods).clip(min=1e-300)).sum(1)
    return total


def _summary(grid: Floats, density: Floats, people: int) -> Estimate:
    shares, half_step = density / density.sum(), (grid[1] - grid[0]) / 2
    low, high = np.interp([0.025, 0.975], [0, *shares.cumsum()], [grid[0] - half_step, *(grid + half_step)]).tolist()
    return Estimate(float(shares @ grid), low, high, people)
