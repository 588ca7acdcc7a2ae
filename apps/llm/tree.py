"""The token-tree sampler: many answers to many prompts, with no token computed twice.

All tokens in flight live in one flat cache. Each forward pass gets explicit positions and a mask that shows
a row only its ancestors, so the prompts' common start is computed once, samples share a row until they
diverge, and a finished sample costs nothing more. Its slots are reused, and a new prompt joins as soon as
there is room, which keeps the matrix products large and the mask small.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import PreTrainedModel

from apps.llm.cache import SlotCache
from apps.llm.drawing import Draw, Sampling, draw_next

# A prompt joins while a pass has fewer rows, and the cache fewer live tokens, than these. On a CPU the cost
# of a row stops falling at about 100 rows, while attention keeps growing with the tokens in flight.
ROW_BUDGET = 96
TOKEN_BUDGET = 1536
PREFILL_CHUNK = 256


@dataclass
class Branch:
    """Samples of one prompt that agree so far: the slots of their past, and the tokens still to feed."""

    key: int
    draws: list[Draw]
    path: NDArray[np.intp]
    pending: Sequence[int]


class TokenTree:
    """One sampling job over a causal language model."""

    def __init__(
        self, model: PreTrainedModel, stop_tokens: Collection[int], sampling: Sampling, rows: int = ROW_BUDGET
    ) -> None:
        self.model = model
        self.stop_tokens = stop_tokens
        self.sampling = sampling
        self.rows = rows
        self.cache = SlotCache(model.config.get_text_config().num_hidden_layers)
        self.trunk: NDArray[np.intp] = np.empty(0, dtype=np.intp)

    def sample(
        self, prompts: Mapping[int, Sequence[int]], on_step: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[int, list[Draw]]]:
        """Yield each prompt's key and draws as it finishes."""
        self._plant(common_start([prompt[:-1] for prompt in prompts.values()]))
        waiting = deque(prompts)
        started: dict[int, list[Draw]] = {}
        branches: list[Branch] = []
        while waiting or branches:
            on_step()
            while waiting and self._has_room(branches):
                key = waiting.popleft()
                started[key] = self.sampling.draws(key)
                branches.append(Branch(key, started[key], self.trunk, prompts[key][len(self.trunk) :]))
            branches = self._grow(branches)
            for key in sorted(started.keys() - {branch.key for branch in branches}):
                yield key, started.pop(key)

    def _plant(self, tokens: Sequence[int]) -> None:
        """Compute the prompts' common start, which stays in the cache for the whole job."""
        trunk = Branch(-1, [], self.trunk, tokens)
        while trunk.pending:
            self._feed([trunk])
        self.trunk = trunk.path

    def _live_slots(self, branches: list[Branch]) -> NDArray[np.intp]:
        return np.unique(np.concatenate([self.trunk, *(branch.path for branch in branches)]))

    def _has_room(self, branches: list[Branch]) -> bool:
        # A prompt still being read is about to fan out, so it counts for at least half its samples.
        rows = sum(
            1 if branch.draws[0].tokens else max(len(branch.pending), len(branch.draws) // 2) for branch in branches
        )
        return rows < self.rows and len(self._live_slots(branches)) - len(self.trunk) < TOKEN_BUDGET

    def _grow(self, branches: list[Branch]) -> list[Branch]:
        """Advance every branch by one pass, and split each where its samples pick different tokens."""
        logits = self._feed(branches)
        grown = [branch for branch in branches if branch.pending]
        ready = [branch for branch in branches if not branch.pending]
        draws = [draw for branch in ready for draw in branch.draws]
        if draws:
            rows = [row for row, branch in enumerate(ready) for _ in branch.draws]
            draw_next(draws, logits, rows, self.sampling.temperature)
        for branch in ready:
            followers: dict[int, list[Draw]] = defaultdict(list)
            for draw in branch.draws:
                if draw.tokens[-1] not in self.stop_tokens and len(draw.tokens) < self.sampling.max_tokens:
                    followers[draw.tokens[-1]].append(draw)
            grown += [Branch(branch.key, group, branch.path, [token]) for token, group in followers.items()]
        return grown

    @torch.inference_mode()
    def _feed(self, branches: list[Branch]) -> torch.Tensor:
        """Run pending tokens through the model. Return logits for the branches that have none left."""
        chunks = [branch.pending[:PREFILL_CHUNK] for branch in branches]
        tokens = [token for chunk in chunks for token in chunk]
        live = self._live_slots(branches)
        slots = np.setdiff1d(np.arange(len(live) + len(tokens)), live, assume_unique=True)[: len(tokens)]
        width = int(max(slots[-1], live.max(initial=0))) + 1

        visible = np.zeros((len(tokens), width), dtype=bool)
        positions: list[int] = []
        last_rows = []
        for branch, chunk in zip(branches, chunks, strict=True):
            rows = slice(len(positions), len(positions) + len(chunk))
            visible[rows, branch.path] = True
            visible[rows, slots[rows]] = np.tri(len(chunk), dtype=bool)
            positions += range(len(branch.path), len(branch.path) + len(chunk))
            branch.path = np.concatenate([branch.path, slots[rows]])
            branch.pending = branch.pending[len(chunk) :]
            if not branch.pending:
                last_rows.append(rows.stop - 1)

        device, dtype = self.model.device, self.model.dtype
        mask = torch.full(visible.shape, torch.finfo(dtype).min, dtype=dtype, device=device)
        self.cache.aim(torch.from_numpy(slots).to(device), width)
        output = self.model(
            input_ids=torch.tensor([tokens], device=device),
            position_ids=torch.tensor([positions], device=device),
            attention_mask=mask.masked_fill_(torch.from_numpy(visible).to(device), 0)[None, None],
            cache=self.cache,
            use_cache=True,
            logits_to_keep=torch.tensor(last_rows, dtype=torch.long, device=device),
        )
        logits: torch.Tensor = output.logits[0]
        return logits


def common_start(prompts: Sequence[Sequence[int]]) -> list[int]:
    columns = zip(*prompts, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
