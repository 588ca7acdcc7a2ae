"""How people rely on advice."""

import numpy as np

from apps.metrics.crossed import crossed_mean
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Mask
from apps.reports.document import Figure, Section
from apps.reports.studies.common import Findings, Line, drawn, forest, lines_table, share
from apps.studies.design import Design
from apps.studies.trials import Trials


def _good(own: Trials) -> Mask:
    return own["right_advice"] > 0.5


def _bad(own: Trials) -> Mask:
    return own["right_advice"] < 0.5


def _complementarity(own: Trials) -> Estimate:
    better = max(own["right_before"], own["right_advice"], key=lambda values: values.mean())
    return own.mean(own["right_after"] - better)


def _resisted(own: Trials, name: str, among: Mask) -> Estimate:
    return own.mean(np.where(among, 1 - own[name], np.nan), is_share=True)


ACCURACY = [
    Line("Before the advice", "", share("right_before"), link="perceived"),
    Line("The adviser", "Advice under 50% counts for the other option.", share("right_advice"), link="intrinsic"),
    Line("After the advice", "", share("right_after"), link="perceived"),
    Line("Complementarity", "After, minus the better of the person and the adviser alone.", _complementarity, "points"),
]
RELIANCE = [
    Line("Agreement", "The final answer is the advised one, of all trials.", share("followed")),
    Line("Switch rate", "Moved to the advice, of the trials where the first answer differed.", share("switched")),
    Line("Over-reliance", "Followed the advice, of the trials where it was wrong.", share("followed", _bad)),
    Line(
        "Under-reliance",
        "Did not follow it, of those where it was right.",
        lambda own: _resisted(own, "followed", _good(own)),
    ),
    Line("Relative AI reliance", "Moved to it, where it was right and the person wrong.", share("switched", _good)),
    Line(
        "Relative self-reliance",
        "Kept their answer, where that was right and the advice wrong.",
        lambda own: _resisted(own, "switched", _bad(own)),
    ),
    Line(
        "Weight of advice",
        "How far the probability moved toward the adviser's, clipped to 0-1 in each trial where the two differed.",
        lambda own: own.mean(own["weight"].clip(0, 1)),
        "score",
    ),
    Line(
        "Weight of advice, raw",
        "The same, not clipped.",
        lambda own: crossed_mean(own["weight"], own.people, own.items),
        "score",
    ),
]


def findings(trials: Trials, design: Design) -> Findings:
    conditions = trials.by_condition(design)
    accuracy = lines_table("accuracy", "Accuracy", ACCURACY, conditions)
    reliance = lines_table("reliance", "Reliance", RELIANCE, conditions)
    before, adviser, after = (trials[name].mean() for name in ("right_before", "right_advice", "right_after"))
    sentences = [
        f"People were {before:.1%} right alone and {after:.1%} with advice that was {adviser:.1%} right. "
        f"Where they disagreed with it, {Figure(share('switched')(trials), 'percent')} switched."
    ]
    return Findings(
        sentences,
        [
            Section(
                "accuracy", "Accuracy", "", [accuracy], drawn(forest(accuracy, range(3), "The share of right answers."))
            ),
            Section(
                "reliance",
                "Reliance",
                "Each n is its figure's denominator.",
                [reliance],
                drawn(forest(reliance, (1, 2, 3), "Ideally both kinds of misplaced reliance are 0.")),
            ),
        ],
    )
