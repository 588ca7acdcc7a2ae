"""Every measure by name. The task and the kind of confidence decide which of them a sheet gets."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from apps.metrics import calibration, faithfulness, monitoring, two_choice
from apps.metrics.bootstrap import RESAMPLES, Resampler, gather
from apps.metrics.estimate import Estimate, proportion
from apps.metrics.sheet import Design, Sheet
from apps.metrics.spread import Spread
from apps.metrics.task import Task
from apps.metrics.weights import mean

GRADED = ("correct", "confidence")
NOT_A_PROBABILITY = "Confidence is not a probability here, so it has no calibration."
NOT_TWO_CHOICE = "It is defined only for two-choice tasks."
ONLY_OPEN_ENDED = "The withdrawn method was proposed for open-ended answers only."
HAS_REPEATS = "It assumes that each question is asked once."
NO_GRADED = "No answer has both a grade and a confidence."


@dataclass(frozen=True)
class Family:
    """Measures that need the same columns, and so share their resamples."""

    names: tuple[str, ...]
    needs: tuple[str, ...]
    spreads: Callable[[Sheet, Collection[str], Resampler], dict[str, Spread]]
    reason_if_empty: str = NO_GRADED


def _accuracy_spreads(sheet: Sheet, names: Collection[str], resampler: Resampler) -> dict[str, Spread]:
    """The extra rows matter where two conditions seldom disagree, however many questions they have."""
    counts = resampler.counts(sheet["correct"].astype(np.intp), 2)
    counts = resampler.with_extra_rows(counts, np.full(2, monitoring.EXTRA_OF_A_GRADE), sheet.repeats)
    return {"accuracy": Spread.percentile(gather({"": mean(np.arange(2.0), part)} for part in counts)[""])}


FAMILIES = (
    Family(("accuracy",), ("correct",), _accuracy_spreads, "No answer is graded."),
    Family((*monitoring.ON_ANY_SCALE, *monitoring.ON_PROBABILITIES), GRADED, monitoring.monitoring_spreads),
    Family((*two_choice.TYPE_ONE, *two_choice.TYPE_TWO), (*GRADED, "stimulus"), two_choice.two_choice_spreads),
    Family(tuple(two_choice.WITHDRAWN), GRADED, two_choice.withdrawn_spreads),
    Family(
        faithfulness.NAMES,
        ("stated", "intrinsic"),
        faithfulness.faithfulness_spreads,
        "No answer has both a stated and an intrinsic confidence.",
    ),
)
FAMILY_OF = {name: family for family in FAMILIES for name in family.names}


def _distinct_values(sheet: Sheet) -> Estimate:
    return Estimate(len(np.unique(sheet["confidence"])), n=len(sheet), reason="A count, so it has no interval.")


def _shuffle_p(sheet: Sheet) -> Estimate:
    if sheet.repeats > 1:
        return Estimate(None, n=len(sheet), reason=HAS_REPEATS)
    p = monitoring.shuffle_p(sheet)
    return Estimate(None, n=len(sheet), reason=monitoring.ONE_OUTCOME) if np.isnan(p) else Estimate(p, n=len(sheet))


def _ece_by_chance(sheet: Sheet) -> Estimate:
    if sheet.repeats > 1:
        return Estimate(None, n=len(sheet), reason=HAS_REPEATS)
    return calibration.chance_ece(sheet["confidence"])


# These are not resampled, so they cannot be compared between conditions.
DIRECT: dict[str, Callable[[Sheet], Estimate]] = {
    "distinct_values": _distinct_values,
    "meta_i2r_p": _shuffle_p,
    "ece_by_chance": _ece_by_chance,
    "largest_gap": lambda sheet: calibration.largest_gap(sheet["correct"], sheet["confidence"], sheet.repeats),
}


def why_not(design: Design, name: str) -> str | None:
    if name in (*monitoring.ON_PROBABILITIES, "ece_by_chance", "largest_gap") and not design.is_probability:
        return NOT_A_PROBABILITY
    if name in (*two_choice.TYPE_ONE, *two_choice.TYPE_TWO) and design.task is not Task.TWO_CHOICE:
        return NOT_TWO_CHOICE
    if name in two_choice.WITHDRAWN and design.task is not Task.OPEN_ENDED:
        return ONLY_OPEN_ENDED
    return None


def usable_rows(sheet: Sheet, name: str) -> Sheet:
    return sheet.having(*FAMILY_OF[name].needs)


def spread_of(rows: Sheet, name: str, resampler: Resampler) -> Spread:
    """One measure, on rows that `usable_rows` has picked."""
    family = FAMILY_OF[name]
    if reason := why_not(rows.design, name) or (None if len(rows) else family.reason_if_empty):
        return Spread.without_interval(reason=reason)
    return family.spreads(rows, [name], resampler)[name]


def estimate_of(rows: Sheet, name: str, spread: Spread) -> Estimate:
    estimate = spread.estimate(len(rows))
    right = int(np.nansum(rows["correct"]))
    if name == "accuracy" and len(rows) and rows.repeats == 1:
        return proportion(right, len(rows))
    return replace(estimate, n={"confidence_right": right, "confidence_wrong": len(rows) - right}.get(name, len(rows)))


def score(sheet: Sheet, names: Collection[str], resamples: int = RESAMPLES) -> dict[str, Estimate]:
    """The named measures. One that cannot be had comes with its reason."""
    scores = {name: Estimate(None, reason=reason) for name in names if (reason := why_not(sheet.design, name))}
    for family in FAMILIES:
        if wanted := [name for name in family.names if name in names and name not in scores]:
            if len(rows := sheet.having(*family.needs)):
                spreads = family.spreads(rows, wanted, rows.resampler(resamples))
                scores |= {name: estimate_of(rows, name, spread) for name, spread in spreads.items()}
            else:
                scores |= dict.fromkeys(wanted, Estimate(None, reason=family.reason_if_empty))
    graded = sheet.having(*GRADED)
    for name in set(names) - scores.keys():
        scores[name] = DIRECT[name](graded) if len(graded) else Estimate(None, reason=NO_GRADED)
    return {name: scores[name] for name in names}
