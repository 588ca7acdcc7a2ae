"""Stretches of a frozen text. Offsets count code points, and each stretch is stored with the words that it quotes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

lazy from scipy.optimize import linear_sum_assignment

from apps.errors import UserError

# It has `start`, `end` and `text`. A cue also has a `label`, whether it was `suggested`, and a `scope` or None.
Span = dict[str, Any]

MOST_SPANS = 500


class Mark(NamedTuple):
    """What is compared between annotators."""

    start: int
    end: int
    label: int = 0


def stretch(text: str, start: int, end: int) -> Span:
    return {"start": start, "end": end, "text": text[start:end]}


def checked_stretch(text: str, sent: Any) -> Span:
    match sent:
        case {"start": int(start), "end": int(end), "text": str(quoted)}:
            if 0 <= start < end <= len(text) and text[start:end] == quoted:
                return stretch(text, int(start), int(end))
            raise UserError(f"“{quoted[:40]}” is not what the text has from {start} to {end}, counting code points.")
    raise UserError("A span needs a start, an end and the text between them.")


def checked_cues(text: str, sent: Any, labels: int) -> list[Span]:
    """In the order of the text, and each only once."""
    if not isinstance(sent, list) or len(sent) > MOST_SPANS:
        raise UserError(f"A text takes a list of up to {MOST_SPANS} spans.")
    found = {}
    for each in sent:
        cue = checked_stretch(text, each)
        if type(label := each.get("label")) is not int or not 0 <= label < labels:
            raise UserError(f"The label of “{cue['text'][:40]}” is not one of this queue's.")
        scope = checked_stretch(text, each["scope"]) if each.get("scope") else None
        found[cue["start"], cue["end"], label] = cue | {"label": label, "scope": scope, "suggested": False}
    return [found[key] for key in sorted(found)]


def cue_marks(spans: Iterable[Span]) -> list[Mark]:
    return [Mark(span["start"], span["end"], span["label"]) for span in spans]


def scope_marks(spans: Iterable[Span]) -> list[Mark]:
    return sorted({Mark(scope["start"], scope["end"]) for span in spans if (scope := span["scope"])})


def exact_matches(ours: Sequence[Mark], theirs: Sequence[Mark]) -> int:
    return len(set(ours) & set(theirs))


def overlap_matches(ours: Sequence[Mark], theirs: Sequence[Mark]) -> int:
    """The most pairs that share a label and a character. No span counts twice, so one long one cannot match all."""
    meets = [[a.label == b.label and a.start < b.end and b.start < a.end for b in theirs] for a in ours]
    if min(len(ours), len(theirs)) < 2:
        return any(map(any, meets))
    return sum(meets[row][column] for row, column in zip(*linear_sum_assignment(meets, maximize=True), strict=True))


def f1(ours: Sequence[Mark], theirs: Sequence[Mark], matches: Callable[[Sequence[Mark], Sequence[Mark]], int]) -> float:
    """Two who both marked nothing agree."""
    return 2 * matches(ours, theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def pieces(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, list[Span]]]:
    """The text cut at every span's ends, each piece with the spans that cover it."""
    cuts = sorted({0, len(text), *(span[end] for span in spans for end in ("start", "end"))})
    for start, end in pairwise(cuts):
        yield text[start:end], [span for span in spans if span["start"] <= start < span["end"]]
