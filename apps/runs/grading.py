"""A person's marks, which overrule the grader."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from apps.metrics.estimate import Estimate, proportion
from apps.projects.models import User
from apps.runs.models import Answer, Run


@transaction.atomic
def mark_answer(*, answer: Answer, user: User | None, mark: bool | None, is_audit: bool = False) -> None:
    """Set an answer's grade, and that of each resample with the same text. No mark restores the grader's."""
    answer = Answer.objects.select_for_update().get(pk=answer.pk)
    answer.mark, answer.marked_by = mark, user
    answer.correct = answer.grader_correct if mark is None else mark
    # A person who grades it has found an answer in it. On an unanswerable question, only declining is right.
    answer.declined = answer.grader_declined if mark is None else mark and not answer.question.answerable
    answer.is_audited |= is_audit
    if answer.flipped is False:
        answer.other_correct = answer.correct
    same = answer.samples.filter(text=answer.response, error="")
    same.update(correct=answer.correct, **({"is_graded": True} if mark is not None else {}))
    if answer.knowledge is not None:
        resamples = answer.samples.filter(number__gt=0, is_graded=True)
        answer.knowledge = resamples.filter(correct=True).count() / resamples.count()
    answer.save()
    answer.run.note_change()


def carry_mark(earlier: Answer, answer: Answer) -> None:
    if earlier.mark is not None or earlier.is_audited:
        is_audit = earlier.is_audited and answer.grader_correct is not None
        mark_answer(answer=answer, user=earlier.marked_by, mark=earlier.mark, is_audit=is_audit)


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
