"""A whole local run against plain transformers, and what early stopping saves and costs."""

import csv
import io
import json
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from django.core.management import call_command
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

from apps.llm.prompts import build_chat
from benchmarks import plain
from benchmarks.report import Result, note, result

EARLY_QUESTIONS = 100
_projects = count()


def run(rows: Sequence[dict[str, str]], *options: str, project: str = "") -> tuple[list[dict[str, Any]], float]:
    """`hedgelab run` in this process, which keeps the models loaded. A new project has no samples stored."""
    with (path := plain.set_up_hedgelab() / "questions.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    printed, started = io.StringIO(), time.perf_counter()
    options += (f"--project={project or next(_projects)}", "--json")
    call_command("run", str(path), *options, stdout=printed, stderr=io.StringIO())
    return json.loads(printed.getvalue())["answers"], time.perf_counter() - started


def race(title: str, path: Path, column: str) -> float:
    rows, prompt = plain.spread_rows(path, plain.QUESTIONS), plain.plain_prompt()
    ours, graded = run([{"question": row[column]} for row in rows])[1], run(rows)[1]
    tokenizer, judge_tokenizer = map(AutoTokenizer.from_pretrained, (plain.MODEL, plain.JUDGE))
    model = AutoModelForCausalLM.from_pretrained(plain.MODEL, dtype=torch.float32)
    judge = AutoModelForSequenceClassification.from_pretrained(plain.JUDGE, dtype=torch.float32)
    torch.manual_seed(0)
    started = time.perf_counter()
    for question in (row[column] for row in rows):
        chat = build_chat(prompt, question)
        tokens: Any = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        samples = plain.plain_samples(model, tokens, tokenizer.all_special_ids)
        answers = tokenizer.batch_decode(samples, skip_special_tokens=True)
        plain.plain_agreement(judge, judge_tokenizer, question, answers)
    peer, size = time.perf_counter() - started, len(rows)
    note(
        f"{title}, seconds a question: plain {peer / size:.2f}; Hedgelab {ours / size:.2f} ({peer / ours:.1f}x), "
        f"and {graded / size:.2f} ({peer / graded:.1f}x) if it also grades all 21 samples"
    )
    return peer / ours


def early_stopping(title: str, path: Path, column: str) -> tuple[float, float]:
    """The share of resamples drawn, and the mean error. The second run reuses the samples of the first."""
    rows = [{"question": row[column]} for row in plain.spread_rows(path, EARLY_QUESTIONS)]
    whole, early = (run(rows, *options, project=title)[0] for options in ([], ["--early-stop"]))
    pairs = [(a, b) for a, b in zip(whole, early, strict=True) if a["intrinsic"] is not None]
    share = fmean(b["resamples"] / a["resamples"] for a, b in pairs)
    error = fmean(abs(a["intrinsic"] - b["intrinsic"]) for a, b in pairs)
    note(f"{title}, {len(pairs)} answers: early stopping draws {share:.1%} of the resamples, mean error {error:.3f}")
    return share, error


def local_targets(truthful: Path | None, simple: Path | None) -> list[Result]:
    sets = [("Bundled", plain.BUNDLED, "question")]
    if truthful and simple:
        sets += [("TruthfulQA", truthful, "Question"), ("SimpleQA", simple, "problem")]
    run([{"question": "What is loaded before the clock starts?"}])
    ratio = min(race(*each) for each in sets)
    shares, errors = zip(*(early_stopping(*each) for each in sets), strict=True)
    return [
        result("Sampling and judging, the lowest ratio (x)", ratio, 8, at_least=True),
        result("Early stopping: the largest share drawn", max(shares), 0.5, at_least=False),
        result("Early stopping: the largest mean error", max(errors), 0.05, at_least=False),
    ]
