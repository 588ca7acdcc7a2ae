"""A flat key-value cache whose slots are written in any order and reused."""

from typing import Any

import torch
from transformers.cache_utils import Cache, DynamicLayer

GROWTH = 512


class SlotLayer(DynamicLayer):
    """One layer's keys and values. The attention mask, not the order of the slots, says who sees what."""

    slots: torch.Tensor

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.width = 0

    def update(
        self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        self.keys = self._write(self.keys, key_states)
        self.values = self._write(self.values, value_states)
        return self.keys[:, :, : self.width], self.values[:, :, : self.width]

    def _write(self, store: torch.Tensor | None, states: torch.Tensor) -> torch.Tensor:
        if store is None:
            store = states[:, :, :0]
        if store.shape[2] < self.width:
            store = torch.nn.functional.pad(store, (0, 0, 0, self.width - store.shape[2] + GROWTH))
        return store.index_copy_(2, self.slots, states)


class SlotCache(Cache):
    def __init__(self, layers: int) -> None:
        self._slot_layers = [SlotLayer() for _ in range(layers)]
        super().__init__(layers=list(self._slot_layers))

    def aim(self, slots: torch.Tensor, width: int) -> None:
        """Make the next forward pass write its tokens to `slots` and attend over the first `width` slots."""
        for layer in self._slot_layers:
            layer.slots, layer.width = slots, width
