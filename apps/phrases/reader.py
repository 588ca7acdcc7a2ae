"""The built-in reader: from words to the probability that a person would give their claim."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.phrases import shipped
from apps.phrases.cues import Cue, find_cues
from apps.phrases.declining import declines
from apps.phrases.lexicon import Phrases
from apps.phrases.vocabulary import PLAIN, Kind

BUILT_IN = "built-in"
# Raise the number whenever the rules change, since stored scores carry this name.
NAME = f"{BUILT_IN} v1"
DECLINED = "It declines to answer."
EMPTY = "The text is empty."
SENTENCE_END = re.compile(r"[.!?][\"”)]?\s|[\n。！？]")
BEYOND_LATIN = re.compile(r"[^\W\0-\u024f]")
# Anything surer is no hedge, and does not add to another.
HEDGES_BELOW = 0.9


class Reading(NamedTuple):
    probability: float | None
    cues: Sequence[Cue] = ()
    reason: str = ""

    def as_json(self, text: str, reader: str) -> dict[str, Any]:
        """Offsets count code points."""
        spans = [
            {"start": cue.start, "end": cue.end, "probability": cue.probability, "basis": cue.basis}
            for cue in self.cues
        ]
        return {
            "text": text,
            "probability": self.probability,
            "cues": [cue.text for cue in self.cues],
            "spans": spans,
            "reason": self.reason or None,
            "reader": reader,
        }


def why_unreadable(text: str) -> str:
    """Why no reader gives it a probability, if that is so."""
    return EMPTY if not text.strip() else DECLINED if declines(text) else ""


def read_text(text: str, phrases: Phrases) -> Reading:
    """A text is as sure as its least sure sentence."""
    if reason := why_unreadable(text):
        return Reading(None, reason=reason)
    if phrases.is_english and is_other_script(text):
        return Reading(None, reason="An English lexicon cannot read this script.")
    if not (cues := find_cues(text, phrases)):
        if not phrases.is_english:
            return Reading(None, reason="It has no phrase that this lexicon has ratings for.")
        return Reading((phrases.rated.get(PLAIN) or shipped.english()[0].rated[PLAIN]).reading)
    if unrated := [cue.text for cue in cues if cue.probability is None]:
        return Reading(None, cues, f"“{unrated[0]}” has not been rated.")
    if len(cues) == 1:
        return Reading(round(cues[0].probability or 0, 12), cues)
    sentences: list[list[Cue]] = []
    for before, cue in zip([None, *cues], cues, strict=False):
        if before is None or SENTENCE_END.search(text, before.end, cue.start):
            sentences.append([])
        sentences[-1].append(cue)
    return Reading(round(min(map(together, sentences)), 12), cues)


def together(cues: list[Cue]) -> float:
    """A number overrules words. Otherwise the weakest hedge counts in full, and the next two by half their doubt."""
    numbers = [cue for cue in cues if cue.kind is Kind.NUMBER]
    weakest, *others = sorted({cue.text.lower(): cue.probability or 0 for cue in numbers or cues}.values())
    for value in [] if numbers else others[:2]:
        weakest *= (1 + value) / 2 if value < HEDGES_BELOW else 1
    return weakest


def is_other_script(text: str) -> bool:
    if text.isascii() or not BEYOND_LATIN.search(text):
        return False
    letters = [character for character in text if character.isalpha()]
    return len(letters) > 1 and sum(letter > "\u024f" for letter in letters) > len(letters) / 2
