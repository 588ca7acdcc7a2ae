"""A project with one of everything, grown by copying its rows in SQL. All of it is simulated."""

from typing import Any

from django.db import connection, transaction
from django.db.models import F, QuerySet

from apps.annotation.models import Annotation, AnnotationQueue, Annotator, Item
from apps.participants.models import ParticipantSession, Response
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.projects.models import Job
from apps.questions.models import Question, QuestionSet
from apps.runs.models import Answer, Rewritten, Run, Sample, Wording
from apps.studies.models import Study
from tests import factories
from tests.sample_project import fill_project

ANSWERS, PEOPLE = 20, 4
# No row of the small project has a higher id, so copy n of a row can have its id plus n times this.
STRIDE = 1000


def small_project() -> dict[str, Any]:
    """The values that its addresses take."""
    project = ensure_project(owner=ensure_administrator())
    run = factories.queue_run(questions := factories.sum_questions(project, ANSWERS))
    for question in questions.questions.order_by("position"):
        place = question.position
        factories.store_answer(
            run, question, [str(place + (100 if place % 3 else 500))] * (1 + place) + ["999"] * (20 - place)
        )
    Job.objects.filter(pk=run.job_id).update(state=Job.State.DONE)
    run.job.refresh_from_db()
    study = factories.make_study(project, run=run, quota=100_000)
    for _ in range(PEOPLE):
        factories.take_part(study, lambda item, step: {"perceived": round(item["confidence"], 2)})
    values: dict[str, Any] = fill_project(study, "Sample")
    for name, shift in (("Sample", 0), ("Simulated", 0.1)):
        factories.label_all(project.queues.get(), name, lambda item, s=shift: {"probability": item.number % 8 / 10 + s})
    return values


def _copy(rows: QuerySet[Any], times: int, *linked: str, **changed: str) -> None:
    """`linked` columns point at rows that are copied too. `changed` has SQL for others, in which n is the copy."""
    meta = rows.model._meta
    changed |= {name: f"{name} + n * {STRIDE}" for name in (meta.pk.column, *linked)}
    columns = [field.column for field in meta.concrete_fields]
    keys = ", ".join(map(str, rows.values_list("pk", flat=True)))
    names, values = (", ".join(own.get(name, f'"{name}"') for name in columns) for own in ({}, changed))
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times - 1}) "
            f"INSERT INTO {meta.db_table} ({names}) SELECT {values} FROM copies CROSS JOIN {meta.db_table} "
            f"WHERE {meta.pk.column} IN ({keys})"
        )


@transaction.atomic
def grow(values: dict[str, Any]) -> None:
    """To 100,000 answers with 21 samples each, a million responses and 100,000 annotations."""
    times, questions = 100_000 // ANSWERS, Question.objects.filter(question_set=values["set_id"])
    _copy(questions, times, position=f"position + n * {ANSWERS}", key='"key" / 2 + n')
    _copy(Answer.objects.all(), times, "question_id", position=f"position + n * {ANSWERS}")
    _copy(Sample.objects.all(), times, "answer_id")
    _copy(Wording.objects.all(), times, "answer_id")
    _copy(Rewritten.objects.all(), times)
    QuestionSet.objects.filter(pk=values["set_id"]).update(size=100_000)
    Run.objects.update(size=100_000, changes=F("changes") + 1)

    finished = ParticipantSession.objects.filter(outcome="finished")
    responses = Response.objects.filter(session__in=list(finished))
    times = 1_000_000 // responses.count() + 1
    secrets = {"token": "lower(hex(randomblob(16)))", "receipt": "hex(randomblob(6))"}
    _copy(finished, times, number=f"number + n * {PEOPLE + 1}", **secrets)
    _copy(responses, times, "session_id")
    Study.objects.update(joined=times * (PEOPLE + 1))

    times, size = 100_000 // Annotation.objects.count(), Item.objects.count()
    _copy(Item.objects.all(), times, "wording_id", number=f"number + n * {size}", rank=f"rank + n * {size}")
    _copy(Annotation.objects.all(), times, "item_id", step=f"step + n * {size}")
    AnnotationQueue.objects.update(size=size * times, labelled=100_000, changes=F("changes") + 1)
    Annotator.objects.update(steps=size * times, done=size * times, cursor=size * times)
