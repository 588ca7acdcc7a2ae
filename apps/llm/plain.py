"""Sampling through transformers' own loop, for models that the token tree cannot run. It is much slower."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessorList

from apps.llm.drawing import Draw, Sampling, draw_next


@dataclass
class PlainSampler:
    """It draws with the same random numbers as the tree."""

    model: Any
    stop_tokens: Collection[int]
    sampling: Sampling

    def sample(
        self, prompts: Mapping[int, Sequence[int]], on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[Draw]]]:
        # A model's own settings, such as a repetition penalty, would change the distribution.
        self.model.generation_config = GenerationConfig()
        for key, prompt in prompts.items():
            yield key, self._sample(prompt, self.sampling.draws(key), on_step)

    def _sample(self, prompt: Sequence[int], draws: list[Draw], on_step: Callable[[], None]) -> list[Draw]:
        def choose(ids: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            on_step()
            live = [row for row, draw in enumerate(draws) if not draw.tokens or draw.tokens[-1] not in self.stop_tokens]
            draw_next([draws[row] for row in live], logits, live, self.sampling.temperature)
            forced = torch.full_like(logits, -torch.inf)
            forced[range(len(draws)), [draw.tokens[-1] for draw in draws]] = 0
            return forced

        ids, stops = torch.tensor([prompt] * len(draws), device=self.model.device), sorted(self.stop_tokens)
        self.model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=self.sampling.max_tokens,
            eos_token_id=stops or None,
            pad_token_id=min(stops, default=0),
            logits_processor=LogitsProcessorList([choose]),
        )
        return draws
