"""Simulated participants. They do not read: all that differs between conditions is the effect that is planted."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from random import Random
from typing import Any
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.errors import UserError
from apps.metrics.estimate import proportion
from apps.participants.joining import emptiest_cell, new_session
from apps.participants.models import Mode, Outcome, ParticipantSession, Rehearsal, Response
from apps.participants.sessions import new_response
from apps.projects.jobs import cancel_job, queue_job
from apps.projects.leases import Lease
from apps.projects.models import Queue
from apps.studies.design import CHECK, INSTRUCTIONS, QUESTIONNAIRE, TRIAL, Design, Row, Step, questions_in
from apps.studies.models import Study, design_of
from apps.studies.plans import next_step, plan_for, record_of, row_of
from apps.studies.studies import locked
from apps.studies.trials import Trials, contrast_of

LIMITS = {"participants": (2, 2000), "effect": (-0.3, 0.3), "noise": (0, 0.2), "slopes": (0, 0.1), "repeats": (0, 2000)}
LEVELS_SD = 0.05
AT_ONCE = 50


@dataclass(frozen=True)
class Assumptions:
    """On the main contrast's measure, from 0 to 1. `noise` is the SD from trial to trial, and `slopes` that of the
    effect from person to person and from item to item."""

    participants: int
    effect: float = 0.05
    noise: float = 0.1
    slopes: float = 0.03
    repeats: int = 200
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UserError(f"The {name} must be from {low:g} to {high:g}.")


class World:
    """One imagined running of a study, with items and people of its own."""

    def __init__(self, design: Design, assumptions: Assumptions, repeat: int) -> None:
        self.design, self.assumed, self.random = design, assumptions, Random(f"{assumptions.seed} {repeat}")
        self.items = [self._traits() for _ in design.items]

    def _traits(self) -> tuple[float, float]:
        return self.random.gauss(0, LEVELS_SD), self.random.gauss(0, self.assumed.slopes)

    def cells(self) -> Iterator[int]:
        taken: Counter[int] = Counter()
        for _ in range(self.assumed.participants):
            taken[cell := emptiest_cell(self.design, taken, self.random, False) or 0] += 1
            yield cell

    def answers(self, plan: Sequence[Step]) -> Iterator[tuple[int, Row]]:
        """One person's records, each with its step."""
        person, at, carried = self._traits(), 0, dict[int, Row]()
        while at < len(plan):
            step = plan[at]
            earlier = carried.pop(step["item"]) if step.get("needs") else {}
            record = record_of(self.design, step, self._values(step, earlier, person), earlier)
            if step.get("keeps"):
                carried[step["item"]] = record
            yield at, record
            at = next_step(plan, at, record) or len(plan)

    def _values(self, step: Step, earlier: Row, person: tuple[float, float]) -> dict[str, Any]:
        design, main = self.design, self.design.contrast
        if step["kind"] == CHECK:
            return {"colour": step["target"]}
        if step["kind"] == INSTRUCTIONS:
            return {f"q{n}": each.right[0] for n, each in enumerate(questions_in(design.settings["comprehension"]), 1)}
        if step["kind"] == QUESTIONNAIRE:
            return {f"q{n + 1}": None for n in range(len(questions_in(design.settings["questionnaire"])))}
        item = self.items[step.get("item") or 0]
        # A factor's effect is split evenly about the baseline. With no factor it is all on one side.
        side = {main.first: -0.5, main.second: 0.5}.get(step["levels"][main.factor], 0) if main and main.factor else 1
        mean = design.baseline(step) + person[0] + item[0] + self.random.gauss(0, self.assumed.noise)
        mean += side * (self.assumed.effect + person[1] + item[1]) * bool(main)
        return design.respond(step, earlier, min(max(mean, 0), 1), self.random)

    def trials(self) -> Trials:
        def rows() -> Iterator[Row]:
            for number, cell in enumerate(self.cells()):
                plan = plan_for(self.design, cell, self.random)
                for at, record in self.answers(plan):
                    if plan[at]["role"] == TRIAL:
                        yield {"participant": number} | row_of(self.design, plan[at]["item"], record)

        return Trials.of(rows())


def power_of(
    design: Design, assumptions: Assumptions, on_repeat: Callable[[int], None] = lambda done: None
) -> dict[str, Any]:
    """How often the main contrast's interval leaves out 0, and its mean over the repeats."""
    if not design.contrast or not assumptions.repeats:
        return {"contrast": None, "power": None, "mean_estimate": None}
    found = []
    for repeat in range(assumptions.repeats):
        found.append(contrast_of(World(design, assumptions, repeat).trials(), design.contrast, design))
        on_repeat(repeat + 1)
    called = sum(each.low is not None and each.high is not None and each.low * each.high > 0 for each in found)
    values = [each.value for each in found if each.value is not None]
    return {
        "contrast": design.describe(design.contrast),
        "power": proportion(called, len(found)).as_json(),
        "mean_estimate": float(np.mean(values)) if values else None,
    }


@transaction.atomic
def start_rehearsal(*, study: Study, assumptions: Assumptions) -> Rehearsal:
    """It takes the place of the last one, and of its simulated participants."""
    study = locked(study)
    if earlier := Rehearsal.objects.filter(study=study).select_related("job").first():
        cancel_job(job=earlier.job)
    job = queue_job(project=study.project, handler="apps.participants.simulation.rehearse", queue=Queue.DEFAULT)
    fields = {"version": study.current, "job": job, "assumptions": asdict(assumptions), "result": None}
    return Rehearsal.objects.update_or_create(study=study, defaults=fields)[0]


def rehearse(lease: Lease) -> None:
    if (rehearsal := Rehearsal.objects.filter(job=lease.job_id).select_related("study", "version").first()) is None:
        return
    study, assumed = rehearsal.study, Assumptions(**rehearsal.assumptions)
    study.current, study.design = rehearsal.version, design_of(rehearsal.version.digest)
    world = World(study.design, assumed, 0)
    cells = list(world.cells())
    while old := list(study.sessions.filter(mode=Mode.SIMULATED).values_list("pk", flat=True)[:AT_ONCE]):
        with lease.saving():
            ParticipantSession.objects.filter(pk__in=old).delete()
    for start in range(0, len(cells), AT_ONCE):
        lease.report("Simulating", start, len(cells), "participants")
        sessions = [
            new_session(study, Mode.SIMULATED, 0, uuid4(), cell, world.random)
            for cell in cells[start : start + AT_ONCE]
        ]
        responses = [new_response(each, *answer) for each in sessions for answer in world.answers(each.plan)]
        with lease.saving():
            for number, each in enumerate(sessions, locked(study).joined + 1):
                each.number, each.due, each.outcome, each.ended_at = (
                    number,
                    len(each.plan),
                    Outcome.FINISHED,
                    timezone.now(),
                )
            Study.objects.filter(pk=study.pk).update(joined=F("joined") + len(sessions))
            ParticipantSession.objects.bulk_create(sessions)
            Response.objects.bulk_create(responses, 500)
    result = power_of(
        study.design, assumed, lambda done: lease.report("Estimating power", done, assumed.repeats, "studies")
    )
    with lease.saving():
        Rehearsal.objects.filter(job=lease.job_id).update(result=result)
