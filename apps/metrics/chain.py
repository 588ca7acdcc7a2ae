"""The confidence chain: each kind of confidence, set against correctness on the same answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.metrics.binning import BINS, fixed_bins
from apps.metrics.bootstrap import CHUNK_CELLS, count_draws, gather
from apps.metrics.calibration import bin_gaps, bin_means, brier, ece, ece_spread
from apps.metrics.discrimination import auroc2_by_person
from apps.metrics.estimate import Estimate
from apps.metrics.spread import Spread
from apps.metrics.weights import Floats, Indices, mean, ratio
from apps.progress import tracked

LINKS = ("intrinsic", "stated", "perceived")
READER_RESAMPLES = 2_000
MANY_RATINGS, RESAMPLES_OF_MANY = 100_000, 500
FEWEST_AT_ONCE = 8

NO_PERSON = "No participant has rated both right and wrong answers in this wording."


@dataclass(frozen=True)
class Bin:
    confidence: float
    accuracy: Estimate


@dataclass(frozen=True)
class Link:
    """One kind of confidence against correctness. `right` and `wrong` are its mean on each kind of answer."""

    auroc2: Estimate
    ece: Estimate
    brier: Estimate
    right: Estimate
    wrong: Estimate
    bins: list[Bin]


@dataclass(frozen=True)
class Trials:
    """One row for each rating, with the rated answer's grade and a column for each of LINKS."""

    people: Indices
    items: Indices
    correct: Floats
    confidence: Mapping[str, Floats]


@dataclass(frozen=True)
class Gaps:
    """What readers lose against intrinsic confidence (Steyvers et al. 2025). Positive means they do worse."""

    calibration: Estimate
    discrimination: Estimate


@dataclass(frozen=True)
class Reading:
    accuracy: Estimate
    links: dict[str, Link]
    gaps: Gaps


def score_readings(
    conditions: Mapping[str, Trials], resamples: int | None = None
) -> tuple[dict[str, Reading], Gaps | None]:
    """Score each condition's ratings and, given two conditions, the second's gaps minus the first's.

    People and answers are both samples, so both are resampled, and one draw serves every condition. ECE
    pools the ratings. AUROC2 is taken within each person and averaged, for the model's confidence too, so
    that a gap compares the very same pairs of answers.
    """
    ratings = sum(len(trials.correct) for trials in conditions.values())
    resamples = resamples or (RESAMPLES_OF_MANY if ratings > MANY_RATINGS else READER_RESAMPLES)
    each = tracked(conditions.values(), "Resampling people and answers", "conditions", len(conditions))
    scored = [_score_condition(trials, _crossed_draws(conditions, resamples)) for trials in each]
    readings = {name: condition.reading for name, condition in zip(conditions, scored, strict=True)}
    if len(scored) != 2:
        return readings, None
    first, second = scored
    # Both conditions show the same answers, so the bias of their intrinsic ECEs does cancel.
    intrinsic = Spread.percentile(second.intrinsic_ece - first.intrinsic_ece)
    calibration = second.perceived_ece - first.perceived_ece - intrinsic
    people = set().union(*map(_people_with_area, conditions.values()))
    discrimination = second.discrimination - first.discrimination
    return readings, Gaps(calibration.estimate(ratings), discrimination.estimate(len(people)))


class _Condition(NamedTuple):
    reading: Reading
    perceived_ece: Spread
    intrinsic_ece: Floats
    discrimination: Spread


def _score_condition(trials: Trials, counts: Iterator[tuple[Floats, Floats]]) -> _Condition:
    figures = gather(_figures(trials, *draw) for draw in counts)
    draws = {link: {key.split()[1]: values for key, values in figures.items() if link in key} for link in LINKS}
    n, with_area = len(trials.correct), len(_people_with_area(trials))
    areas = {link: Spread.percentile(own["auroc2"], NO_PERSON) for link, own in draws.items()}
    links = {
        link: _link(own, trials.correct, trials.confidence[link], areas[link].estimate(with_area))
        for link, own in draws.items()
    }
    perceived_ece, intrinsic_gaps = ece_spread(draws["perceived"]["gaps"]), draws["intrinsic"]["gaps"]
    discrimination = areas["intrinsic"] - areas["perceived"]
    gaps = Gaps((perceived_ece - ece_spread(intrinsic_gaps)).estimate(n), discrimination.estimate(with_area))
    reading = Reading(Spread.percentile(figures["accuracy"]).estimate(n), links, gaps)
    return _Condition(reading, perceived_ece, ece(intrinsic_gaps), discrimination)


def _crossed_draws(conditions: Mapping[str, Trials], resamples: int) -> Iterator[tuple[Floats, Floats]]:
    """Counts of people and of items, drawn independently (Owen's pigeonhole bootstrap); the same on each call."""
    every = conditions.values()
    # Each chunk sorts the ratings again, so it must hold several draws however many ratings there are.
    rows = min(max(len(trials.correct) for trials in every), CHUNK_CELLS // FEWEST_AT_ONCE)
    people = np.bincount(np.concatenate([trials.people for trials in every])).clip(max=1).astype(float)
    items = np.bincount(np.concatenate([trials.items for trials in every])).clip(max=1).astype(float)
    return zip(count_draws(people, resamples, rows, 1), count_draws(items, resamples, rows, 2), strict=True)


def _figures(trials: Trials, people: Floats, items: Floats) -> dict[str, Floats]:
    weights = people[trials.people] * items[trials.items]
    figures = {"accuracy": mean(trials.correct, weights)}
    for link, confidence in trials.confidence.items():
        areas = auroc2_by_person(trials.correct, confidence, trials.people, weights)
        counted = people[np.unique(trials.people)] * ~np.isnan(areas)
        figures[f"{link} auroc2"] = ratio(np.nansum(areas * counted, axis=0), counted.sum(0))
        for name, values in _pooled(trials.correct, confidence, weights).items():
            figures[f"{link} {name}"] = values
    return figures


def _people_with_area(trials: Trials) -> set[int]:
    return set(trials.people[trials.correct == 1].tolist()) & set(trials.people[trials.correct == 0].tolist())


def _pooled(correct: Floats, confidence: Floats, weights: Floats) -> dict[str, Floats]:
    return {
        "gaps": bin_gaps(correct, confidence, fixed_bins(confidence), weights),
        "brier": brier(correct, confidence, weights),
        "right": mean(confidence, weights, among=correct),
        "wrong": mean(confidence, weights, among=1 - correct),
        "bins": bin_means(correct, confidence, weights),
    }


def _link(draws: Mapping[str, Floats], correct: Floats, confidence: Floats, area: Estimate) -> Link:
    n, right = len(correct), int(correct.sum())
    sizes = np.bincount(fixed_bins(confidence), minlength=BINS).tolist()
    centres = bin_means(confidence, confidence, np.ones((n, 1)))[:, 0].tolist()
    return Link(
        auroc2=area,
        ece=ece_spread(draws["gaps"]).estimate(n),
        brier=Spread.percentile(draws["brier"]).estimate(n),
        right=Spread.percentile(draws["right"], "No answer is right.").estimate(right),
        wrong=Spread.percentile(draws["wrong"], "No answer is wrong.").estimate(n - right),
        bins=[
            Bin(centres[index], Spread.percentile(draws["bins"][index]).estimate(size))
            for index, size in enumerate(sizes)
            if size
        ],
    )
