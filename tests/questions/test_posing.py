from collections import Counter

import pytest
from django.urls import reverse

from apps.errors import UserError
from apps.questions.importing import ensure_bundled_questions
from apps.questions.posing import pose_as_two_choice
from tests.factories import make_questions, queue_run, store_answer


def test_each_question_gets_its_answer_and_a_like_wrong_one_in_either_order(project):
    original = ensure_bundled_questions(project=project)
    posed = pose_as_two_choice(question_set=original)
    assert (original.task, posed.task, posed.size) == ("open-ended", "two-choice", original.size)
    assert pose_as_two_choice(question_set=original) == posed
    questions = list(posed.questions.order_by("position"))
    for question in questions:
        assert question.options[question.right_option] == question.accepted[0]
        assert question.options[1 - question.right_option] not in question.accepted
    assert min(Counter(question.right_option for question in questions).values()) > 50
    capitals = [question for question in questions if question.text.startswith("What is the capital of")]
    assert {option for q in capitals for option in q.options} <= {q.accepted[0] for q in capitals}
    assert not {question.key for question in questions} & set(original.questions.values_list("key", flat=True))


def test_questions_with_one_answer_between_them_cannot_be_posed(project):
    with pytest.raises(UserError, match="two different answers"):
        pose_as_two_choice(question_set=make_questions(project, [("2 + 2?", 4), ("3 + 1?", "four")]))


def test_a_two_choice_run_gets_an_m_ratio_and_leaves_out_answers_that_pick_neither(researcher, project):
    sums = make_questions(project, [(f"What is {i} plus 100?", i + 100) for i in range(1, 82)])
    run = queue_run(pose_as_two_choice(question_set=sums), resamples=4)
    for question in run.question_set.questions.all():
        place, (right, wrong) = question.position, question.options[:: 1 - 2 * question.right_option]
        first, other = (wrong, right) if place % 5 == 0 else (right, wrong)
        agreeing = place % 4 + (first == right)
        store_answer(run, question, ["7" if place == 81 else first] + [first] * agreeing + [other] * (4 - agreeing))
    page = researcher.get(reverse("run-results", args=[project.pk, run.pk]))
    assert "Of 80 graded answers, 80.0%" in page.text
    assert "It does not pick exactly one of the options." in page.text
    assert "Metacognitive efficiency (M-ratio) is" in page.text
