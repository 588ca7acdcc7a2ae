"""What a model back end is asked for, and what it gives back."""

from dataclasses import dataclass

from apps.errors import UserError


class ModelError(UserError):
    """A model cannot be fetched, loaded or run."""


@dataclass(frozen=True)
class Sampling:
    """How to sample. There is no top-k or top-p: narrowing the distribution would inflate agreement."""

    count: int
    temperature: float = 1.0
    max_tokens: int = 48
    seed: int = 0


@dataclass(frozen=True)
class Generation:
    """One sampled answer. `logprobs` are the model's own, before temperature, with the stop token's last."""

    text: str
    logprobs: list[float]
    truncated: bool
