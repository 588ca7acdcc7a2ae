"""Simulated trials whose true figures are known, and how often the 95% intervals cover those."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from statistics import fmean

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit, ndtr

from apps.metrics import faithfulness, monitoring, two_choice
from apps.metrics.comparison import against
from apps.metrics.estimate import Estimate
from apps.metrics.group import group_m_ratio
from apps.metrics.measures import score
from apps.metrics.sheet import Design, Sheet
from apps.metrics.task import Task
from apps.metrics.weights import Floats

POPULATION = 1_000_000
MONITORING = ("accuracy", *monitoring.ON_ANY_SCALE, *monitoring.ON_PROBABILITIES[:-1], "largest_gap")
TWO_CHOICE = (*two_choice.TYPE_ONE, *two_choice.TYPE_TWO)
Simulate = Callable[[Generator, int], Sheet]


def observer_table(random: Generator, n: int, d_prime: float, m_ratio: float, c: float = 0, ratings: int = 4) -> Floats:
    """Counts from an observer who follows the meta-d' model."""
    signs = np.array([[-0.5], [0.5]])
    first = ndtr(c - signs * d_prime)
    cuts = m_ratio * c + np.array([-np.inf, *np.linspace(-1.5, 1.5, 2 * ratings - 1), np.inf])
    shares = np.diff(ndtr(cuts - signs * d_prime * m_ratio)).reshape(2, 2, ratings)
    shares *= (np.hstack([first, 1 - first]) / shares.sum(2))[..., None]
    return random.multinomial(n // 2, shares.reshape(2, -1)).astype(float)[..., None]


def observer(random: Generator, n: int, ratings: int = 4) -> Sheet:
    counts = observer_table(random, n, 1.5, 0.8, 0.2, ratings).astype(int).ravel()
    stimulus, place = np.divmod(np.repeat(np.arange(4 * ratings), counts), 2 * ratings)
    edges = tuple(range(1, ratings))
    rating = np.where(place < ratings, ratings - 1 - place, place - ratings)
    design = Design(Task.TWO_CHOICE, False, edges, edges)
    return Sheet.of(design, correct=stimulus == (place >= ratings), confidence=rating, stimulus=stimulus)


def stating_model(random: Generator, n: int) -> Sheet:
    """An overconfident model that states one of a few round numbers, and is right 80% of the time."""
    values, accuracy = np.array([[0.6, 0.7, 0.8, 0.9, 0.95, 1], [0.35, 0.5, 0.62, 0.76, 0.87, 0.94]])
    level = random.choice(6, n, p=[0.05, 0.07, 0.13, 0.2, 0.3, 0.25])
    design = Design(edges=tuple(values[1:]))
    return Sheet.of(design, correct=random.random(n) < accuracy[level], confidence=values[level])


def continuous_model(random: Generator, n: int) -> Sheet:
    """An overconfident model with continuous probabilities, and a noisy wording of its agreement."""
    confidence = random.beta(1.6, 1.2, n)
    intrinsic = random.binomial(20, confidence) / 20
    stated = (0.3 + 0.6 * intrinsic + random.normal(0, 0.15, n)).clip(0, 1)
    correct = random.random(n) < expit(0.8 * logit(confidence) - 0.6)
    design = Design(edges=(0.25, 0.38, 0.5, 0.6, 0.7, 0.8, 0.9))
    return Sheet.of(design, correct=correct, confidence=confidence, stated=stated, intrinsic=intrinsic)


def ceiling_model(random: Generator, n: int) -> Sheet:
    """A calibrated model that is wrong 3% of the time."""
    values = np.array([0.8, 0.9, 0.95, 0.98, 0.99])
    confidence = random.choice(values, n, p=[0.03, 0.07, 0.2, 0.2, 0.5])
    return Sheet.of(Design(edges=tuple(values[1:])), correct=random.random(n) < confidence, confidence=confidence)


def repeating_model(random: Generator, n: int) -> Sheet:
    """The model with round numbers, asked each of n questions five times. It mostly repeats itself."""
    rows, fresh = stating_model(random, n).rows.repeat(5), stating_model(random, 5 * n)
    rows = np.where(random.random(5 * n) < 0.2, fresh.rows, rows)
    rows["item"] = np.arange(5 * n) // 5 + 1
    return Sheet(rows, fresh.design)


def covered(truth: float | None, estimates: Iterable[Estimate]) -> float:
    """The share of the intervals given that hold the truth."""
    assert truth is not None
    return fmean(e.low <= truth <= e.high for e in estimates if e.low is not None and e.high is not None)


def coverage(simulate: Simulate, names: Collection[str], n: int, runs: int, resamples: int) -> dict[str, float]:
    random, found = np.random.default_rng(n), defaultdict(list)
    truth = score(simulate(random, POPULATION), names, 1)
    for _ in range(runs):
        for name, estimate in score(simulate(random, n), names, resamples).items():
            found[name].append(estimate)
    return {name: covered(truth[name].value, found[name]) for name in names if truth[name].value is not None}


def difference_coverage(n: int, runs: int, resamples: int) -> float:
    """Of the paired difference in AUROC2 between two signals on the same answers."""

    def difference(n: int, resamples: int) -> Estimate:
        both, item = continuous_model(random, n), np.arange(1, n + 1)
        first, second = (
            Sheet.of(Design(), item=item, correct=both["correct"], confidence=both[name])
            for name in ("intrinsic", "stated")
        )
        return next(against(first, [second], "auroc2", resamples)).difference

    random = np.random.default_rng(n)
    return covered(difference(POPULATION, 1).value, (difference(n, resamples) for _ in range(runs)))


def group_coverage(n: int, runs: int, people: int = 30, d_prime: float = 1.5) -> float:
    """Of the mean M-ratio, in people who differ in it and in d'."""
    random = np.random.default_rng(n)
    groups = (
        {
            str(person): observer_table(random, n, d_prime * random.uniform(0.7, 1.3), random.normal(0.8, 0.2))
            for person in range(people)
        }
        for _ in range(runs)
    )
    return covered(0.8, (group_m_ratio(group).mean for group in groups))


SETTINGS: dict[str, tuple[Simulate, tuple[str, ...]]] = {
    "round numbers": (stating_model, MONITORING),
    "continuous": (continuous_model, (*MONITORING, *faithfulness.NAMES)),
    "at ceiling": (ceiling_model, MONITORING),
    "repeated questions": (repeating_model, MONITORING),
    "two choices": (observer, TWO_CHOICE),
}
