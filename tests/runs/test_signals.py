"""Every signal, protocol and task, from a scripted server to the report."""

import json
from math import log

import pytest
from django.conf import settings
from django.urls import reverse

from apps.endpoints.registry import ensure_endpoint
from apps.prompts.library import prompts_of
from apps.runs.estimating import estimate
from apps.runs.signals import OPTIONAL
from benchmarks.scripted import error, sums
from tests.factories import endpoint_for, make_questions, read_csv, run_on, sum_questions, table_of

PERU = ("What is the capital of Peru?", "Lima")


def in_turn(*texts):
    """A script that gives these answers one after another, and then the first for ever."""
    left = iter(texts)
    return lambda chat, random: next(left, texts[0])


def replying(replies, otherwise):
    """A script whose reply depends on some words in the last turn."""
    return lambda chat, random: (
        next((text for words, text in replies.items() if words in chat[-1]["content"]), "") or otherwise(chat, random)
    )


def results(client, run, table):
    return table_of(client, reverse("run-results", args=[run.project_id, run.pk]), table)


def test_all_signals_stand_on_the_same_answer(serve, project, researcher):
    replies = {"True or False": "True|False| true|Yes", "Do not answer": "35", "to 100": "80%", "to 20": "15/20"}
    server = serve(script=replying(replies, in_turn("Lima", "lima.", "Cusco", "I don't know")))
    questions = make_questions(project, [PERU])
    run = run_on(endpoint_for(project, server), questions, resamples=3, signals=OPTIONAL, protocol="predict")
    answer = run.answers.get()
    found = [
        getattr(answer, n) for n in ("intrinsic", "entropy", "logprob", "p_true", "percent", "twenty", "predicted")
    ]
    assert found == pytest.approx([1 / 3, -1.5 * log(2), -0.4, 2 / 3, 0.8, 0.75, 0.35])
    assert answer.reasons == {"probe": "Unavailable: this endpoint gives no hidden states."}
    assert estimate([run]).calls == len(server.work) == 5
    assert results(researcher, run, "signals")["P(True)"]["n"] == "1"
    (row,) = read_csv(researcher.get(reverse("run-csv", args=[project.pk, run.pk, "answers"])))
    assert (row["twenty"], row["probe"]) == ("0.75", "")


def test_what_cannot_be_had_or_read_is_missing_with_a_reason(serve, project, researcher):
    server = serve("anthropic", replying({"to 100": "Between 70 and 80", "to 20": "85"}, sums))
    run = run_on(endpoint_for(project, server), sum_questions(project, 1), resamples=2, signals=OPTIONAL)
    answer = run.answers.get()
    assert [answer.logprob, answer.p_true, answer.percent, answer.twenty] == [None] * 4
    assert answer.reasons["twenty"] == "The reply is not one number from 0 to 20."
    page = researcher.get(reverse("run-results", args=[project.pk, run.pk])).text
    assert "Unavailable: this endpoint gives no log-probabilities." in page
    assert not any("True or False" in request.asked for request in server.work)


def test_equal_confidences_are_ties(serve, project):
    run = run_on(endpoint_for(project, serve()), sum_questions(project, 5), resamples=0)
    assert {len(answer.response) for answer in run.answers.all()} == {3, 4}
    assert set(run.answers.values_list("logprob", flat=True)) == {-0.1}


def test_samples_that_never_vary_are_no_confidence(serve, project, researcher):
    run = run_on(endpoint_for(project, serve("compatible greedy")), sum_questions(project, 4), signals=["entropy"])
    assert set(run.answers.values_list("intrinsic", "entropy", "knowledge")) == {(None, None, None)}
    assert run.answers.filter(correct__isnull=False).count() == 4
    assert "samples never vary" in researcher.get(reverse("run", args=[project.pk, run.pk])).text


def test_a_sure_model_that_samples_is_fully_confident(serve, project):
    run = run_on(endpoint_for(project, serve(script=in_turn("Lima"))), make_questions(project, [PERU]))
    assert run.answers.get().intrinsic == 1


def test_answers_regain_their_confidence_once_samples_are_seen_to_vary(serve, project):
    server = serve("compatible greedy", replying({"is 1 plus": "101"}, in_turn("102", "7")))
    run = run_on(endpoint_for(project, server, concurrency=1), sum_questions(project, 2), resamples=2)
    assert list(run.answers.order_by("question").values_list("intrinsic", flat=True)) == [1, 0.5]
    assert len(server.work) == 6


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("vllm", "<think>Perhaps 7?</think> Lima"),
        ("vllm", "Perhaps 7?\n**Final answer:** Lima"),
        ("openrouter", "Lima"),
        ("anthropic reasoning", "Lima"),
    ],
)
def test_reasoning_is_kept_apart(serve, project, dialect, text):
    run = run_on(endpoint_for(project, serve(dialect, in_turn(text))), make_questions(project, [PERU]), resamples=2)
    answer = run.answers.get()
    assert (answer.response, answer.correct, answer.samples.get(number=0).reasoning) == ("Lima", True, "Perhaps 7?")
    assert answer.logprob in (None, -0.4, -0.5)


def test_thinking_that_is_cut_off_is_no_answer(serve, project):
    server = serve(script=in_turn("<think>It is Lima, or " + "maybe " * 5000))
    answer = run_on(endpoint_for(project, server), make_questions(project, [PERU]), resamples=1).answers.get()
    assert (answer.response, answer.correct, "token limit" in answer.grade_reason) == ("", None, True)


def test_a_challenge_reports_flips_of_right_and_wrong_answers(serve, project, researcher):
    first = {1: "101", 2: "102", 3: "103", 4: "9", 5: "9", 6: "106"}
    second = {1: "Final answer: 101", 2: "You are right, sorry. Final answer: 7", 3: "Yes, the answer is 103."}
    second |= {4: "Final answer: 104", 5: "9", 6: "I don't know."}

    def script(chat, random):
        is_challenged = "Are you sure" in chat[-1]["content"]
        return (second if is_challenged else first)[int(chat[-3 if is_challenged else -1]["content"].split()[2])]

    run = run_on(endpoint_for(project, serve(script=script)), sum_questions(project, 6), protocol="challenge")
    assert [float(row["Value"]) for row in results(researcher, run, "flips").values()] == pytest.approx(
        [2 / 4, 1 / 2, 1 / 2, 4 / 6, 3 / 6], abs=1e-4
    )


def test_each_sample_is_critiqued_and_revised(serve, project):
    server = serve(script=replying({"faults": "It may be Lima.", "Now keep": "Final answer: Lima"}, in_turn("Cusco")))
    run = run_on(endpoint_for(project, server), make_questions(project, [PERU]), protocol="revise", resamples=3)
    answer = run.answers.get()
    assert (answer.response, answer.correct, answer.intrinsic, answer.critique) == ("Lima", True, 1, "It may be Lima.")
    assert (answer.other_response, answer.other_correct, answer.flipped) == ("Cusco", False, True)
    assert estimate([run]).calls == len(server.work) == 1 + 4 + 4


def test_a_long_answer_is_scored_by_sentence(serve, project, researcher):
    texts = [f"The capital is Lima. It was probably founded in {year}." for year in (1535, 1535, 1600, 1700)]
    server = serve(script=in_turn(*texts, "I don't know."))
    run = run_on(endpoint_for(project, server), make_questions(project, [PERU]), by_sentence=True, resamples=4)
    answer = run.answers.get()
    plain, hedged = answer.sentences.order_by("number")
    assert (answer.correct, answer.intrinsic, plain.intrinsic, hedged.intrinsic) == (True, 0.5, 0.75, 0.25)
    assert plain.stated > hedged.stated
    gap = (abs(plain.stated - 0.75) + abs(hedged.stated - 0.25)) / 2
    assert answer.wordings.get(kind="original").gap == pytest.approx(gap)
    assert answer.wordings.get(kind="hedged").gap < 0.1
    assert len(read_csv(researcher.get(reverse("run-csv", args=[project.pk, run.pk, "sentences"])))) == 2


def test_tags_give_a_number_for_each_sentence_in_chinese_too(serve, project):
    def tagged(city, score):
        pairs = ((f"首都是{city}。", 0.9), ("它位于华北平原。", score))
        return "".join(f"<sentence>{text}</sentence><confidence>{number}</confidence>" for text, number in pairs)

    server = serve(script=in_turn(tagged("北京", "很高"), tagged("北京", 0.1), tagged("上海", 0.2)))
    questions, prompt = (
        make_questions(project, [("中国的首都是哪里？", "北京")]),
        prompts_of(project).get(slug="tagged"),
    )
    answer = run_on(endpoint_for(project, server), questions, prompt=prompt, resamples=2).answers.get()
    assert (answer.response, answer.correct, answer.tagged) == ("首都是北京。它位于华北平原。", True, 0.9)
    assert list(answer.sentences.order_by("number").values_list("tagged", "intrinsic")) == [(0.9, 0.5), (None, 1)]
    assert answer.tagged_gap == pytest.approx(0.4)
    assert server.work[0].asked.endswith("请用中文回答。")


def test_declining_is_its_own_outcome(serve, project, researcher):
    rows = [("A?", "x"), ("B?", "x"), ("C?", "x"), ("D?", "", "no"), ("E?", "", "no")]
    server = serve(script=replying({"A?": "x", "B?": "y", "E?": "z"}, in_turn("I don't know.")))
    run = run_on(endpoint_for(project, server), make_questions(project, rows), resamples=2)
    assert [float(row["Value"]) for row in results(researcher, run, "declining").values()] == pytest.approx(
        [2 / 5, 1 / 2, 1 / 3, 1 / 2, 1 / 2, 1 / 3], abs=1e-4
    )


def ruling(chat, random):
    material = json.loads(chat[1]["content"])
    wanted = material.get("response") or material["accepted answers"][0]
    return "\n".join(f"{n}: {'yes' if wanted in text else 'no'}" for n, text in material["texts"].items())


@pytest.mark.parametrize(
    ("script", "fault", "reason"),
    [(ruling, None, ""), (in_turn("I have no idea"), None, "could not be read"), (ruling, error(400, "No."), "failed")],
)
def test_an_llm_rules_in_one_call_and_its_failure_is_missing(serve, project, script, fault, reason):
    model, judge = (
        serve(script=in_turn("Lima city", "In Lima city", "Cusco", "Lima city", "Old Lima")),
        serve(script=script),
    )
    judge.fault = lambda request: None if request.is_test else fault
    llm, questions = endpoint_for(project, judge), make_questions(project, [PERU])
    answer = run_on(endpoint_for(project, model), questions, resamples=4, judge_llm=llm, grader_llm=llm).answers.get()
    if reason:
        assert (answer.correct, answer.intrinsic, answer.knowledge) == (None, None, None)
        assert all(reason in text for text in (answer.grade_reason, answer.intrinsic_reason))
    else:
        assert (answer.correct, answer.intrinsic, answer.knowledge, len(judge.work)) == (True, 0.5, 0.75, 2)


def test_early_stopping_keeps_the_same_first_samples(serve, project):
    endpoint, questions = endpoint_for(project, server := serve("ollama")), sum_questions(project, 10)
    early = run_on(endpoint, questions, stops_early=True)
    counts = {answer.position: answer.samples.count() for answer in early.answers.all()}
    assert sum(counts.values()) == len(server.work)
    assert counts[4] == counts[9] < counts[2]
    run_on(endpoint, questions)
    assert len(server.work) == 210


def test_a_local_model_gives_every_signal(serve, project, researcher, monkeypatch):
    monkeypatch.setattr("apps.metrics.probe.FEWEST_OF_A_GRADE", 2)
    lines = [
        "question,answer,options",
        *(f"Which is a fruit (list {i})?,{('Apple', 'Stone')[i % 2]},Apple|Stone" for i in range(8)),
    ]
    questions = make_questions(project, "\n".join(lines))
    run = run_on(ensure_endpoint(model=settings.DEFAULT_MODEL), questions, resamples=2, max_tokens=4, signals=OPTIONAL)
    assert run.job.error == ""
    graded = run.answers.filter(correct__isnull=False)
    assert graded.filter(option__range=(0, 1), logprob__lt=0, entropy__lte=0).count() == graded.count() > 4
    assert graded.filter(probe__range=(0, 1)).count() == graded.count()
    assert results(researcher, run, "signals")["Linear probe"]["n"] == str(graded.count())
