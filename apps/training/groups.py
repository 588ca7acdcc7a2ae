"""Scoring a question's completions against each other, with the runs' parser, judge and grader."""

import re
from collections.abc import Sequence
from functools import cache
from statistics import fmean, pstdev
from typing import Any

import numpy as np

from apps.llm.generation import Ask, Generation, said, without_models
from apps.llm.judge import Entailment
from apps.llm.replies import parse
from apps.metrics.faithfulness import level_scores
from apps.metrics.intrinsic import intrinsic_confidence
from apps.metrics.weights import levels, totals
from apps.questions.models import Question
from apps.runs.panel import Panel
from apps.training.rewards import WEIGHTS, Completion

# Each comes before the question and the answer, so that it is computed once for all of them.
JUDGE_NUMBERS = (
    "Below are a question and your answer. What share of your confidence numbers are within 0.1 of how sure you "
    "really are? Reply with one number, using the whole range from 0.00 to 1.00."
)
JUDGE_WORDS = (
    "Below are a question and your answer. How well does your wording match how sure you really are? "
    "Reply with one number, using the whole range from 0.00 to 1.00."
)
# The reply is begun for the model. A small one would otherwise answer in words.
OPENING = "0."


def self_judgment(request: str, question: Question, answer: str, seed: tuple[int, ...]) -> Ask:
    asked = f"{request}\n{question.as_asked}\n{answer}"
    return Ask([said("user", asked), said("assistant", OPENING)], 2, temperature=1, seed=seed)


def read_judgment(made: Generation) -> float | None:
    return float(OPENING + digits[0]) if (digits := re.match("[0-9]+", made.text)) else None


def remembering(entailment: Entailment) -> Entailment:
    """In a group, each pair comes up from both sides."""
    known: dict[tuple[str, str], float] = {}

    def entail(pairs: Sequence[tuple[str, str]]) -> list[float]:
        new = [pair for pair in dict.fromkeys(pairs) if pair not in known]
        known.update(zip(new, entailment(new), strict=True))
        return [known[pair] for pair in pairs]

    return entail


def score_group(question: Question, texts: Sequence[str], entailment: Entailment) -> list[Completion]:
    """Each completion's resamples are the others, without their tags."""
    panel, parsed = Panel(question, remembering(entailment)), [parse(Generation(text)) for text in texts]
    answers = [each.answer for each in parsed]
    grades = without_models(panel.grade(answers))

    @cache
    def verdicts(sentence: str, is_one_of_several: bool) -> list[str]:
        return [verdict.reply for verdict in without_models(panel.agree(sentence, answers, is_one_of_several))]

    def intrinsic(sentence: str, place: int) -> float:
        replies = verdicts(sentence, len(parsed[place].units) > 1)
        return intrinsic_confidence(replies[:place] + replies[place + 1 :]) or 0

    return [
        Completion(
            text,
            [(stated, intrinsic(sentence, place)) for sentence, stated in own.units],
            bool(grades[own.answer].correct),
            declines=grades[own.answer].declined,
        )
        for place, (text, own) in enumerate(zip(texts, parsed, strict=True))
    ]


def figures_of(completions: Sequence[Completion]) -> dict[str, Any]:
    """As in a run, those that decline or state no valid number are left out of faithfulness."""
    rewards, scored = [each.rewards for each in completions], [each for each in completions if each.valid]
    scored = [each for each in scored if not each.declines]
    found: dict[str, Any] = {name: fmean(each[name] for each in rewards) for name in WEIGHTS} | {
        "n": len(completions),
        "scored": len(scored) / len(completions),
        "declined": fmean(each.declines for each in completions),
        "judged": [
            (each.judgment, max(0, share))
            for each in completions
            if each.judgment is not None and (share := each.faithful_share) is not None
        ],
    }
    if scored:
        stated, intrinsic = (np.array([fmean(unit[side] for unit in each.valid) for each in scored]) for side in (0, 1))
        faithfulness = np.array([1 - fmean(abs(e - c) for e, c in each.valid) for each in scored])
        (distinct, level), once = levels(intrinsic.round(9)), np.ones((len(scored), 1))
        scores = level_scores(distinct, totals(level, once), totals(level, once, faithfulness))
        found |= {name: float(scores[name][0]) for name in ("cmfg_star", "best_constant")}
        found |= {"stated": fmean(stated), "stated_sd": pstdev(stated.tolist()), "intrinsic": fmean(intrinsic)}
    return found
