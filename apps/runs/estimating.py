"""What a run will ask of models, found by rehearsing one question with made-up replies."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from itertools import count
from math import ceil

from django.db.models import Avg, F
from django.db.models.functions import Abs, Length

from apps.llm.generation import Ask, Generation
from apps.llm.providers import ON_THIS_MACHINE
from apps.runs.models import Run
from apps.runs.scoring import score_question

BYTES_A_TOKEN = 3.5
TOKENS_A_MESSAGE = 5
SENTENCE = "Answer {} is made up here to stand for one sentence of some twenty tokens. "
SENTENCE_TOKENS = 20
MOST_SENTENCES = 12
UNTESTED = replace(ON_THIS_MACHINE, choices=1, states=False)


@dataclass(frozen=True)
class Cost:
    """Calls and tokens are those sent to servers. It assumes that samples all differ and reach their limit."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    local_samples: int = 0

    def __add__(self, other: Cost) -> Cost:
        return Cost(*(ours + theirs for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    def __str__(self) -> str:
        remote = (
            f"up to {self.calls:,} calls to servers, with about {self.input_tokens:,} tokens in and "
            f"up to {self.output_tokens:,} out"
        )
        local = f"up to {self.local_samples:,} samples on this machine"
        return "; ".join([remote] * bool(self.calls) + [local] * bool(self.local_samples)) or "no model calls"


def estimate(runs: Iterable[Run]) -> Cost:
    """Runs that differ only in temperature are rehearsed once."""
    found: dict[object, Cost] = {}
    total = Cost()
    for run in runs:
        if (key := (run.endpoint_id, run.prompt_name, run.resamples)) not in found:
            found[key] = Cost(*(each * run.size for each in vars(_rehearse(copy(run))).values()))
        total += found[key]
    return total


def _rehearse(run: Run) -> Cost:
    questions = run.question_set.questions.filter(position__lte=min(run.size, 5000)).annotate(length=Length("text"))
    mean = questions.aggregate(mean=Avg("length"))["mean"]
    question = questions.order_by("-answerable", Abs(F("length") - mean), "position")[0]
    supports = {role: endpoint.support or UNTESTED for role, endpoint in run.endpoints.items()}
    serial, cost, run.varies = count(), Cost(), True

    def made_up(ask: Ask) -> Generation:
        if ask.role != "model":
            return Generation("\n".join(f"{number}: no" for number in range(1, 102)))
        if question.options:
            return Generation(question.options[next(serial) % len(question.options)])
        length = min(MOST_SENTENCES, ceil(ask.max_tokens / SENTENCE_TOKENS))
        return Generation("".join(SENTENCE.format(next(serial)) for _ in range(length)))

    steps = score_question(run, question, supports["model"], settles=lambda *_: False)
    try:
        asks = next(steps)
        while True:
            for ask in (ask for ask in asks if not (run.parent_id and ask.seed)):
                endpoint, support, samples = run.endpoints[ask.role], supports[ask.role], len(ask.numbers)
                calls, limit = (
                    ceil(samples / support.choices),
                    support.limit(ask.max_tokens, endpoint.reasoning_tokens),
                )
                read = sum(TOKENS_A_MESSAGE + ceil(len(m["content"].encode()) / BYTES_A_TOKEN) for m in ask.chat)
                cost += Cost(local_samples=samples) if endpoint.is_local else Cost(calls, calls * read, samples * limit)
            asks = steps.send([[made_up(ask) for _ in ask.numbers] for ask in asks])
    except StopIteration:
        return cost
