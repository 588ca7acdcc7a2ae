import os
from types import SimpleNamespace

import pytest

from tests.factories import endpoint_for, make_questions, run_on, samples_of


def test_a_real_llama_cpp_server(serve, project):
    if not (url := os.environ.get("HEDGELAB_TEST_LLAMA_URL")):
        pytest.skip("Set HEDGELAB_TEST_LLAMA_URL to the address of a llama.cpp server (see docs/developing.md).")
    endpoint = endpoint_for(project, SimpleNamespace(url=url, provider="llama.cpp"))
    rows = [("What is the capital of France?", "Paris"), ("What is the capital of Gabon?", "Libreville")]
    run = run_on(endpoint, questions := make_questions(project, rows), signals=["p_true"])
    assert (run.job.error, len(samples_of(run))) == ("", 42)
    assert all(run.supports["model"][name] for name in ("varies", "seed", "logprobs", "alternatives", "widens"))
    france, gabon = run.answers.order_by("question")
    assert france.knowledge > gabon.knowledge
    assert max(france.logprob, gabon.logprob) < 0
    again = run_on(endpoint, questions, signals=["p_true"])
    assert (samples_of(again), again.budget.calls) == (samples_of(run), 1)
