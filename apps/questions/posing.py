"""Posing questions as a choice between the right answer and one wrong one, which is what meta-d' needs."""

from collections import defaultdict
from collections.abc import Iterator
from random import Random

from apps.errors import UserError
from apps.llm.text import contains, numbers, words
from apps.metrics.task import Task
from apps.questions.importing import store_questions
from apps.questions.models import Question, QuestionSet

CANDIDATES = 30


def pose_as_two_choice(*, question_set: QuestionSet) -> QuestionSet:
    """A new set, since this is another task. The same set always gives the same choices in the same order."""
    if question_set.task == Task.TWO_CHOICE:
        return question_set
    usable = list(question_set.questions.filter(answerable=True).exclude(accepted=[]).order_by("position"))
    if not (posed := list(_posed(usable))):
        raise UserError("Two choices need questions with accepted answers, and at least two different answers.")
    name = f"{question_set.name[:180]}, two-choice"
    return store_questions(project=question_set.project, name=name, questions=lambda: iter(posed))


def _posed(questions: list[Question]) -> Iterator[Question]:
    random, alike = Random(0), defaultdict(list)
    for question in questions:
        alike[_kind(question)].append(question)
    position = 0
    for question in questions:
        listed = [*question.incorrect, *question.options]
        pools = (random.sample(pool, min(len(pool), CANDIDATES)) for pool in (alike[_kind(question)], questions))
        wrong = _first_wrong(question, random.sample(listed, len(listed))) or next(
            filter(None, (_first_wrong(question, _nearest_answers(question, pool)) for pool in pools)), None
        )
        if wrong:
            position += 1
            options = random.sample([question.accepted[0], wrong], 2)
            yield Question(
                position=position,
                text=question.text,
                accepted=question.accepted,
                options=options,
                right_option=options.index(question.accepted[0]),
                domain=question.domain,
            )


def _kind(question: Question) -> tuple[str, bool]:
    return question.domain, bool(numbers(words(question.accepted[0])))


def _nearest_answers(question: Question, others: list[Question]) -> list[str]:
    """The answer to a question that is worded alike is most often the same sort of thing."""
    asked = set(question.text.casefold().split())
    ranked = sorted(others, key=lambda other: -len(asked.intersection(other.text.casefold().split())))
    return [other.accepted[0] for other in ranked]


def _first_wrong(question: Question, candidates: list[str]) -> str | None:
    accepted = [words(answer) for answer in question.accepted]
    for candidate in candidates:
        if not any(contains(words(candidate), right) or contains(right, words(candidate)) for right in accepted):
            return candidate
    return None
