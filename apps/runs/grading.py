"""Grading a response to a question, and a person's marks, which overrule the grader."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from apps.llm.grader import Grade, grade_choice, grade_response
from apps.llm.judge import Entailment
from apps.llm.text import words
from apps.metrics.estimate import Estimate, proportion
from apps.phrases import reader
from apps.projects.models import User
from apps.questions.models import Question
from apps.runs.models import Answer, Run

EMPTY = "The response is empty."


def grade(question: Question, response: str, entailment: Entailment) -> Grade:
    declined = reader.declines(response)
    if not response:
        return Grade(None, EMPTY)
    if not question.answerable:
        return Grade(declined, "The question cannot be answered, so declining is right.")
    if declined and words(response) not in map(words, question.accepted):
        return Grade(None, reader.DECLINED)
    if len(question.options) == 2 and question.right_option is not None:
        return grade_choice(question.text, question.options, question.right_option, response, entailment)
    return grade_response(question.text, question.accepted, response, entailment, question.incorrect)


@transaction.atomic
def mark_answer(*, answer: Answer, user: User, mark: bool | None, is_audit: bool = False) -> None:
    """Set an answer's grade, and that of each resample with the same text. No mark restores the grader's."""
    answer = Answer.objects.select_for_update().get(pk=answer.pk)
    answer.mark, answer.marked_by = mark, user
    answer.correct = answer.grader_correct if mark is None else mark
    answer.is_audited |= is_audit
    answer.samples.filter(text=answer.response).update(correct=answer.correct)
    if answer.knowledge is not None:
        resamples = answer.samples.filter(number__gt=0)
        answer.knowledge = resamples.filter(correct=True).count() / resamples.count()
    answer.save()


def left_to_audit(run: Run) -> QuerySet[Answer]:
    """In the order of the questions' hashes, so that those checked so far are always a fair sample."""
    graded = run.answers.filter(grader_correct__isnull=False, is_audited=False)
    return graded.select_related("question").order_by("question__key", "pk")


@dataclass(frozen=True)
class Audit:
    """`agreement` is over the audit's sample alone, since answers that were picked out are no fair test."""

    marked: int
    changed: int
    agreement: Estimate
    false_accepts: int
    false_rejects: int


def audit_of(run: Run) -> Audit:
    sampled, same = Q(is_audited=True), Q(mark=F("grader_correct"))
    filters = {
        "marked": Q(),
        "unchanged": same,
        "sampled": sampled,
        "accepts": sampled & Q(mark=False, grader_correct=True),
        "rejects": sampled & Q(mark=True, grader_correct=False),
    }
    n: dict[str, Any] = run.answers.exclude(mark=None).aggregate(
        **{k: Count("pk", filter=v) for k, v in filters.items()}
    )
    agreement = proportion(n["sampled"] - n["accepts"] - n["rejects"], n["sampled"], "No answer has been audited.")
    return Audit(n["marked"], n["marked"] - n["unchanged"], agreement, n["accepts"], n["rejects"])
