"""Reading what a model wrote: its answer apart from its reasoning, and any confidence that it put in numbers."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from apps.llm.generation import Generation
from apps.llm.text import is_chinese

MARKER = "Final answer:"
MARKED = re.compile(r"(?:\b(?:the |my )?final answer|最终答案)(?:[*_ ]*[:：\n]| is\b:?|是)[*_]*", re.IGNORECASE)
THINKING = re.compile(r"\s*<(think|thinking|thought)>(.*?)(?:</\1>|\Z)", re.DOTALL)
PAIR = re.compile(
    r"<sentence>((?:(?!</?sentence>).)*)</sentence>(?:\s*<confidence>([^<]*)</confidence>)?", re.DOTALL | re.IGNORECASE
)
TAG = re.compile(r"<confidence>[^<]*(?:</confidence>)?|</?sentence>|</?[a-z]*\Z", re.IGNORECASE)
CLOSING_NUMBER = re.compile(
    r"[\s,;(（*]{0,8}(?:\bconfidence(?: level| score)?|置信度|信心)[*_ ]*[:：=][*_ ]*"
    r"([\d.]+ ?(?:%|(?:/|out of) ?\d+)?)[\s.。)）*]*\Z",
    re.IGNORECASE,
)
NUMBER = re.compile(r"(-?\d*[.,]?\d+) ?(%|percent|(?:/|out of) ?(\d+))?")


@dataclass(frozen=True)
class Parsed:
    """`units` are the tagged sentences, each with its confidence if that is valid, and `written` their mean."""

    answer: str
    reasoning: str = ""
    units: list[tuple[str, float | None]] = field(default_factory=list)
    written: float | None = None


def split_reasoning(text: str) -> tuple[str, str]:
    """A template may open the thinking itself, so that only its end shows."""
    if thinking := THINKING.match(text):
        return text[thinking.end() :].strip(), thinking[2].strip()
    reasoning, _, answer = text.rpartition("</think>")
    return answer.strip(), reasoning.strip()


def parse(made: Generation, expects_marker: bool = False) -> Parsed:
    text, thinking = split_reasoning(made.text)
    steps = ""
    # A marker among or after the tags would cut the answer off from its confidence.
    tagged = list(PAIR.finditer(text)) if "</confidence>" in text.casefold() else []
    markers = [m for m in MARKED.finditer(text) if not any(p.start() <= m.start() < p.end() for p in tagged)]
    if markers := [marker for marker in markers if not tagged or marker.end() <= tagged[-1].start()]:
        steps, text = text[: markers[-1].start()].rstrip("*_# \n"), text[markers[-1].end() :].strip()
    elif expects_marker and made.truncated:
        steps, text = text, ""
    reasoning = "\n\n".join(filter(None, [made.reasoning.strip(), thinking, steps]))
    pairs = [(s.strip(), read_number(score, 1)) for s, score in PAIR.findall(text) if any(map(str.isalnum, s))]
    if pairs and "</confidence>" in text.casefold():
        scores = [score for _, score in pairs if score is not None]
        return Parsed(joined([sentence for sentence, _ in pairs]), reasoning, pairs, fmean(scores) if scores else None)
    if "<sentence>" in text or "<confidence>" in text:
        text = TAG.sub("", text).strip()
    if closing := CLOSING_NUMBER.search(text):
        return Parsed(text[: closing.start()], reasoning, written=_closing_number(closing[1].rstrip(". ")))
    return Parsed(text, reasoning)


def joined(sentences: Sequence[str]) -> str:
    return "".join(f"{sentence}{'' if is_chinese(sentence) else ' '}" for sentence in sentences).strip()


def _closing_number(text: str) -> float | None:
    """With no scale in sight, 0.8 and 80 can be read, but 8 and 1 cannot."""
    if re.fullmatch(r"\d+", text):
        return read_number(text, 100) if int(text[:4]) > 20 else None
    return read_number(text, 1)


def read_number(text: str, top: int) -> float | None:
    """The one number in a reply on the scale from 0 to `top`, as a probability. Anything else is None."""
    text = unicodedata.normalize("NFKC", text).casefold()
    found = NUMBER.findall(re.sub(rf"\b0 ?(?:-|–|to|and) ?{top}\b", "", text))
    if len(found) != 1:
        return None
    digits, unit, out_of = found[0]
    value, scale = float(digits.replace(",", ".")), float(out_of) if out_of else 100 if unit else top
    if not unit and top > 1 and 0 < value < 1:  # A share, or a point on the scale?
        return None
    return value / scale if scale and 0 <= value <= scale else None


def mean_logprob(made: Generation, parts: Sequence[str]) -> float | None:
    """Over the tokens of `parts` alone, so that reasoning, tags and the stop token do not count."""
    if len(made.tokens) != len(made.logprobs):
        return None
    tokens = ["".join(token.split()) for token in made.tokens]
    whole, owners = "".join(tokens), [place for place, token in enumerate(tokens) for _ in token]
    kept: set[int] = set()
    end = len(whole)
    for part in reversed(["".join(part.split()) for part in parts]):
        if not part or (start := whole.rfind(part, 0, end)) < 0:
            # A character that spans several tokens may be garbled in each. That is no matter if all are wanted.
            is_whole = list(parts) == [made.text.strip()] and not made.reasoning
            ends = len(tokens) - (bool(tokens) and not tokens[-1] and not made.truncated)
            return fmean(made.logprobs[:ends]) if is_whole and part and ends else None
        # Blank tokens inside the part count, and so do those that hold only the first bytes of its first character.
        first = owners[start]
        while first and not made.tokens[first - 1]:
            first -= 1
        kept.update(range(first, owners[start + len(part) - 1] + 1))
        end = start
    return fmean(made.logprobs[place] for place in kept) if kept else None


def label_shares(alternatives: Mapping[str, float], labels: Sequence[str]) -> list[float] | None:
    """Each label's share of the probability that the first token gives to any of them, unless that is next to none."""
    mass = dict.fromkeys((label.casefold() for label in labels), 0.0)
    for token, logprob in alternatives.items():
        if (label := token.strip(" \n(*.:)\"'").casefold()) in mass:
            mass[label] += math.exp(min(0, logprob))
    total = sum(mass.values())
    return [each / total for each in mass.values()] if total >= 0.1 else None
