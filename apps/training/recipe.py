"""The settings of a training. The form, the command and the API are all made from this one list."""

from dataclasses import dataclass, field, fields
from typing import Any

from apps.errors import UserError

RLMF, METACOGNITIVE, RANDOM = "rlmf", "metacognitive", "random"
METHODS = {RLMF: "RLMF", "grpo": "Standard GRPO: the same rewards, without self-judgment"}
SELECTIONS = {
    METACOGNITIVE: "Highest and lowest self-ratings",
    RANDOM: "At random",
    "unfaithful": "The least faithful",
}


def _number(default: float, low: float, high: float, label: str) -> Any:
    return field(default=default, metadata={"label": label, "ends": (low, high)})


@dataclass(frozen=True)
class Recipe:
    """The defaults suit a small model on a CPU. Numbers of questions are the most that are used."""

    method: str = field(default=RLMF, metadata={"label": "Method", "choices": METHODS})
    selection: str = field(default=METACOGNITIVE, metadata={"label": "Choose questions by", "choices": SELECTIONS})
    steps: int = _number(60, 0, 100_000, "Steps of reinforcement learning")
    candidates: int = _number(240, 1, 100_000, "Questions to choose from")
    questions: int = _number(120, 1, 100_000, "Questions to choose")
    format_questions: int = _number(300, 2, 100_000, "Questions that teach the format")
    validation_questions: int = _number(40, 2, 10_000, "Validation questions")
    test_questions: int = _number(150, 2, 100_000, "Test questions")
    resamples: int = _number(20, 2, 100, "Resamples, for tags and the test")
    format_epochs: int = _number(3, 1, 100, "Epochs on the format")
    format_rate: float = _number(1e-3, 1e-8, 0.1, "Learning rate on the format")
    rate: float = _number(2e-4, 1e-8, 0.1, "Learning rate")
    kl: float = _number(0.1, 0, 10, "KL weight")
    group: int = _number(8, 2, 100, "Completions for each question")
    per_step: int = _number(2, 1, 64, "Questions a step, on each device")
    batch: int = _number(16, 1, 256, "Most completions in one pass")
    rank: int = _number(8, 1, 256, "LoRA rank")
    max_tokens: int = _number(64, 24, 2048, "Longest completion, in tokens")
    every: int = _number(20, 1, 100_000, "Steps between checkpoints")
    devices: int = _number(1, 1, 16, "GPUs, or processes on a CPU")
    seed: int = _number(0, 0, 2**31 - 1, "Seed")
    long_form: bool = field(default=False, metadata={"label": "Teach answers of several sentences"})

    def __post_init__(self) -> None:
        for each in fields(self):
            value, about = getattr(self, each.name), each.metadata
            if "choices" in about and value not in about["choices"]:
                raise UserError(f"The {each.name} must be one of: {', '.join(about['choices'])}.")
            if "ends" in about and not about["ends"][0] <= value <= about["ends"][1]:
                raise UserError(f"“{about['label']}” must be from {about['ends'][0]:,} to {about['ends'][1]:,}.")
        if self.long_form and self.max_tokens < 300:
            raise UserError("Answers of several sentences need a longest completion of at least 300 tokens.")
