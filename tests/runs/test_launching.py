"""Estimates, sweeps and re-scoring, through the pages."""

import pytest
from django.urls import reverse

from apps.prompts.library import prompts_of
from apps.reports.comparison import build_comparison
from apps.reports.options import Options
from apps.reports.results import Work
from apps.reports.stored import RunSource
from apps.runs.models import Run
from benchmarks.scripted import error, sums
from tests.factories import endpoint_for, run_on, samples_of, sum_questions, work

HTMX = {"HX-Request": "true"}


def form_for(questions, *endpoints, **more):
    fields = {"question_set": questions.pk, "models": [each.pk for each in endpoints], "prompts": ["plain"]}
    return fields | {"temperatures": "1", "protocol": "answer", "resamples": 20, "seed": 0} | more


def test_a_sweep_is_estimated_launched_and_compared(serve, project, researcher):
    servers, questions = [serve(), serve("llama.cpp")], sum_questions(project, 6)
    endpoints = [endpoint_for(project, server, model) for server, model in zip(servers, "ab", strict=True)]
    for endpoint in endpoints:
        run_on(endpoint, questions, resamples=0, seed=9)
    url, prompts = reverse("new-run", args=[project.pk]), ["plain", prompts_of(project).get(slug="basic").pk]
    form = form_for(questions, *endpoints, prompts=prompts, temperatures="0.5,1", limit=5)
    assert "8 runs of 5 questions:</strong> up to 140 calls" in researcher.post(url, form, headers=HTMX).text
    assert Run.objects.count() == 2

    sweep = researcher.post(url, form).url
    researcher.post(sweep, {"change": "pause"})
    assert set(Run.objects.exclude(sweep=None).values_list("job__state", flat=True)) == {"paused"}
    researcher.post(sweep, {"change": "resume"})
    for run in Run.objects.exclude(sweep=None):
        work(run)
    assert sum(len(server.work) for server in servers) == 12 + 140
    assert {request.body["temperature"] for request in servers[0].work} == {0.5, 1}
    page = researcher.get(sweep, follow=True)
    assert page.redirect_chain[0][0].startswith(reverse("compare", args=[project.pk]))
    assert page.status_code == 200


def test_a_run_that_lacks_the_measure_is_not_the_baseline(serve, project):
    endpoint, questions = endpoint_for(project, serve()), sum_questions(project, 12)
    cold, *warm = (run_on(endpoint, questions, temperature=each) for each in (0, 0.5, 1))
    sources = [RunSource(run) for run in (cold, *warm)]
    assert build_comparison(Work(project), sources, Options()).chosen["baseline"] == sources[1].key


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"temperatures": "0,5"}, "Write decimals with a point"),
        ({"temperatures": "nan"}, "must be from 0 to 2"),
        ({"temperatures": "0.01"}, "at least 0.1"),
        ({"temperatures": "1.5"}, "takes no temperature above 1"),
        ({"resamples": 101}, "less than or equal to 100"),
        ({"models": []}, "Tick a model"),
    ],
)
def test_a_bad_recipe_starts_nothing(serve, project, researcher, fields, message):
    form = form_for(sum_questions(project, 1), endpoint_for(project, serve("anthropic"))) | fields
    assert message in researcher.post(reverse("new-run", args=[project.pk]), form).text
    assert not Run.objects.exists()


def test_a_temperature_that_the_model_does_not_take_is_not_passed_off_as_used(serve, project):
    run = run_on(endpoint_for(project, serve("openai reasoning")), sum_questions(project, 1), temperature=0.5)
    assert "takes no temperature" in run.job.error


@pytest.mark.parametrize("stops_early", [False, True])
def test_rescoring_generates_no_answer_and_keeps_marks(serve, project, researcher, stops_early):
    server = serve(script=lambda chat, random: "60" if "How likely" in chat[-1]["content"] else sums(chat, random))
    server.fault = lambda request: error(400, "No.") if "is 2 plus" in request.asked else None
    run = run_on(endpoint_for(project, server), sum_questions(project, 5), stops_early=stops_early)
    researcher.post(reverse("mark-answer", args=[project.pk, run.pk, 4]), {"mark": "wrong"})
    url, before = reverse("rescore", args=[project.pk, run.pk]), len(server.work)
    assert "up to 5 calls" in researcher.post(url, {"signals": ["percent"]}, headers=HTMX).text
    researcher.post(url, {"signals": ["percent"]})
    again = work(Run.objects.get(parent=run))
    assert samples_of(again) == samples_of(run)
    assert ["How likely" in request.asked for request in server.work[before:]] == [True] * 4
    answer = again.answers.get(position=4)
    assert (answer.percent, answer.correct, answer.grader_correct) == (0.6, False, True)
    assert not run.answers.exclude(percent=None).exists()
