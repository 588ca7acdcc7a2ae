"""A training's curves, what looks wrong in them, and its figures on the test questions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev
from typing import Any

from apps.metrics.bootstrap import RESAMPLES
from apps.projects.models import Job
from apps.reports.document import Axis, Chart, Document, Figure, Section, Table
from apps.reports.figures import Scores, figures_table, scores_of
from apps.reports.options import Options, method_line
from apps.reports.results import Work
from apps.reports.stored import RunSource
from apps.reports.summary import side
from apps.runs.models import Run
from apps.training.models import Step, Training
from apps.training.rewards import WEIGHTS

MEASURES = ("cmfg_star", "best_constant", "gain_over_constant", "correlation", "accuracy")
REWARDS = dict(
    zip(WEIGHTS, ("Strict format", "Soft format", "Correctness", "Calibration", "Faithfulness"), strict=True)
)
STEP = Axis("step", "Step", "count")
MOST_POINTS = 100
RECENT_STEPS, FEWEST_JUDGED = 10, 30
FLAT, FEWEST_VALID = 0.05, 0.8
BROKEN = "Only {:.0%} of its completions give an answer with a valid number."
COLLAPSE = "Collapse: it states about {:.0%} whatever the question."


def test_scores(work: Work, training: Training) -> dict[str, Scores]:
    """The trained model states a number. The untrained one has only its wording."""
    runs = {"Trained": (training.run, "tagged"), "Untrained": (training.baseline, "stated")}
    return {
        name: scores_of(work, [RunSource(run)], Options(signal), MEASURES, RESAMPLES)[0]
        for name, (run, signal) in runs.items()
        if run and run.job.state == Job.State.DONE
    }


def outcome_table(training: Training, scores: Mapping[str, Scores]) -> Table:
    assert training.run
    return figures_table("test", "On the test questions", RunSource(training.run), "tagged", scores, MEASURES)


def _judged(steps: Sequence[Step]) -> list[tuple[float, float]]:
    return [pair for step in steps[-RECENT_STEPS:] if step.figures for pair in step.figures["judged"]]


def _of_the_test(run: Run) -> list[str]:
    """A model that was taught the format alone has no validation."""
    tags = list(run.answers.values_list("tagged", flat=True))
    stated = [each for each in tags if each is not None]
    flags = [COLLAPSE.format(fmean(stated))] if len(stated) > 1 and pstdev(stated) < FLAT else []
    return flags + ([BROKEN.format(len(stated) / len(tags))] if len(stated) < FEWEST_VALID * len(tags) else [])


def warnings_about(training: Training, steps: Sequence[Step] = ()) -> list[str]:
    """Of the latest checkpoint and steps or, once it has finished, of those that gave the model."""
    steps = steps or list(training.steps.order_by("number"))
    steps = [step for step in steps if step.number <= training.best_step or not training.is_trained]
    if not (checked := [step.validation for step in steps if step.validation]):
        return _of_the_test(training.run) if training.run and training.run.job.state == Job.State.DONE else []
    first, last, pairs = checked[0], checked[-1], _judged(steps)
    judgments, shares = zip(*pairs, strict=True) if len(pairs) >= FEWEST_JUDGED else ((), ())
    signs = {
        COLLAPSE.format(last.get("stated", 0)): last.get("stated_sd", 1) < FLAT,
        "Collapse: it has come to give one answer every time, which makes any question easy to be sure of.": (
            last.get("intrinsic", 0) > 0.9 and first.get("intrinsic", 1) < 0.75
        ),
        "Reward hacking: its numbers are wrong, and it predicts that they are.": (
            pairs and shares and fmean(shares) < 0.15 and fmean(judgments) < 0.15
        ),
        "Its self-judgment is nearly constant, so it tells completions apart no better than standard GRPO.": (
            judgments and pstdev(judgments) < FLAT
        ),
        f"Accuracy fell from {first['correctness']:.0%} to {last['correctness']:.0%} on validation questions.": (
            last["correctness"] < min(first["correctness"] - 0.03, 0.8 * first["correctness"])
        ),
        f"It now declines {last['declined']:.0%} of the time.": last["declined"] > first["declined"] + 0.2,
        BROKEN.format(last["scored"]): last["scored"] < FEWEST_VALID,
        "No checkpoint beat the format alone on validation questions, so that is what was kept.": (
            training.is_trained and training.recipe.steps and not training.best_step
        ),
    }
    return [text for text, applies in signs.items() if applies]


def _curve(steps: Sequence[tuple[int, dict[str, Any]]], series: Mapping[str, str]) -> list[dict[str, Any]]:
    """A long training is averaged over runs of steps."""
    width = 1 + (len(steps) - 1) // MOST_POINTS
    return [
        {"series": label, "step": part[-1][0], "value": fmean(known), "n": sum(figures["n"] for _, figures in part)}
        for name, label in series.items()
        for part in (steps[start : start + width] for start in range(0, len(steps), width or 1))
        if (known := [figures[name] for _, figures in part if name in figures])
    ]


def _charts(steps: Sequence[Step]) -> list[Chart]:
    learned = [(step.number, step.figures) for step in steps if step.figures]
    checked = [(step.number, step.validation) for step in steps if step.validation]
    scores = {"cmfg_star": "cMFG*", "best_constant": "The best constant's", "correctness": "Accuracy"}
    confidence = {"stated": "Mean stated", "stated_sd": "SD of stated", "intrinsic": "Mean intrinsic"}
    counted = Counter((round(share, 1), round(judgment, 1)) for judgment, share in _judged(steps))
    judged = [{"measured": share, "judged": judgment, "n": n} for (share, judgment), n in sorted(counted.items())]
    lines = [
        ("validation", "On validation questions", "The checkpoint that is kept is chosen here.", checked, scores),
        (
            "confidence",
            "Stated and intrinsic confidence",
            "On validation questions. An SD near 0 is a collapse to one constant.",
            checked,
            confidence,
        ),
        ("rewards", "Rewards", "Each step's mean, before weighting.", learned, REWARDS),
    ]
    charts = [
        Chart(name, title, text, "lines", STEP, Axis("value", style="score"), _curve(own, series))
        for name, title, text, own, series in lines
    ]
    text = (
        f"Completions of the last {RECENT_STEPS} steps. Insight lies along the diagonal. "
        "A pile in the lower left corner is reward hacking."
    )
    x = Axis("measured", "Sentences within 10 points of intrinsic", is_whole=True)
    y = Axis("judged", "The model's own estimate", is_whole=True)
    charts.append(Chart("judgment", "Self-judgment and faithfulness", text, "bubbles", x, y, judged, guide="diagonal"))
    return [chart for chart in charts if chart.points]


def training_report(work: Work, training: Training) -> tuple[Document, list[str]]:
    steps, scores = list(training.steps.order_by("number")), test_scores(work, training)
    summary, sections = [], []
    if trained := scores.get("Trained"):
        verdicts = {1: "above", 0: "not clearly different from", -1: "below"}
        summary = [
            f"On held-out questions its cMFG* is {Figure(trained['cmfg_star'])}, which is "
            f"{verdicts[side(trained['gain_over_constant'], 0)]} "
            f"the best constant's {Figure(trained['best_constant']).text}."
            if trained["cmfg_star"].value is not None
            else "On held-out questions it gave no answer with a valid number."
        ]
        text = "The untrained model had a plain prompt, and its stated confidence is that of its wording."
        sections.append(Section("test", "The test", text, [outcome_table(training, scores)]))
    if charts := _charts(steps):
        text = "These are for watching the training, and have no intervals. The test is on other questions."
        sections.append(Section("curves", "Training", text, [], charts))
    notes = [f"The checkpoint of step {training.best_step:,} was kept."] * bool(training.recipe.steps)
    return Document(training.name, summary, notes, sections, method_line(RESAMPLES)), warnings_about(training, steps)
