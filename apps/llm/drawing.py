"""Drawing tokens, so that a sample depends on its own seed and on nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

BLOCK = 256
GREEDY = 1e-6


@dataclass
class Draw:
    """One sample. It owns its random numbers, so sharing rows with others cannot change what it picks."""

    random: np.random.Generator
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Sampling:
    """`seeds` has, for each prompt's key, the seed of each of its samples."""

    seeds: Mapping[int, Sequence[tuple[int, ...]]]
    temperature: float = 1.0
    max_tokens: int = 48

    def draws(self, key: int) -> list[Draw]:
        return [Draw(np.random.default_rng(seed)) for seed in self.seeds[key]]


def draw_next(draws: Sequence[Draw], logits: torch.Tensor, rows: Sequence[int], temperature: float) -> None:
    """Add a token to each draw, from its row of the logits. Not every GPU has float64, so the CPU picks."""
    uniforms = torch.from_numpy(np.array([draw.random.random(2) for draw in draws]))
    tokens, logprobs = pick_tokens(logits.float().cpu(), torch.tensor(rows), uniforms, max(temperature, GREEDY))
    for draw, token, logprob in zip(draws, tokens.tolist(), logprobs.tolist(), strict=True):
        draw.tokens.append(token)
        draw.logprobs.append(logprob)


def pick_tokens(
    logits: torch.Tensor, rows: torch.Tensor, uniforms: torch.Tensor, temperature: float
) -> tuple[torch.Tensor, torch.Tensor]:
    """Draw one token from each of `rows`, and give its log-probability before temperature.

    One uniform number picks a block of the vocabulary and another a token in it. That is exact, and has a
    few hundred boundaries where one pass over the vocabulary has tens of thousands, so the rounding that
    differs from batch to batch almost never changes a pick.
    """
    logprobs = logits.log_softmax(-1)
    weights = (logprobs / temperature).softmax(-1)
    blocks = torch.nn.functional.pad(weights, (0, -weights.shape[1] % BLOCK)).unflatten(1, (-1, BLOCK))
    block = _invert(blocks.sum(-1)[rows], uniforms[:, 0])
    tokens = block * BLOCK + _invert(blocks[rows, block], uniforms[:, 1])
    return tokens, logprobs[rows, tokens]


def _invert(weights: torch.Tensor, uniforms: torch.Tensor) -> torch.Tensor:
    cumulative = weights.double().cumsum(-1)
    return (cumulative <= uniforms[:, None] * cumulative[:, -1:]).sum(-1)
