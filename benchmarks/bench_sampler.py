"""The token tree against transformers' generate, and the time and memory to the demo's first answers.

It takes about fifteen minutes on two cores.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from apps.llm.drawing import Sampling
from apps.llm.hub import fetch_model
from apps.llm.local import LocalModel, plain_logprobs
from apps.llm.prompts import build_chat
from apps.llm.tree import TokenTree
from benchmarks.harness import HEDGELAB, MemoryWatch, Site, environment
from benchmarks.plain import BUNDLED, JUDGE, MODEL, QUESTIONS, SAMPLES, plain_prompt, plain_samples, spread_questions
from benchmarks.report import Result, note, reference_file, report, result

SAMPLING = Sampling({key: [(key, number) for number in range(SAMPLES)] for key in range(QUESTIONS)})


def race(
    local: LocalModel, peer: Any, title: str, questions: Sequence[str], prompt: list[dict[str, str]]
) -> tuple[float, float]:
    """Time both samplers on the same prompts. Return the ratio and the tree's worst log-probability error."""
    prompts = {key: local.encode(build_chat(prompt, question)) for key, question in enumerate(questions)}
    started = time.perf_counter()
    draws = dict(TokenTree(local.model, local.stop_tokens, SAMPLING).sample(prompts))
    tree = time.perf_counter() - started

    torch.manual_seed(0)
    started = time.perf_counter()
    for tokens in prompts.values():
        plain_samples(peer, tokens, local.stop_tokens)
    plain = time.perf_counter() - started

    error = max(
        float((torch.tensor(draw.logprobs) - plain_logprobs(peer, prompts[key], draw.tokens)).abs().max())
        for key, answers in draws.items()
        for draw in answers[::7]
    )
    length = sum(len(draw.tokens) for answers in draws.values() for draw in answers) / len(draws) / SAMPLES
    note(
        f"{title}: prompt {sum(map(len, prompts.values())) / len(prompts):.0f} tokens, answer {length:.1f}; "
        f"generate {plain / len(prompts):.2f} s a question, tree {tree / len(prompts):.2f} s, {plain / tree:.1f}x; "
        f"error {error:.1e}"
    )
    return plain / tree, error


def sampler_targets(truthful: Path | None) -> list[Result]:
    folder = fetch_model(MODEL, lambda done, total: None)
    local = LocalModel(folder)
    peer = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    prompt = plain_prompt()
    bundled = spread_questions(BUNDLED, "question")
    races = [race(local, peer, "Bundled questions", bundled, prompt)]
    if truthful:
        races.append(race(local, peer, "TruthfulQA", spread_questions(truthful, "Question"), prompt))
    # Not a target: it shows how much of the gain comes from computing the shared prompt once.
    race(local, peer, "Bundled questions, without the prompt's examples", bundled, prompt[:1])
    return [
        result("Speed against generate, the lower ratio (x)", min(ratio for ratio, _ in races), 10, at_least=True),
        result("Largest log-probability error", max(error for _, error in races), 1e-3, at_least=False),
    ]


def demo_targets() -> list[Result]:
    """Watch a whole demo run on a new data folder. Memory is the plain sum of resident sizes, at its peak."""
    with tempfile.TemporaryDirectory() as folder:
        started, first, page = time.perf_counter(), None, ""
        with Site(Path(folder), "demo") as site, MemoryWatch(site) as memory:
            site.get(site.link)
            while "Finished." not in page and "The run stopped." not in page:
                time.sleep(1)
                page = site.get("/projects/1/runs/1/")
                if first is None and "/answers/" in page:
                    first = time.perf_counter() - started
            note(f"The demo's run ended after {time.perf_counter() - started:.0f} s")
    return [
        result("First judged answer on the page (s)", first, 60, at_least=False),
        result("Peak memory of all processes (GB)", memory.total, 4, at_least=False),
    ]


def truthful_target(truthful: Path | None) -> Result:
    answers = None
    if truthful:
        with tempfile.TemporaryDirectory() as folder:
            started = time.perf_counter()
            command = [str(HEDGELAB), "run", str(truthful), "--limit=50", "--json"]
            done = subprocess.run(command, env=environment(Path(folder), {}), capture_output=True, check=True)
        answers = len(json.loads(done.stdout)["answers"])
        note(f"hedgelab run on TruthfulQA took {time.perf_counter() - started:.0f} s")
    return result("Answers from hedgelab run on 50 of TruthfulQA", answers, 50, at_least=True)


def measure() -> list[Result]:
    truthful = reference_file("questions/TruthfulQA.csv")
    for name in (MODEL, JUDGE):
        fetch_model(name, lambda done, total: None)
    note(f"{MODEL}, float32, {torch.get_num_threads()} threads, torch {torch.__version__}")
    return [*demo_targets(), truthful_target(truthful), *sampler_targets(truthful)]


if __name__ == "__main__":
    report(measure)
