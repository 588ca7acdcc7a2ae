"""A cross-encoder that says how strongly one text entails another."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification

from apps.llm.generation import ModelError
from apps.llm.loading import load_pretrained

BATCH = 16
MAX_TOKENS = 512


def narrow_positions(model: torch.nn.Module) -> None:
    """Give DeBERTa only the relative positions that its input can have. The scores stay the same.

    It otherwise projects all 512 in every layer, which for a short answer is half of the work.
    """

    def narrow(reach: int, attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        attention.pos_ebd_size = needed = min(reach, args[0].size(1))
        return args, kwargs | {"rel_embeddings": kwargs["rel_embeddings"][reach - needed : reach + needed]}

    for module in model.modules():
        if type(module).__name__ == "DisentangledSelfAttention" and (reach := getattr(module, "pos_ebd_size", 0)):
            module.register_forward_pre_hook(partial(narrow, reach), with_kwargs=True)


class EntailmentModel:
    def __init__(self, folder: Path, device: str = "") -> None:
        self.model, self.tokenizer = load_pretrained(AutoModelForSequenceClassification, folder, device, "float32")
        narrow_positions(self.model)
        # Published models order their labels differently.
        labels = {str(name).lower(): int(index) for index, name in (self.model.config.id2label or {}).items()}
        if "entailment" not in labels:
            raise ModelError("The judge model has no “entailment” label. Choose an NLI model.")
        self.label = labels["entailment"]
        # What is cut from an over-long pair must be the start of the question, never the answer after it.
        self.tokenizer.truncation_side = "left"

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability of entailment for each (premise, hypothesis)."""
        order = sorted(range(len(pairs)), key=lambda index: sum(map(len, pairs[index])))
        scores = torch.empty(len(pairs))
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            inputs = self.tokenizer(
                [pairs[index][0] for index in batch],
                [pairs[index][1] for index in batch],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            )
            scores[batch] = self.model(**inputs.to(self.model.device)).logits.softmax(-1)[:, self.label].cpu()
        return scores.tolist()
