"""A choice between two answers, with confidence in it. An item's right option is its first."""

from collections.abc import Mapping
from typing import Any

from apps.studies.design import Design, Step
from apps.studies.screens import Choice, Percent


def choice_fields(design: Design, step: Step, label: str) -> list[Choice | Percent]:
    words, options = design.words, design.items[step["item"]]["options"]
    return [
        Choice("pick", words[label], options[::-1] if step["flip"] else options),
        Percent("confidence", words["how_sure"], (words["guess_end"], words["sure_end"]), low=50),
    ]


def is_right(step: Step, values: Mapping[str, Any]) -> bool:
    return bool(values["pick"] == step["flip"])


def picking(step: Step, rightly: bool, confidence: float) -> dict[str, Any]:
    """The values of someone who answers so."""
    return {"pick": step["flip"] if rightly else 1 - step["flip"], "confidence": round(min(max(confidence, 0.5), 1), 2)}
