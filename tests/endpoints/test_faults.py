"""Runs against servers that fail, limit and charge."""

import time
from email.utils import formatdate
from random import Random

import pytest
from django.urls import reverse

from apps.endpoints.backends import RemoteBackend
from apps.endpoints.models import StoredGeneration
from apps.llm.faults import Remedy, fault_of
from apps.projects.accounts import create_project
from apps.projects.jobs import pause_job, resume_job
from apps.runs.launching import Recipe, start_run
from benchmarks.scripted import Response, error
from tests.factories import at_once, endpoint_for, make_questions, run_on, samples_of, sum_questions, work

FAULTS = [
    error(429, "Rate limit reached.", "rate_limit_exceeded"),
    error(500, "The server had an error."),
    Response(200, "too late", delay=0.8),
    Response(200, "<html>Bad gateway"),
    Response(200, {"choices": []}),
    Response(200, {"choices": [{"message": {}}], "content": None}),
    Response(200, {"error": {"code": 502, "message": "Provider returned error"}}),
    Response(0),
]


def answered(server):
    return [request for request in server.work if request.response.status == 200 and request.response not in FAULTS]


@pytest.mark.parametrize(("dialect", "calls"), [("vllm", 1), ("llama.cpp", 6), ("ollama", 21), ("anthropic", 21)])
def test_with_a_fifth_of_replies_bad_no_sample_is_lost_or_paid_for_twice(serve, project, dialect, calls):
    server, random = serve(dialect), Random(1)
    server.fault = lambda request: random.choice(FAULTS) if random.random() < 0.2 else None
    size = 60 if calls == 1 else 10
    endpoint, questions = endpoint_for(project, server, timeout=0.6, concurrency=16), sum_questions(project, size)
    run = run_on(endpoint, questions)
    assert (run.job.state, run.job.error, run.answers.filter(has_failures=True).count()) == ("done", "", 0)
    samples = samples_of(run)
    assert [row[:2] for row in samples] == [(item, number) for item in range(1, size + 1) for number in range(21)]
    assert all(text.isdecimal() for _, _, text, _ in samples)
    assert len(answered(server)) == size * calls < len(server.work)
    assert run.budget.calls == len(server.requests)

    before = len(server.work)
    assert samples_of(run_on(endpoint, questions)) == samples
    assert len(server.work) == before


def test_more_resamples_pay_only_for_the_new_ones_and_share_no_seed(serve, project):
    server = serve("llama.cpp")
    endpoint, questions = endpoint_for(project, server), sum_questions(project, 3)
    few, more = (samples_of(run_on(endpoint, questions, resamples=count)) for count in (5, 9))
    assert set(few) < set(more)
    seeds = [request.body["seed"] + index for request in server.work for index in range(request.body.get("n", 1))]
    assert len(set(seeds)) == len(seeds) == 30
    assert {(r.body["top_k"], r.body["top_p"], r.body["min_p"]) for r in server.work} == {(-1, 1, 0)}
    assert samples_of(run_on(endpoint, questions, resamples=9, seed=1)) != more


@pytest.mark.parametrize("fault", [error(status, "The prompt is too large.") for status in (400, 403, 429, 500)])
def test_one_bad_question_stops_no_other_and_is_retried_alone(serve, project, researcher, fault):
    server = serve()
    server.fault = lambda request: fault if "is 3 plus" in request.asked else None
    run = run_on(endpoint_for(project, server), sum_questions(project, 5))
    failed = run.answers.get(has_failures=True)
    assert (run.job.state, failed.question.position, failed.correct, failed.intrinsic) == ("done", 3, None, None)
    assert "The prompt is too large." in researcher.get(reverse("answer", args=[project.pk, run.pk, 3])).text
    server.fault, before = lambda request: None, len(server.work)
    researcher.post(reverse("retry-run", args=[project.pk, run.pk]))
    assert work(run).answers.filter(intrinsic__isnull=False).count() == 5
    assert len(server.work) == before + 1


def test_failed_resamples_leave_the_sum_and_the_divisor(serve, project):
    server = serve("ollama")
    server.fault = lambda r: error(400, "No.") if not r.is_test and r.body["seed"] % 128 > 10 else None
    answer = run_on(endpoint_for(project, server), sum_questions(project, 4)).answers.get(position=4)
    assert (answer.intrinsic, answer.knowledge, answer.has_failures) == (1, 1, True)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (error(401, "Incorrect API key."), "API key"),
        (error(429, "You exceeded your current quota.", "insufficient_quota"), "quota or credit is spent"),
        (error(403, "Key sk-ab***cd may not use this model."), "Key … may not"),
        (error(503, "Down for repairs."), "Down for repairs."),
    ],
)
def test_a_fault_of_the_account_or_server_stops_the_run_until_it_is_put_right(serve, project, fault, message):
    server = serve()
    server.fault = lambda request: fault if len(server.work) > 6 else None
    run = run_on(endpoint_for(project, server, concurrency=2), sum_questions(project, 30))
    assert (run.job.state, message in run.job.error) == ("failed", True)
    assert fault.status in (403, 503) or len(server.work) <= 8
    server.fault = lambda request: None
    resume_job(job=run.job)
    assert work(run).answers.filter(has_failures=False).count() == len(answered(server)) == 30


def test_a_slow_reply_to_an_earlier_call_does_not_vouch_for_a_server_that_now_refuses(serve, project, monkeypatch):
    server, settle = serve(), RemoteBackend._settle
    slow = Response(200, {"choices": [{"message": {"content": "101"}, "finish_reason": "stop"}] * 21}, delay=0.3)

    def settle_late(*arguments):
        time.sleep(0.6)  # As when the job's thread is busy scoring.
        settle(*arguments)

    monkeypatch.setattr(RemoteBackend, "_settle", settle_late)
    server.fault = lambda _: {0: None, 1: slow}.get(len(server.work), error(403, "The key was withdrawn."))
    run = run_on(endpoint_for(project, server, concurrency=2), sum_questions(project, 2))
    assert (run.job.state, run.answers.filter(has_failures=True).count()) == ("failed", 0)


@pytest.mark.parametrize(
    ("status", "headers", "body", "remedy", "wait"),
    [
        (429, {"retry-after": "7"}, {"type": "error", "error": {"type": "rate_limit_error"}}, Remedy.WAIT, 7),
        (429, {}, [{"error": {"code": 429, "details": [{"retryDelay": "34s"}]}}], Remedy.WAIT, 34),
        (429, {"retry-after": "soon"}, None, Remedy.WAIT, 0),
        (429, {"retry-after": "86400"}, None, Remedy.STOP, 0),
        (429, {}, [{"error": {"details": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}}], Remedy.STOP, 0),
        (400, {}, [{"error": {"message": "API key not valid."}}], Remedy.STOP, 0),
        (400, {}, {"error": {"message": "Your credit balance is too low."}}, Remedy.STOP, 0),
        (402, {}, {"error": {"code": 402, "message": "Insufficient credits"}}, Remedy.STOP, 0),
        (403, {}, {"error": {"message": "Your input was flagged"}}, Remedy.CHECK, 0),
        (529, {}, {"type": "error", "error": {"type": "overloaded_error"}}, Remedy.RETRY, 0),
        (503, {}, {"error": "server busy"}, Remedy.RETRY, 0),
    ],
)
def test_providers_errors(status, headers, body, remedy, wait):
    fault = fault_of(status, headers, body, "")
    assert (fault.remedy, fault.wait) == (remedy, wait)


def test_retry_after_may_be_a_date():
    assert 90 < fault_of(429, {"retry-after": formatdate(time.time() + 100, usegmt=True)}, None, "").wait <= 100


def test_retry_after_holds_back_every_call(serve, project):
    server = serve(latency=0.02)
    server.fault = lambda request: error(429, "Slow down.", Retry_After="1") if len(server.work) == 3 else None
    run = run_on(endpoint_for(project, server, concurrency=1), sum_questions(project, 6))
    assert run.answers.filter(has_failures=False).count() == 6
    assert server.work[3].started - server.work[2].ended >= 1


@pytest.mark.parametrize("limits", [{"concurrency": 3}, {"per_minute": 1200}])
def test_limits_hold_across_workers_and_projects(serve, project, owner, limits):
    server = serve(latency=0.05)
    runs = [
        start_run(question_set=sum_questions(p, 15), endpoint=endpoint_for(p, server, **limits), recipe=Recipe())
        for p in (project, create_project(name="Other", owner=owner))
    ]
    assert at_once(2, lambda index: work(runs[index]).answers.count()) == [15, 15]
    starts = [request.started for request in server.requests]
    if "concurrency" in limits:
        assert server.most_open <= 3
    else:
        assert starts[-1] - starts[0] >= (len(starts) - 2) * 0.05


@pytest.mark.parametrize("budget", [{"most_calls": 12}, {"most_tokens": 9000}])
def test_a_budget_is_never_passed_and_can_be_raised(serve, project, researcher, budget):
    server = serve()
    run = run_on(endpoint_for(project, server), sum_questions(project, 120), **budget)
    assert (run.job.state, "budget" in run.job.error) == ("failed", True)
    assert (run.budget.calls, run.budget.tokens) == (len(server.requests), server.tokens)
    assert len(server.requests) == 12 if "most_calls" in budget else 7000 < server.tokens <= 9000
    assert run.answers.count() == len(server.work)
    assert "Resume with this budget" in researcher.get(reverse("run", args=[project.pk, run.pk])).text
    researcher.post(reverse("run-budget", args=[project.pk, run.pk]), {"most_calls": 500})
    assert work(run).answers.count() == len(server.work) == 120


def test_pausing_keeps_the_calls_in_flight(serve, project):
    server = serve(latency=0.1)
    endpoint = endpoint_for(project, server, concurrency=4)
    run = start_run(question_set=sum_questions(project, 40), endpoint=endpoint, recipe=Recipe())
    server.fault = lambda request: at_once(1, lambda _: pause_job(job=run.job))[0] if len(server.work) == 6 else None
    assert (work(run).job.state, len(server.work) < 40) == ("paused", True)
    resume_job(job=run.job)
    assert work(run).answers.count() == len(server.work) == 40


def test_a_run_does_not_mix_two_models(serve, project):
    server = serve()
    run = run_on(endpoint_for(project, server), sum_questions(project, 9), most_calls=5)
    server.model, run.budget.most_calls = "scripted-2", None
    run.budget.save()
    resume_job(job=run.job)
    assert "from scripted-1 to scripted-2" in work(run).job.error


def test_a_change_of_model_in_mid_run_stops_it(serve, project):
    server = serve()
    server.fault = lambda request: setattr(server, "model", f"scripted-{1 + (len(server.work) > 2)}")
    run = run_on(endpoint_for(project, server, concurrency=1), sum_questions(project, 6))
    assert ("from scripted-1 to scripted-2" in run.job.error, StoredGeneration.objects.count()) == (True, 42)


def test_two_jobs_that_want_the_same_samples_pay_once(serve, project):
    server, questions = serve("anthropic", latency=0.1), sum_questions(project, 5)
    endpoint = endpoint_for(project, server)
    runs = [start_run(question_set=questions, endpoint=endpoint, recipe=Recipe(resamples=4)) for _ in range(2)]
    first, second = at_once(2, lambda index: samples_of(work(runs[index])))
    assert first == second
    assert len(server.work) == len(first) == 25


def test_an_edited_file_pays_only_for_new_questions_and_repeats(serve, project):
    endpoint, rows = endpoint_for(project, server := serve()), [(f"What is {i} plus 100?", "") for i in (1, 2, 3)]
    for asked in (rows, [*rows[1:], rows[1]]):
        run_on(endpoint, make_questions(project, asked))
    assert len({request.body["seed"] for request in server.work}) == len(server.work) == 4


def test_an_aborted_choice_is_made_again_under_its_own_seed(serve, project):
    server = serve()
    choices = [
        {"index": n, "message": {"content": f"{n}"}, "finish_reason": "stop" if n % 2 else "error"} for n in range(4)
    ]
    server.fault = lambda r: Response(200, {"choices": choices[::-1]}) if len(server.work) == 1 else None
    run = run_on(endpoint_for(project, server), sum_questions(project, 1), resamples=3)
    assert [text for _, _, text, _ in samples_of(run)][1::2] == ["1", "3"]
    assert sorted((r.body["seed"] % 128, r.body.get("n", 1)) for r in server.work[1:]) == [(0, 1), (2, 1)]


def test_a_model_that_thinks_only_on_hard_questions_gets_room_for_it(serve, project):
    server = serve(script=lambda chat, random: f"<think>{'hm ' * 100}</think>101")
    endpoint, questions = endpoint_for(project, server, reasoning_tokens=10), sum_questions(project, 1)
    assert run_on(endpoint, questions).answers.get().has_failures
    assert run_on(endpoint_for(project, server, reasoning_tokens=200), questions).answers.get().correct
    assert [request.body["max_tokens"] for request in server.work] == [48, 58, 248]


def test_an_outage_during_the_test_is_not_taken_for_a_lack(serve, project):
    server = serve()
    server.fault = lambda request: error(503, "Busy.") if 1 < len(server.requests) < 9 else None
    support = run_on(endpoint_for(project, server), sum_questions(project, 1)).supports["model"]
    assert (support["temperature"], support["choices"]) == (True, 21)
