"""The confidence chain: each kind of confidence, set against correctness on the same answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from apps.metrics.bootstrap import SEED, Draws, count_draws, gather, resample_rows
from apps.metrics.calibration import Bracketed, bin_gaps, bin_means, brier, ece
from apps.metrics.discrimination import auroc2, auroc2_by_person
from apps.metrics.estimate import Estimate
from apps.metrics.weights import BINS, Floats, Indices, fixed_bins, mean, ratio

LINKS = ("intrinsic", "stated", "perceived")
READER_RESAMPLES = 2_000

NO_ROWS = "No answer has both a grade and this confidence."
ONE_OUTCOME = "It needs both right and wrong answers."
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


def score_link(correct: Floats, confidence: Floats) -> Link:
    """Score one row per answer, resampling answers. Rows with a NaN are left out."""
    kept = ~np.isnan(correct + confidence)
    correct, confidence = correct[kept], confidence[kept]
    if not kept.any():
        missing = Estimate(None, reason=NO_ROWS)
        return Link(missing, missing, missing, missing, missing, [])
    draws = resample_rows(
        lambda y, p, weights: {"auroc2": auroc2(y, p, weights), **_pooled(y, p, weights)}, correct, confidence
    )
    return _link(draws, correct, confidence, draws["auroc2"].estimate(len(correct), ONE_OUTCOME))


def score_readings(
    conditions: Mapping[str, Trials], resamples: int = READER_RESAMPLES
) -> tuple[dict[str, Reading], Gaps | None]:
    """Score each condition's ratings and, given two conditions, the second's gaps minus the first's.

    People and answers are both samples, so both are resampled, and one draw serves every condition. ECE
    pools the ratings. AUROC2 is taken within each person and averaged, for the model's confidence too, so
    that a gap compares the very same pairs of answers.
    """
    scored = [_score_condition(trials, _crossed_draws(conditions, resamples)) for trials in conditions.values()]
    readings = {name: condition.reading for name, condition in zip(conditions, scored, strict=True)}
    if len(scored) != 2:
        return readings, None
    first, second = scored
    # Both conditions show the same answers, so the bias of their intrinsic ECEs does cancel.
    intrinsic = (second.intrinsic_ece - first.intrinsic_ece).values
    noise = intrinsic[1:] - intrinsic[0]
    calibration = second.perceived_ece - first.perceived_ece - Bracketed(float(intrinsic[0]), noise, noise)
    ratings = sum(len(trials.correct) for trials in conditions.values())
    people = set().union(*map(_people_with_area, conditions.values()))
    discrimination = (second.discrimination - first.discrimination).estimate(len(people), NO_PERSON)
    return readings, Gaps(calibration.estimate(ratings, (-2, 2)), discrimination)


class _Condition(NamedTuple):
    reading: Reading
    perceived_ece: Bracketed
    intrinsic_ece: Draws
    discrimination: Draws


def _score_condition(trials: Trials, counts: Iterator[tuple[Floats, Floats]]) -> _Condition:
    figures = gather(_figures(trials, *draw) for draw in counts)
    draws = {link: {key.split()[1]: values for key, values in figures.items() if link in key} for link in LINKS}
    n, with_area = len(trials.correct), len(_people_with_area(trials))
    links = {
        link: _link(own, trials.correct, trials.confidence[link], own["auroc2"].estimate(with_area, NO_PERSON))
        for link, own in draws.items()
    }
    intrinsic, perceived = draws["intrinsic"], draws["perceived"]
    perceived_ece = Bracketed.from_gaps(perceived["gaps"].values)
    calibration = perceived_ece - Bracketed.from_gaps(intrinsic["gaps"].values)
    discrimination = intrinsic["auroc2"] - perceived["auroc2"]
    gaps = Gaps(calibration.estimate(n, (-1, 1)), discrimination.estimate(with_area, NO_PERSON))
    reading = Reading(figures["accuracy"].estimate(n, NO_ROWS), links, gaps)
    return _Condition(reading, perceived_ece, Draws(ece(intrinsic["gaps"].values)), discrimination)


def _crossed_draws(conditions: Mapping[str, Trials], resamples: int) -> Iterator[tuple[Floats, Floats]]:
    """Counts of people and of items, drawn independently (Owen's pigeonhole bootstrap); the same on each call."""
    every = conditions.values()
    rows = max(len(trials.correct) for trials in every)
    people = np.bincount(np.concatenate([trials.people for trials in every])).clip(max=1).astype(float)
    items = np.bincount(np.concatenate([trials.items for trials in every])).clip(max=1).astype(float)
    return zip(
        count_draws(people, resamples, rows, (SEED, 1)), count_draws(items, resamples, rows, (SEED, 2)), strict=True
    )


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
        "gaps": bin_gaps(correct, confidence, weights),
        "brier": brier(correct, confidence, weights),
        "right": mean(confidence, weights, among=correct),
        "wrong": mean(confidence, weights, among=1 - correct),
        "bins": bin_means(correct, confidence, weights),
    }


def _link(draws: Mapping[str, Draws], correct: Floats, confidence: Floats, area: Estimate) -> Link:
    n, right = len(correct), int(correct.sum())
    sizes = np.bincount(fixed_bins(confidence), minlength=BINS).tolist()
    centres = bin_means(confidence, confidence, np.ones((n, 1)))[:, 0].tolist()
    return Link(
        auroc2=area,
        ece=Bracketed.from_gaps(draws["gaps"].values).estimate(n, (0, 1)),
        brier=draws["brier"].estimate(n, NO_ROWS),
        right=draws["right"].estimate(right, "No answer is right."),
        wrong=draws["wrong"].estimate(n - right, "No answer is wrong."),
        bins=[
            Bin(centres[index], Draws(draws["bins"].values[index]).estimate(size, NO_ROWS))
            for index, size in enumerate(sizes)
            if size
        ],
    )
