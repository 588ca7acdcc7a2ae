"""How well people know what they know, beside a model on the same questions."""

from collections.abc import Callable

import numpy as np

from apps.metrics.binning import fixed_bins
from apps.metrics.discrimination import auroc2_by_person
from apps.metrics.estimate import Estimate
from apps.metrics.group import group_m_ratio
from apps.metrics.measures import score
from apps.metrics.sheet import Design as Measuring
from apps.metrics.sheet import Sheet
from apps.metrics.task import Task
from apps.metrics.two_choice import count_table
from apps.metrics.weights import Floats
from apps.reports.charts import SHARE_RIGHT
from apps.reports.document import Axis, Chart, Figure, Point, Row, Section, Table, point
from apps.reports.studies.common import Findings, Line, drawn, forest, lines_table, over_people, share
from apps.studies.design import Design
from apps.studies.trials import Trials

MODEL = "The model"
FEWEST_TRIALS = 50
BOTH_GRADES = "Nobody has both right and wrong answers."
# Confidence in one of two options starts at a half.
TWO_CHOICE = Measuring(Task.TWO_CHOICE, rating_edges=(0.6, 0.75, 0.9))


def _is_model(own: Trials) -> bool:
    return bool(own.texts("participant")[0] == MODEL)


def _mean(name: str, is_share: bool = True) -> Callable[[Trials], Estimate]:
    """The model answers each question once, so for it only the questions are a sample."""

    def compute(own: Trials) -> Estimate:
        return over_people(own[name].tolist(), "", is_share) if _is_model(own) else own.mean(own[name], is_share)

    return compute


def _auroc2(own: Trials) -> Estimate:
    if _is_model(own):
        return score(Sheet.of(Measuring(), correct=own["correct"], confidence=own["confidence"]), ["auroc2"])["auroc2"]
    areas = auroc2_by_person(own["correct"], own["confidence"], own.people, np.ones((len(own), 1)))
    return over_people(areas[:, 0].tolist(), BOTH_GRADES, is_share=True)


def gamma(own: Trials) -> float:
    """Goodman and Kruskal's: concordant minus discordant pairs, over those that are not tied."""
    right, wrong = (np.sort(own["confidence"][own["correct"] == grade]) for grade in (1, 0))
    above, below = wrong.searchsorted(right).sum(), right.searchsorted(wrong).sum()
    return float((above - below) / (above + below)) if above + below else float("nan")


def _feeling(own: Trials) -> Estimate:
    unrecalled = own.where(own["recalled"] == 0)
    lacking = "It needs right and wrong answers with different feelings, among those that a person did not recall."
    return over_people([gamma(person) for _, person in unrecalled.groups("participant")], lacking)


def _m_ratio(own: Trials) -> Estimate:
    if _is_model(own) or np.isnan(own["stimulus"]).any():
        return Estimate(None, reason="It needs the side of each right option.")
    columns = ("correct", "confidence", "stimulus")
    people = [person for _, person in own.groups("participant") if len(person) >= FEWEST_TRIALS]
    if len(people) < 2:
        return Estimate(None, reason=f"It needs two participants with {FEWEST_TRIALS} trials each.")
    sheets = {str(at): Sheet.of(TWO_CHOICE, **{n: person[n] for n in columns}) for at, person in enumerate(people)}
    return group_m_ratio({key: count_table(sheet) for key, sheet in sheets.items()}).mean


def _brier_part(name: str) -> Callable[[Trials], Estimate]:
    def compute(own: Trials) -> Estimate:
        bins = fixed_bins(own["confidence"])
        right, sure = (np.bincount(bins, own[n])[bins] / np.bincount(bins)[bins] for n in ("correct", "confidence"))
        value = ((sure - right) ** 2 if name == "reliability" else (right - own["correct"].mean()) ** 2).mean()
        return Estimate(float(value), n=len(own), reason="It runs high on few trials, and has no interval here.")

    return compute


def difficulty(trials: Trials) -> Floats:
    """The share of the other half of the people who got each row's item right. One's own answer would make the
    effect by itself. Leaving out only that one would put an item's right and wrong answers in different bands."""
    own, size = 2 * trials.items + trials.people % 2, 2 * trials.items.max() + 2
    others, right = (np.bincount(own, weights, size)[own ^ 1] for weights in (None, trials["correct"]))
    return np.asarray(np.where(others > 0, right / np.maximum(others, 1), np.nan))


def _hard_easy(trials: Trials) -> Section:
    ease, rows = difficulty(trials), []
    for label, low, high in (("Hard", -1, 0.6), ("Middling", 0.6, 0.8), ("Easy", 0.8, 1)):
        own = trials.where((ease > low) & (ease <= high))
        cells = [Figure(share(name)(own), "percent") for name in ("correct", "confidence")]
        text = f"Others were right on {'up to' if low < 0 else f'over {low:.0%}, and up to'} {high:.0%}."
        rows.append(Row(label, [*cells, Figure(own.mean(own["overconfidence"]), "points")], text, unit="trial"))
    table = Table(
        "hard-easy", "By difficulty", "Questions", ["Accuracy", "Confidence", "Overconfidence"], rows, is_dense=False
    )
    over = Table(
        "hard-easy", "Overconfidence by difficulty", "", [""], [Row(row.label, row.cells[-1:]) for row in rows]
    )
    text = "A question's difficulty comes from the other half of the participants."
    return Section("hard-easy", "The hard-easy effect", "", [table], drawn(forest(over, range(3), text, "points", 0)))


def _as_model(trials: Trials) -> Trials:
    known = trials.having("model_correct", "model_confidence")
    once = known.where(np.unique(known.items, return_index=True)[1])
    columns = {"correct": once["model_correct"], "confidence": once["model_confidence"], "item": once.texts("item")}
    return Trials(columns | {"participant": np.full(len(once), MODEL, object)})


def _with_errors(own: Trials) -> Trials:
    error = own["confidence"] - own["correct"]
    return Trials(own.columns | {"overconfidence": error, "brier": error**2})


def findings(trials: Trials, design: Design) -> Findings:
    people = {"People" if label == "All" else label: own for label, own in trials.by_condition(design).items()}
    model = _as_model(trials)
    columns = {label: _with_errors(own) for label, own in (people | ({MODEL: model} if len(model) else {})).items()}
    lines = [
        Line("Accuracy", "", _mean("correct"), link="correct"),
        Line("Confidence", "", _mean("confidence"), link="confidence"),
        Line("Overconfidence", "Confidence minus accuracy.", _mean("overconfidence", False), "points"),
        Line("Brier", "The mean squared error of confidence. 0 is best.", _mean("brier"), "score"),
        Line("Its reliability", "The part that is miscalibration. 0 is best.", _brier_part("reliability"), "fine"),
        Line(
            "Its resolution", "The part that is gained by sorting. Higher is better.", _brier_part("resolution"), "fine"
        ),
        Line(
            "AUROC2", "Within each person, and then averaged. The model's n counts questions.", _auroc2, "score", "case"
        ),
    ]
    if design.settings["task"] == "feeling":
        text = "Goodman-Kruskal gamma between the feeling and recognition, on what was not recalled."
        lines.append(Line("Feeling of knowing", text, _feeling, "signed", "participant"))
    else:
        text = f"The group's meta-d′/d′, from those with {FEWEST_TRIALS} trials. It is unsteady below about 100 each."
        lines.append(Line("M-ratio", text, _m_ratio, "score", "participant"))
    points: list[Point] = []
    for label, own in columns.items():
        bins = fixed_bins(own["confidence"])
        for part in (own.where(bins == each) for each in np.unique(bins)):
            points.append(
                point(_mean("correct")(part), "accuracy", series=label, confidence=float(part["confidence"].mean()))
            )
    x, text = Axis("confidence", "Confidence", is_whole=True), "Below the diagonal is overconfidence."
    chart = Chart(
        "reliability", "Reliability diagram", text, "bubbles", x, SHARE_RIGHT, points, guide="diagonal", is_wide=True
    )
    caution = "Unless its run was two-choice, the model had no options to choose from, so its task was harder." * bool(
        len(model)
    )
    section = Section(
        "monitoring", "Monitoring", caution, [lines_table("monitoring", "Figures", lines, columns)], [chart]
    )
    return Findings([], [section, _hard_easy(trials)])
