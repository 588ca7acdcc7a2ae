"""The tables of figures, with a line on each, as pages, CSV files and commands show them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from apps.metrics.chain import LINKS, Reading
from apps.metrics.estimate import Estimate
from apps.reports.scores import RunScores, StudyScores

CSV_HEADER = ["rows", "figure", "wording", "value", "low", "high", "n", "reason"]
DIFFERENCE = "hedged minus original"

AUROC2 = {
    "intrinsic": "The chance that a right answer gets more confidence than a wrong one. 0.5 is chance.",
    "stated": "The same, for the probability that the wording conveys.",
    "perceived": "The same, for participants' ratings.",
}
ECE = {
    "intrinsic": "The mean gap between confidence and the share right, over ten bins. 0 is best.",
    "stated": AUROC2["stated"],
    "perceived": AUROC2["perceived"],
}


@dataclass(frozen=True)
class Figure:
    """A row of a table. `estimates` is keyed by wording, or by "" if the wording plays no part."""

    name: str
    explanation: str
    estimates: dict[str, Estimate]
    link: str = "correct"
    style: str = "score"
    unit: str = "answer"


def monitoring_figures(scores: RunScores) -> list[Figure]:
    intrinsic = scores.intrinsic
    return [
        Figure("Accuracy", "The share of graded answers that are right.", {"": scores.accuracy}, style="percent"),
        Figure("AUROC2, intrinsic", AUROC2["intrinsic"], {"": intrinsic.auroc2}, "intrinsic"),
        Figure("ECE, intrinsic", ECE["intrinsic"], {"": intrinsic.ece}, "intrinsic"),
        Figure(
            "ECE by chance",
            "What a perfectly calibrated model would show on this few answers, with its 95% range.",
            {"": scores.chance_ece},
            "intrinsic",
        ),
        Figure(
            "Brier, intrinsic", "The mean squared error of confidence. 0 is best.", {"": intrinsic.brier}, "intrinsic"
        ),
    ]


def expression_figures(scores: RunScores) -> list[Figure]:
    faithfulness, stated = scores.faithfulness.items(), scores.stated.items()
    return [
        Figure(
            "cMFG*",
            "How well stated confidence matches intrinsic confidence, across its range. 1 is best.",
            {kind: score.cmfg_star for kind, score in faithfulness},
            "stated",
        ),
        Figure(
            "cMFG* of the best constant",
            "What always stating one and the same confidence would score. A wording should beat it.",
            {kind: score.best_constant for kind, score in faithfulness},
            "stated",
        ),
        Figure("Correlation", "Pearson's r between stated and intrinsic confidence.", scores.correlation, "stated"),
        Figure(
            "AUROC2, stated",
            "How well the wording alone tells right answers from wrong ones. 0.5 is chance.",
            {kind: link.auroc2 for kind, link in stated},
            "stated",
        ),
        Figure(
            "ECE, stated",
            "How far the wording's confidence is from the share right. 0 is best.",
            {kind: link.ece for kind, link in stated},
            "stated",
        ),
    ]


def reading_figures(scores: StudyScores) -> list[Figure]:
    def each(pick: Callable[[Reading], Estimate]) -> dict[str, Estimate]:
        return {kind: pick(reading) for kind, reading in scores.readings.items()}

    calibration, discrimination = each(lambda r: r.gaps.calibration), each(lambda r: r.gaps.discrimination)
    if scores.difference:
        calibration[DIFFERENCE] = scores.difference.calibration
        discrimination[DIFFERENCE] = scores.difference.discrimination
    links = {link: {kind: reading.links[link] for kind, reading in scores.readings.items()} for link in LINKS}
    return [
        Figure(
            "Calibration gap",
            "Perceived ECE minus intrinsic ECE. Above 0, readers are worse calibrated than the model. "
            "With few answers it runs low, which its interval allows for.",
            calibration,
            "perceived",
            "signed",
            "rating",
        ),
        Figure(
            "Discrimination gap",
            "Intrinsic AUROC2 minus perceived AUROC2. Above 0, readers spot errors less well than the model.",
            discrimination,
            "perceived",
            "signed",
            "participant",
        ),
        Figure(
            "Accuracy",
            "The share of ratings that were of a right answer.",
            each(lambda reading: reading.accuracy),
            style="percent",
            unit="rating",
        ),
        *(
            Figure(f"AUROC2, {link}", AUROC2[link], {k: v.auroc2 for k, v in by.items()}, link, unit="participant")
            for link, by in links.items()
        ),
        *(
            Figure(f"ECE, {link}", ECE[link], {k: v.ece for k, v in by.items()}, link, unit="rating")
            for link, by in links.items()
        ),
    ]


def as_table(figures: list[Figure]) -> dict[str, object]:
    """Lay figures out with a column for each wording that any of them has."""
    columns = list(dict.fromkeys(wording for figure in figures for wording in figure.estimates))
    rows = [(figure, [(column, figure.estimates.get(column)) for column in columns]) for figure in figures]
    return {"columns": columns, "rows": rows}


def csv_rows(run: RunScores, study: StudyScores | None = None) -> Iterator[list[object]]:
    tables = {
        "all answers of the run": [*monitoring_figures(run), *expression_figures(run)],
        "ratings in the study": reading_figures(study) if study else [],
    }
    for rows, figures in tables.items():
        for figure in figures:
            for wording, e in figure.estimates.items():
                yield [rows, figure.name, wording, e.value, e.low, e.high, e.n, e.reason]
