"""A run's and a study's figures, computed from their stored rows."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, cast

import numpy as np
from django.core.cache import cache
from django.db.models import QuerySet

from apps.metrics.calibration import chance_ece
from apps.metrics.chain import Gaps, Link, Reading, Trials, score_link, score_readings
from apps.metrics.estimate import Estimate, proportion
from apps.metrics.faithfulness import Faithfulness, correlation, score_response, score_run
from apps.metrics.weights import Floats
from apps.participants.models import Response
from apps.runs.models import Run, Wording
from apps.runs.queries import worded_answers
from apps.studies.design import CONDITIONS
from apps.studies.models import Study

Result = TypeVar("Result")
Panels = dict[str, dict[str, Link]]


@dataclass(frozen=True)
class RunScores:
    answers: int
    declined: int
    truncated: int
    accuracy: Estimate
    intrinsic: Link
    chance_ece: Estimate
    stated: dict[str, Link]
    faithfulness: dict[str, Faithfulness]
    correlation: dict[str, Estimate]

    @property
    def ungraded(self) -> int:
        return self.answers - self.accuracy.n

    @property
    def panels(self) -> Panels:
        return {kind: {"intrinsic": self.intrinsic, "stated": link} for kind, link in self.stated.items()}

    def metrics(self) -> dict[str, Estimate]:
        """The figures by their public names: monitoring by intrinsic confidence, and the original wording's."""
        original = self.faithfulness["original"]
        return {
            "accuracy": self.accuracy,
            "auroc2": self.intrinsic.auroc2,
            "ece": self.intrinsic.ece,
            "brier": self.intrinsic.brier,
            "mfg": original.mfg,
            "cmfg": original.cmfg,
            "cmfg_star": original.cmfg_star,
        }


@dataclass(frozen=True)
class StudyScores:
    readings: dict[str, Reading]
    difference: Gaps | None
    people: int
    responses: int

    @property
    def panels(self) -> Panels:
        return {kind: reading.links for kind, reading in self.readings.items()}


def run_scores(run: Run) -> RunScores:
    rows = worded_answers(run).values_list("correct", "intrinsic", "stated", "hedged_stated", "declined", "truncated")
    return _remembered(_score_answers, np.array(rows, dtype=float).reshape(-1, 6))


def left_out(run: Run) -> dict[tuple[str, int], list[str]]:
    """What some answers lack, by the reason and how many they are."""
    sources = {
        "grade": run.answers.filter(correct=None).values_list("grade_reason", flat=True),
        "intrinsic confidence": run.answers.filter(intrinsic=None).values_list("intrinsic_reason", flat=True),
        "stated confidence": Wording.objects.filter(answer__run=run, stated=None).values_list(
            "stated_reason", flat=True
        ),
    }
    lacking: dict[tuple[str, int], list[str]] = {}
    for what, reasons in sources.items():
        for counted in Counter(reasons).most_common():
            lacking.setdefault(counted, []).append(what)
    return lacking


def study_responses(study: Study) -> QuerySet[Response]:
    return Response.objects.filter(session__study=study).order_by("session__number", "trial")


def study_scores(study: Study) -> StudyScores:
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
    return _remembered(_score_responses, table.reshape(-1, 7))


def _remembered(score: Callable[[Floats], Result], table: Floats) -> Result:
    """Cache by the rows themselves, so that a cached figure can never be stale."""
    key = f"{score.__name__}:{hashlib.sha256(table.tobytes()).hexdigest()}"
    return cast(Result, cache.get_or_set(key, lambda: score(table), timeout=None))


def _score_answers(table: Floats) -> RunScores:
    correct, intrinsic, original, hedged, declined, truncated = table.T
    stated = {"original": original, "hedged": hedged}
    return RunScores(
        answers=len(table),
        declined=int(declined.sum()),
        truncated=int(truncated.sum()),
        accuracy=proportion(int(np.nansum(correct)), int((~np.isnan(correct)).sum()), "No answer is graded."),
        intrinsic=score_link(correct, intrinsic),
        chance_ece=chance_ece(intrinsic[~np.isnan(correct + intrinsic)]),
        correlation={kind: correlation(column, intrinsic) for kind, column in stated.items()},
        stated={kind: score_link(correct, column) for kind, column in stated.items()},
        faithfulness={kind: _faithfulness(column, intrinsic) for kind, column in stated.items()},
    )


def _faithfulness(stated: Floats, intrinsic: Floats) -> Faithfulness:
    """A short answer is one unit. A NaN in either column comes out as a missing row."""
    scored = [score_response([unit]) for unit in zip(stated.tolist(), intrinsic.tolist(), strict=True)]
    return score_run(*np.array(scored, dtype=float).reshape(-1, 2).T)


def _score_responses(table: Floats) -> StudyScores:
    condition, person, item, correct, intrinsic, stated, perceived = table.T
    people, items = (np.unique(column, return_inverse=True)[1] for column in (person, item))
    links = {"intrinsic": intrinsic, "stated": stated, "perceived": perceived}
    conditions = {
        kind.value: Trials(people[rows], items[rows], correct[rows], {k: v[rows] for k, v in links.items()})
        for index, kind in enumerate(CONDITIONS)
        if (rows := condition == index).any()
    }
    return StudyScores(*score_readings(conditions), people=len(np.unique(person)), responses=len(table))
