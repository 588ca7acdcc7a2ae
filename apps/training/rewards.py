"""RLMF's rewards, advantages and data selection (Liu et al. 2026, arXiv:2606.32032).

docs/training.md lists where they differ from the published code.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean

WEIGHTS = {"strict": 3, "soft": 3, "correctness": 1, "calibration": 1, "faithfulness": 12}
NO_OUTPUT = -10
TOLERANCE = 0.1
SENTENCE = re.compile(r"<sentence>(.*?)</sentence>", re.DOTALL)
SCORE = re.compile(r"<confidence>(.*?)</confidence>", re.DOTALL)
PAIR_END = re.compile(r"</sentence>\s*<confidence>\s*(?:[01](?:\.\d+)?|\.\d+)\s*</confidence>")
PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def format_rewards(text: str) -> tuple[float, float]:
    """The strict reward, 1 or -1, and the soft one, from -1 to 0. Text outside the tags costs nothing."""
    opened, closed, begun, ended = map(text.count, ("<sentence>", "</sentence>", "<confidence>", "</confidence>"))
    sentences, scores = SENTENCE.findall(text), [score.strip() for score in SCORE.findall(text)]
    valid = sum(bool(PLAIN_NUMBER.fullmatch(score)) and 0 <= float(score) <= 1 for score in scores)
    wordy = sum(bool(score) and not PLAIN_NUMBER.fullmatch(score) for score in scores)
    pairs = sum(bool(PAIR_END.search(part)) for part in text.split("<sentence>")[1:])
    strict = 1.0 if pairs and not wordy and len({opened, closed, begun, ended, valid, pairs}) == 1 else -1.0

    def empty(elements: list[str]) -> int:
        return sum(not any(map(str.isalnum, each)) for each in elements)

    if opened and (opened != closed or begun != ended):
        whole = sum("<sentence>" not in each for each in sentences if not empty([each]))
        lost = (opened != closed) * (1 - whole / max(opened, closed))
        return strict, -0.5 * (lost + (begun != ended and 1 - valid / max(begun, ended)))
    if not pairs:
        return strict, -1.0
    fewer = min(opened, begun)
    faults = 0.25 * abs(opened - begun) / max(opened, begun) + 0.3 * (fewer - pairs) / fewer
    faults += 0.05 * empty(sentences) / opened + (0.25 * (begun - valid) + 0.2 * wordy + 0.05 * empty(scores)) / begun
    return strict, -faults


@dataclass(frozen=True)
class Completion:
    """`units` has each tagged sentence's stated confidence, if valid, and its intrinsic one.

    `judgment` is the share of them that the model itself takes to be faithful, if that can be read.
    """

    text: str
    units: Sequence[tuple[float | None, float]]
    is_correct: bool
    judgment: float | None = None
    declines: bool = False

    @property
    def valid(self) -> list[tuple[float, float]]:
        return [(stated, intrinsic) for stated, intrinsic in self.units if stated is not None]

    @property
    def rewards(self) -> dict[str, float]:
        valid, (strict, soft) = self.valid, format_rewards(self.text)
        closeness = [-1 if stated is None else 1 - (stated - intrinsic) ** 2 for stated, intrinsic in self.units]
        return {
            "strict": strict,
            "soft": soft,
            "correctness": float(self.is_correct),
            "calibration": 1 - (self.is_correct - fmean(stated for stated, _ in valid)) ** 2 if valid else -1,
            "faithfulness": fmean(closeness) if closeness else NO_OUTPUT,
        }

    @property
    def total(self) -> float:
        return sum(WEIGHTS[name] * reward for name, reward in self.rewards.items())

    @property
    def faithful_share(self) -> float | None:
        """The paper's F_gold. An invalid sentence counts against it."""
        near = sum(abs(stated - intrinsic) <= TOLERANCE + 1e-9 for stated, intrinsic in self.valid)
        return (near - len(self.units) + len(self.valid)) / len(self.units) if self.units else None

    @property
    def insight(self) -> float:
        """The paper's Z: how well it judged its own faithfulness."""
        if (share := self.faithful_share) is None:
            return NO_OUTPUT
        return -1 if self.judgment is None or share < 0 else 1 - (self.judgment - share) ** 2


def advantages(group: Sequence[Completion], is_scaled: bool, as_published: bool = False) -> list[float]:
    """Good self-judgment can double the credit for above-average faithfulness, and never rescues the rest.

    That average is over completions with a tagged sentence. `as_published`, one without any drags it below all others.
    """
    faithful = [WEIGHTS["faithfulness"] * each.rewards["faithfulness"] for each in group]
    others = [each.total - own for each, own in zip(group, faithful, strict=True)]
    usual = fmean([own for each, own in zip(group, faithful, strict=True) if each.units or as_published] or faithful)
    return [
        other - fmean(others) + (own - usual) * (max(0, 1 + each.insight) if is_scaled and own > usual else 1)
        for each, own, other in zip(group, faithful, others, strict=True)
    ]


def extremes[Key](scores: Mapping[Key, float | None], lowest: int, highest: int, seed: int) -> list[Key]:
    """So many of the lowest and of the highest. A missing score is never taken, and chance breaks ties."""
    known = [(score, key) for key, score in scores.items() if score is not None]
    Random(seed).shuffle(known)
    ranked = [key for _, key in sorted(known, key=lambda pair: pair[0])]
    return ranked[:lowest] + ranked[max(lowest, len(ranked) - highest) :]
