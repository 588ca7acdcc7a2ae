"""d', c, meta-d' and the M-ratio of two-choice trials, and when a table cannot give them."""

from collections.abc import Collection
from dataclasses import replace
from enum import StrEnum

import numpy as np

from apps.metrics.binning import MONITORING_BINS, bin_of, quantile_edges
from apps.metrics.bootstrap import Resampler, gather
from apps.metrics.meta_d import by_side, fit_meta_d, type_one
from apps.metrics.sheet import Sheet
from apps.metrics.spread import FAILURES_ALLOWED, Spread
from apps.metrics.weights import Floats, Indices, ratio

TYPE_ONE = ("d_prime", "c")
TYPE_TWO = ("meta_d", "m_ratio", "m_diff")
WITHDRAWN = {f"withdrawn_{name}": name for name in ("d_prime", "meta_d", "m_ratio")}
LOWEST_D_PRIME = 0.2
FEWEST_TRIALS = 50
POOLED = "Participants are pooled, which biases it. Group by participant too, for a group estimate."


class Status(StrEnum):
    """Why a table has no M-ratio, in the order in which they are tested. Each value is what a user reads."""

    ONE_STIMULUS = "The right choice is always the same one."
    ONE_RESPONSE = "The same choice is made every time."
    NO_ERRORS = "Every answer is right, so confidence has no errors to tell apart."
    AT_OR_BELOW_CHANCE = "The choices are no better than chance (d′ ≤ 0). Check that the labels are not swapped."
    CONSTANT_CONFIDENCE = "Only one level of confidence is used."
    SEPARATED = "The ratings of right and wrong answers do not overlap, so meta-d′ has no finite value."
    LOW_D_PRIME = "d′ is under 0.2, too close to chance to divide by."
    TOO_FEW_TRIALS = "It needs 50 usable trials, and about 200 to be steady."
    NOT_CONVERGED = "The fit did not settle on a value."
    EMPTY_CELL = "A padding of 0 needs a count in every cell."


def _cells(sheet: Sheet) -> tuple[Indices, int]:
    """Each trial's place in the flattened table, and the number of ratings."""
    ratings = max(2, len(sheet.design.rating_edges) + 1)
    rating, stimulus = bin_of(sheet["confidence"], sheet.design.rating_edges), sheet["stimulus"].astype(np.intp)
    chose_second = stimulus == sheet["correct"]
    return 2 * ratings * stimulus + np.where(chose_second, ratings + rating, ratings - 1 - rating), ratings


def count_table(sheet: Sheet) -> Floats:
    """The raw counts, with shape (2, 2K, 1)."""
    return _table(*_cells(sheet))


def _table(cell: Indices, ratings: int) -> Floats:
    return np.bincount(cell, minlength=4 * ratings).astype(float).reshape(2, -1, 1)


def padding_for(table: Floats, chosen: float | None) -> float:
    return 1 / table.shape[1] if chosen is None else chosen


def table_status(table: Floats, padding: float) -> Status | None:
    """Test the raw counts, so that padding cannot invent a result. Convergence is for the caller to test."""
    sides = by_side(table)[..., 0]
    right, wrong = (np.flatnonzero(counts) for counts in sides.sum(0))
    d_prime = type_one(table + padding)[0][0]
    faults = {
        Status.ONE_STIMULUS: not table.sum(1).all(),
        Status.ONE_RESPONSE: not sides.sum((1, 2)).all(),
        Status.NO_ERRORS: not len(wrong),
        Status.AT_OR_BELOW_CHANCE: d_prime < 1e-12 or not len(right),
        Status.CONSTANT_CONFIDENCE: len({*right, *wrong}) == 1,
        Status.SEPARATED: len(right) and len(wrong) and (right[0] > wrong[-1] or wrong[0] > right[-1]),
        Status.LOW_D_PRIME: d_prime < LOWEST_D_PRIME,
        Status.TOO_FEW_TRIALS: table.sum() < FEWEST_TRIALS,
        Status.EMPTY_CELL: not (table + padding).all(),
    }
    return next((status for status, holds in faults.items() if holds), None)


def two_choice_spreads(sheet: Sheet, names: Collection[str], resampler: Resampler) -> dict[str, Spread]:
    cell, ratings = _cells(sheet)
    # Classes of exactly equal size are taken to be fixed by the design.
    strata = 2 if 2 * sheet["stimulus"].sum() == len(sheet) else 1
    spreads = _spreads(cell, ratings, sheet.design.padding, names, resampler, strata)
    for name in (name for name in spreads if name in TYPE_TWO and sheet.design.pools_people):
        spreads[name] = replace(spreads[name], reason=f"{POOLED} {spreads[name].reason or ''}".strip())
    return spreads


def withdrawn_spreads(sheet: Sheet, names: Collection[str], resampler: Resampler) -> dict[str, Spread]:
    """Version 1 of Cacioli (2026): wrong answers are S1, right ones S2, and median confidence is the "decision".

    Both d' and meta-d' then describe one ROC curve, so their ratio cannot see confidence getting worse.
    """
    edges = quantile_edges(sheet["confidence"], MONITORING_BINS)
    if len(edges) + 1 < MONITORING_BINS:
        reason = f"It needs eight bins of equal count, and ties leave only {len(edges) + 1}."
        return dict.fromkeys(names, Spread.without_interval(reason=reason))
    cell = MONITORING_BINS * sheet["correct"].astype(np.intp) + bin_of(sheet["confidence"], edges)
    spreads = _spreads(cell, MONITORING_BINS // 2, 0.5, WITHDRAWN.values(), resampler, strata=1)
    return {name: spreads[WITHDRAWN[name]] for name in names}


def _spreads(
    cell: Indices, ratings: int, padding: float | None, names: Collection[str], resampler: Resampler, strata: int
) -> dict[str, Spread]:
    table = _table(cell, ratings)
    added = padding_for(table, padding)
    status = table_status(table, added)
    is_fitted = not status and not set(names).isdisjoint(TYPE_TWO)

    def figures(counts: Floats) -> dict[str, Floats]:
        # Without padding a resample may have an empty cell, whose fit is the limit of a nearly empty one's.
        padded = (counts.reshape(2, 2 * ratings, -1) + added).clip(min=1e-6 if is_fitted else 0)
        d_prime, c = type_one(padded)
        meta_d = fit_meta_d(padded).meta_d if is_fitted else np.full_like(c, np.nan)
        m_ratio = ratio(meta_d, d_prime.clip(min=0))
        return {"d_prime": d_prime, "c": c, "meta_d": meta_d, "m_ratio": m_ratio, "m_diff": meta_d - d_prime}

    values = gather(map(figures, resampler.counts(cell, table.size, strata)))
    spreads = {name: Spread.percentile(drawn, str(status or Status.NOT_CONVERGED)) for name, drawn in values.items()}
    if status is Status.ONE_STIMULUS or status is Status.ONE_RESPONSE:
        spreads["d_prime"] = Spread.without_interval(reason=str(status))
        bias = np.nan if status is Status.ONE_STIMULUS else spreads["c"].value
        spreads["c"] = Spread.without_interval(bias, str(status))
    elif status is Status.NO_ERRORS:
        reason = "Every answer is right, so this value comes from the padding."
        spreads |= {name: Spread.without_interval(spreads[name].value, reason) for name in TYPE_ONE}
    elif not np.isnan(spreads["m_ratio"].value):
        spreads["m_ratio"] = _with_cautions(spreads["m_ratio"], table, spreads["d_prime"].value)
    return {name: spreads[name] for name in names}


def _with_cautions(m_ratio: Spread, table: Floats, d_prime: float) -> Spread:
    failed = f"{m_ratio.failures:.2%} of resamples have d′ ≤ 0 or no fit."
    if m_ratio.failures > FAILURES_ALLOWED:
        return Spread.without_interval(m_ratio.value, f"The interval is unbounded: {failed} Use M-diff instead.")
    errors = by_side(table)[:, 1].sum((1, 2))
    cautions = {
        "d′ is under 0.5": d_prime < 0.5,
        "there are under 200 trials": table.sum() < 200,
        "there are under 10 errors": errors.sum() < 10,
        "one of the two responses is never wrong": not errors.all(),
    }
    held = " and ".join(caution for caution, holds in cautions.items() if holds)
    notes = (held and f"Unsteady, because {held}.", failed if m_ratio.failures else "")
    return replace(m_ratio, reason=" ".join(filter(None, notes)) or None)
