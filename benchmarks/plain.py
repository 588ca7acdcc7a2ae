"""The peer of a local run: transformers' own sampling loop, and an entailment model on every pair."""

import atexit
import csv
import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import django
import torch

from apps.llm.generation import Chat
from benchmarks.harness import environment

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
JUDGE = "cross-encoder/nli-deberta-v3-xsmall"
BUNDLED = Path(__file__).parent.parent / "apps/questions/data/general_knowledge.csv"
QUESTIONS, SAMPLES, MAX_TOKENS = 10, 21, 48


@cache
def set_up_hedgelab() -> Path:
    """In this process, on a new data folder."""
    home = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, home)
    own = environment(home, {"DJANGO_SETTINGS_MODULE": "config.settings"})
    os.environ.clear()
    os.environ.update(own)
    django.setup()
    return home


def plain_prompt() -> Chat:
    set_up_hedgelab()
    from apps.prompts.library import BUILT_IN  # These need Django set up.
    from apps.prompts.models import Prompt

    return Prompt(**BUILT_IN["plain"]).chat()


def spread_rows(path: Path, count: int) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return rows[:: len(rows) // count][:count]


def spread_questions(path: Path, column: str) -> list[str]:
    return [row[column] for row in spread_rows(path, QUESTIONS)]


def plain_samples(model: Any, prompt: Sequence[int], stop_tokens: Collection[int]) -> Any:
    return model.generate(
        torch.tensor([prompt]),
        attention_mask=torch.ones(1, len(prompt), dtype=torch.long),
        num_return_sequences=SAMPLES,
        max_new_tokens=MAX_TOKENS,
        do_sample=True,
        temperature=1.0,
        top_k=0,
        top_p=1.0,
        eos_token_id=sorted(stop_tokens),
    )[:, len(prompt) :]


@torch.inference_mode()
def plain_agreement(model: Any, tokenizer: Any, question: str, answers: Sequence[str]) -> float:
    """The response against each resample, both ways, in one batch."""
    response, *resamples = (f"{question} {answer}" for answer in answers)
    ours = [response] * len(resamples)
    logits = model(**tokenizer(ours + resamples, resamples + ours, padding=True, return_tensors="pt")).logits
    return float((logits.argmax(-1) == model.config.label2id["entailment"]).view(2, -1).all(0).float().mean())
