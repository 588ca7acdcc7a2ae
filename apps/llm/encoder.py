"""A small text encoder, fine-tuned to give the probability that people read in a text."""

import shutil
from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, get_linear_schedule_with_warmup
from transformers.utils import logging

from apps.llm.loading import load_pretrained

BATCH = 16
WINDOW = 128
EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 3, 20, 200
LEARNING_RATE = 1e-4
HEAD = "head.safetensors"


class Encoder(torch.nn.Module):
    """The mean of the last layer's states, and one logistic unit on top."""

    def __init__(self, folder: Path, device: str = "") -> None:
        super().__init__()
        logging.set_verbosity_error()  # It would list the weights of any head that is left behind.
        self.body, self.tokenizer = load_pretrained(AutoModel, folder, device, "float32")
        self.head = torch.nn.Linear(self.body.config.hidden_size, 1, device=self.body.device)
        for weights in self.head.parameters():
            torch.nn.init.zeros_(weights)

    def forward(self, texts: list[str]) -> torch.Tensor:
        """A long text goes through in windows, so that a hedge at its end is not cut off."""
        options = {"padding": True, "truncation": True, "max_length": WINDOW, "return_overflowing_tokens": True}
        inputs = self.tokenizer(texts, return_tensors="pt", **options).to(self.body.device)
        owners = torch.nn.functional.one_hot(inputs.pop("overflow_to_sample_mapping"), len(texts)).T.float()
        mask = inputs["attention_mask"].unsqueeze(-1).float()
        sums = (self.body(**inputs).last_hidden_state * mask).sum(1)
        logits: torch.Tensor = self.head(owners @ sums / (owners @ mask.sum(1)))
        return logits.squeeze(-1).cpu()

    @torch.inference_mode()
    def read(self, texts: Sequence[str]) -> list[float]:
        order, found = sorted(range(len(texts)), key=lambda index: len(texts[index])), torch.empty(len(texts))
        for batch in _batches(order, 4 * BATCH):
            found[batch] = self([texts[index] for index in batch]).sigmoid()
        return found.tolist()

    def fit(
        self, texts: Sequence[str], means: Sequence[float], counts: Sequence[int], on_step: Callable[[int, int], None]
    ) -> None:
        """Each text counts by its number of ratings. Few texts are gone through more often."""
        random, targets, weights = Random(0), torch.tensor(means), torch.tensor(counts) / (sum(counts) / len(counts))
        torch.manual_seed(0)
        per_epoch = ceil(len(texts) / BATCH)
        epochs = min(MOST_EPOCHS, max(EPOCHS, ceil(FEWEST_STEPS / per_epoch)))
        # Word vectors are most of the weights, and few of them would be seen often enough to learn.
        self.body.get_input_embeddings().requires_grad_(False)
        groups: list[dict[str, Any]] = [
            {"params": self.body.parameters()},
            {"params": self.head.parameters(), "lr": 10 * LEARNING_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, LEARNING_RATE, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, epochs * per_epoch // 10, epochs * per_epoch)
        self.train()
        for epoch in range(epochs):
            # Texts of about one length share a batch, which halves the padding.
            batches = _batches(sorted(range(len(texts)), key=lambda i: len(texts[i]) * random.uniform(1, 1.3)), BATCH)
            random.shuffle(batches)
            for step, batch in enumerate(batches, epoch * per_epoch + 1):
                logits = self([texts[index] for index in batch])
                torch.binary_cross_entropy_with_logits(logits, targets[batch], weights[batch]).mean().backward()
                torch.nn.utils.clip_grad_norm_(self.parameters(), 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                on_step(step, epochs * per_epoch)
        self.eval()

    def packed(self) -> bytes:
        """A zip file that holds all of it, in half precision."""
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "reader")
            self.body.half().save_pretrained(folder)
            self.body.float()
            self.tokenizer.save_pretrained(folder)
            save_file(self.head.state_dict(), folder / HEAD)
            return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()

    @classmethod
    def unpacked(cls, data: bytes, device: str = "") -> Encoder:
        with TemporaryDirectory() as scratch:
            (archive := Path(scratch, "reader.zip")).write_bytes(data)
            shutil.unpack_archive(archive, scratch)
            encoder = cls(Path(scratch), device)
            encoder.head.load_state_dict(load_file(Path(scratch, HEAD)))
        return encoder


def _batches(order: list[int], size: int) -> list[list[int]]:
    return [order[start : start + size] for start in range(0, len(order), size)]
