"""The report on a study: the whole chain, on the answers that were rated."""

from collections.abc import Callable
from hashlib import sha256

import numpy as np
from django.db.models import QuerySet

from apps.metrics.chain import LINKS, READER_RESAMPLES, Gaps, Reading, Trials, score_readings
from apps.metrics.estimate import Estimate
from apps.metrics.weights import Floats
from apps.participants.models import Response
from apps.reports.catalogue import MEASURES
from apps.reports.charts import SHARE_RIGHT, chain_chart
from apps.reports.document import Axis, Cell, Chart, Document, Figure, Row, Section, Table, counted, point
from apps.reports.options import method_line
from apps.reports.results import Work, digest
from apps.reports.summary import side
from apps.studies.design import CONDITIONS
from apps.studies.models import Study

SAME_FOR = {"stated": "The same, for what the wording conveys.", "perceived": "The same, for participants' ratings."}


def study_responses(study: Study) -> QuerySet[Response]:
    return Response.objects.filter(session__study=study).order_by("session__number", "trial")


def study_report(study: Study) -> Document | None:
    """None until there is a rating."""
    rows = study_responses(study).values_list(
        "wording__kind",
        "session__number",
        "wording__answer__question__position",
        "wording__answer__correct",
        "wording__answer__intrinsic",
        "wording__stated",
        "perceived",
    )
    table = np.array([(CONDITIONS.index(kind), *rest) for kind, *rest in rows], dtype=float)
    if not len(table):
        return None
    version = digest(study.title, sha256(table.tobytes()).hexdigest())
    return Work(study.project).kept(f"study {study.pk}", version, lambda: _document(study.title, table))


def _document(title: str, table: Floats) -> Document:
    condition, person, item, correct, intrinsic, stated, perceived = table.T
    people, items = (np.unique(column, return_inverse=True)[1] for column in (person, item))
    links = {"intrinsic": intrinsic, "stated": stated, "perceived": perceived}
    readings, difference = score_readings(
        {
            kind.value: Trials(people[rows], items[rows], correct[rows], {k: v[rows] for k, v in links.items()})
            for index, kind in enumerate(CONDITIONS)
            if (rows := condition == index).any()
        }
    )
    took_part = len(np.unique(person))
    sentences = [f"{counted(len(table), 'rating')} from {counted(took_part, 'participant')}, finished or not."]
    if difference and difference.discrimination.value is not None:
        claims = {-1: "helped readers to spot errors", 1: "made errors harder to spot"}
        claim = claims.get(side(difference.discrimination, 0), "made no clear difference to spotting errors")
        sentences.append(
            f"Hedging {claim}: it moved the discrimination gap by {Figure(difference.discrimination, 'signed')}."
        )
    text = (
        "AUROC2 is averaged over the participants who met both right and wrong answers. Few ratings cannot rule out "
        "good calibration, so ECE's interval often starts at 0. "
    )
    if took_part == 1:
        text += "With one participant, the intervals describe that person alone."
    else:
        text += "The intervals allow for the choice of both participants and answers."
    section = Section(
        "reading", "Reading: what do people take from it?", text, [_table(readings, difference)], _charts(readings)
    )
    return Document(title, sentences, [], [section], method_line(READER_RESAMPLES))


def _charts(readings: dict[str, Reading]) -> list[Chart]:
    links = {(wording, name): link for wording, reading in readings.items() for name, link in reading.links.items()}
    means = {(*key, grade): (getattr(link, grade), "") for key, link in links.items() for grade in ("right", "wrong")}
    points = [
        point(
            part.accuracy, "accuracy", panel=f"{wording.capitalize()} wording", series=name, confidence=part.confidence
        )
        for (wording, name), link in links.items()
        for part in link.bins
    ]
    explanation = "The share right at each level of confidence. Below the diagonal is overconfidence."
    x = Axis("confidence", "Confidence", is_whole=True)
    return [
        chain_chart(means),
        Chart(
            "reliability",
            "Reliability diagram",
            explanation,
            "bubbles",
            x,
            SHARE_RIGHT,
            points,
            guide="diagonal",
            is_wide=True,
        ),
    ]


def _table(readings: dict[str, Reading], difference: Gaps | None) -> Table:
    def cells(pick: Callable[[Reading], Estimate], style: str = "score", change: Estimate | None = None) -> list[Cell]:
        last: list[Cell] = [Figure(change, style) if change else None] if difference else []
        return [*(Figure(pick(reading), style) for reading in readings.values()), *last]

    def by_link(name: str, link: str, unit: str) -> Row:
        label, explanation = f"{MEASURES[name].label}, {link}", SAME_FOR.get(link, MEASURES[name].explanation)
        return Row(label, cells(lambda reading: getattr(reading.links[link], name)), explanation, link=link, unit=unit)

    rows = [
        Row(
            "Calibration gap",
            cells(lambda reading: reading.gaps.calibration, "signed", difference.calibration if difference else None),
            "Perceived ECE minus intrinsic ECE. Above 0, readers are worse calibrated than the model. "
            "With few answers it runs low, which its interval allows for.",
            link="perceived",
            unit="rating",
        ),
        Row(
            "Discrimination gap",
            cells(
                lambda reading: reading.gaps.discrimination, "signed", difference.discrimination if difference else None
            ),
            "Intrinsic AUROC2 minus perceived AUROC2. Above 0, readers spot errors less well than the model.",
            link="perceived",
            unit="participant",
        ),
        Row(
            "Accuracy",
            cells(lambda reading: reading.accuracy, "percent"),
            "The share of ratings that were of a right answer.",
            link="correct",
            unit="rating",
        ),
        *(by_link("auroc2", link, "participant") for link in LINKS),
        *(by_link("ece", link, "rating") for link in LINKS),
    ]
    columns = [*map(str.capitalize, readings), *["Hedged minus original"] * bool(difference)]
    return Table("reading", "Reading", "Figure", columns, rows, is_dense=False)
