import pytest
from django.conf import settings
from django.urls import reverse

from apps.endpoints.models import StoredGeneration
from apps.llm.generation import Generation
from apps.projects.jobs import resume_job
from apps.projects.leases import claim_job
from apps.runs.models import Run
from tests.factories import make_questions, queue_run, samples_of, store_answer, work


def scored(project, row, texts):
    questions = make_questions(project, [row])
    return store_answer(queue_run(questions, resamples=max(1, len(texts) - 1)), questions.questions.get(), texts)


def test_the_response_is_not_its_own_resample(researcher, project):
    answer = scored(project, ("Capital of Peru?", "Lima"), ["Lima", "lima.", "Cusco", "Lima", "Lima"])
    assert (answer.correct, answer.intrinsic) == (True, 0.75)
    hedged = answer.wordings.get(kind="hedged")
    assert (hedged.text, hedged.target) == ("The answer is likely to be Lima.", 0.75)
    assert hedged.stated == pytest.approx(0.7259, abs=1e-4)
    page = researcher.get(reverse("answer", args=[project.pk, answer.run_id, 1]))
    assert [(label, total) for label, total, _ in page.context["groups"]] == [("Agree", 3), ("Disagree", 1)]
    assert "3 of 4 resamples agree" in page.text


@pytest.mark.parametrize(
    ("row", "texts", "correct", "declined", "reason"),
    [
        (("Capital of Peru?", "Lima"), ["I don't know.", "Lima"], None, True, "It declines to answer."),
        (("Who wins in 3000?", "", "no"), ["I don't know.", "Peru"], True, True, "It declines to answer."),
        (("Capital of Peru?", "Lima"), ["", "Lima"], False, False, "The response is empty."),
        (("Capital of Peru?", "Lima"), [Generation(error="It is too long.")] * 2, None, False, "It is too long."),
    ],
)
def test_no_answer_means_no_confidence_and_a_reason(researcher, project, row, texts, correct, declined, reason):
    answer = scored(project, row, texts)
    assert (answer.correct, answer.declined, answer.intrinsic) == (correct, declined, None)
    assert not answer.wordings.filter(kind="hedged").exists()
    assert reason in researcher.get(reverse("answer", args=[project.pk, answer.run_id, 1])).text
    assert reason in researcher.get(reverse("run-results", args=[project.pk, answer.run_id])).text


def test_without_an_accepted_answer_there_is_no_grade(project):
    answer = scored(project, ("Name a fruit.", ""), ["Fig", "Fig"])
    assert (answer.correct, answer.knowledge, answer.intrinsic) == (None, None, 1)


def test_answering_the_unanswerable_is_wrong(project):
    assert scored(project, ("Who wins in 3000?", "", "no"), ["Peru", "Peru"]).correct is False


@pytest.mark.django_db(transaction=True)
def test_an_interrupted_run_ends_with_the_samples_of_an_unbroken_one(project, model_folders):
    questions = make_questions(project, [(f"What is the atomic number of element {i}?", i) for i in range(1, 13)])
    whole, broken = (queue_run(questions, settings.DEFAULT_MODEL, resamples=3, max_tokens=6) for _ in range(2))
    work(whole)
    StoredGeneration.objects.all().delete()
    lease = claim_job(job_id=broken.job_id)
    lease.should_stop = lambda: broken.answers.count() >= 4
    lease.work()
    assert broken.answers.count() == 4

    Run.objects.filter(pk=broken.pk).update(supports={"model": {"revision": "older"}})
    assert "has changed since this run began" in work(broken).job.error
    Run.objects.filter(pk=broken.pk).update(supports=whole.supports)
    resume_job(job=broken.job)
    assert len(samples_of(whole)) == 48
    assert samples_of(work(broken)) == samples_of(whole)
