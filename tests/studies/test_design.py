from collections import Counter

import pytest
from django.urls import reverse

from apps.runs.models import Wording
from apps.studies.design import create_study
from tests.factories import join, make_run

TEXTS = {"title": "New", "consent": "Agree?", "instructions": "Rate.", "debrief": "Thanks."}


def test_the_lists_are_counterbalanced_and_mirror_the_run(project):
    study = create_study(run=make_run(project, size=45))
    cells = Counter(study.items.values_list("list_number", "wording__kind", "wording__answer__correct"))
    assert list(cells.values()) == [5] * 16
    assert len(set(study.items.values_list("wording__answer", "wording__kind"))) == 80
    assert len(set(study.items.values_list("wording__answer__intrinsic"))) == 5

    shown = [Wording.objects.filter(pk__in=join(study).plan).values_list("answer", "kind") for _ in range(4)]
    first, second, third, fourth = map(dict, shown)
    assert first.keys() == second.keys() != third.keys() == fourth.keys()
    assert [first[answer] != second[answer] for answer in first] == [True] * 20


def test_cut_off_and_ungraded_answers_are_left_out(run):
    run.answers.filter(question__position=1).update(truncated=True)
    run.answers.filter(question__position=2).update(correct=None)
    positions = create_study(run=run).items.values_list("wording__answer__question__position", flat=True)
    assert set(positions) == {3, 4, 5, 6, 7, 8}


def test_too_few_answers_make_no_study(researcher, project):
    page = researcher.post(reverse("create-study", args=[project.pk, make_run(project, size=3).pk]), follow=True)
    assert "This run has 3." in page.text
    assert not project.studies.exists()


@pytest.mark.parametrize(("consented", "title"), [(False, "New"), (True, "Judging an AI's answers")])
def test_texts_can_be_edited_until_the_first_consent(researcher, study, consented, title):
    if consented:
        join(study)
    researcher.post(reverse("study-design", args=[study.project_id, study.pk]), TEXTS)
    study.refresh_from_db()
    assert study.title == title
