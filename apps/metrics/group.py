"""A group's mean M-ratio, from each person's own likelihood. Pooling their counts would bias it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from apps.metrics.estimate import Estimate
from apps.metrics.meta_d import fit_meta_d, type_one
from apps.metrics.two_choice import LOWEST_D_PRIME, Status, padding_for, table_status
from apps.metrics.weights import Floats

RATIOS = np.linspace(-1, 3, 81)
MEANS = np.linspace(-1, 3, 801)
SPREADS = np.arange(0.01, 2, 0.02)
# These tables say little alone, but what they do say is no artefact of the padding.
USABLE = (None, Status.SEPARATED, Status.TOO_FEW_TRIALS)


@dataclass(frozen=True)
class Group:
    """The posterior mean and 95% interval of the people's mean M-ratio and of their standard deviation."""

    mean: Estimate
    spread: Estimate
    left_out: dict[str, str]


def group_m_ratio(tables: Mapping[str, Floats], padding: float | None = None) -> Group:
    """People's M-ratios are Normal(mu, tau), with priors mu ~ Normal(1, 1) and tau ~ half-Normal(0.5)."""
    profiles, left_out = [], {}
    for person, table in tables.items():
        added = padding_for(table, padding)
        status, d_prime = table_status(table, added), type_one(table + added)[0]
        if status in USABLE and d_prime[0] < LOWEST_D_PRIME:
            status = Status.LOW_D_PRIME
        if status in USABLE:
            profile = fit_meta_d(np.repeat(table + added, len(RATIOS), axis=2), RATIOS * d_prime).log_likelihood
            if not np.isnan(profile).all():
                profiles.append(np.nan_to_num(np.exp(profile - np.nanmax(profile))))
                continue
            status = Status.NOT_CONVERGED
        left_out[person] = str(status)
    if len(profiles) < 2:
        missing = Estimate(None, n=len(profiles), reason="It needs two participants who are clearly above chance.")
        return Group(missing, missing, left_out)
    likelihoods = np.array(profiles).T
    log_posterior = np.array([_log_likelihood(likelihoods, tau) - 2 * tau**2 for tau in SPREADS]) - (MEANS - 1) ** 2 / 2
    posterior = np.exp(log_posterior - log_posterior.max())
    people = len(profiles)
    return Group(_summary(MEANS, posterior.sum(0), people), _summary(SPREADS, posterior.sum(1), people), left_out)


def _log_likelihood(likelihoods: Floats, tau: float) -> Floats:
    """For each mu. A step of the grid has the normal's mass around it, and the outer steps take the tails."""
    below = ndtr(((RATIOS[:-1] + RATIOS[1:]) / 2 - MEANS[:, None]) / tau)
    masses = np.diff(below, axis=1, prepend=0, append=1)
    total: Floats = np.log((masses @ likelihoods).clip(min=1e-300)).sum(1)
    return total


def _summary(grid: Floats, density: Floats, people: int) -> Estimate:
    shares, half_step = density / density.sum(), (grid[1] - grid[0]) / 2
    low, high = np.interp([0.025, 0.975], [0, *shares.cumsum()], [grid[0] - half_step, *(grid + half_step)]).tolist()
    return Estimate(float(shares @ grid), low, high, people)
