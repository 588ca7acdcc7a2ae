"""The built-in reader: from English words to the probability that a reader would give their claim."""

import re
from dataclasses import dataclass

from apps.phrases.declining import declines
from apps.phrases.english import FORMS, PLAIN, UNRATED, VERDICT
from apps.phrases.lexicon import Phrases

NAME = "built-in 1"
DECLINED = "It declines to answer."

_MEANINGS: list[tuple[str, str | float]] = [*UNRATED.items(), *((f.pattern, p) for p, f in FORMS.items())]
CUE = re.compile(
    r"(?:\b|(?=n['’]t))(?:"
    r"(?<![\d.])(?P<percent>100|\d\d?(?:\.\d{1,4})?) ?(?:%|percent) (?:sure|certain|confident|likely|chance)|"
    + "|".join(f"(?P<cue{index}>{pattern})" for index, (pattern, _) in enumerate(_MEANINGS))
    + r")\b",
    re.IGNORECASE,
)
NEGATED = re.compile(r"(?:\bnot|n['’]t) (?:at all |that |so |a )?$", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    """A hedge in a text. `phrase` is the rated phrase behind its value, or None if no rating backs it."""

    text: str
    probability: float
    phrase: str | None


@dataclass(frozen=True)
class Reading:
    probability: float | None
    cues: tuple[Cue, ...] = ()
    reason: str = ""


def read_text(text: str, phrases: Phrases) -> Reading:
    """A text is as sure as its weakest hedge, unless it closes with a verdict on the whole answer."""
    if not text.strip():
        return Reading(None, reason="The text is empty.")
    if declines(text):
        return Reading(None, reason=DECLINED)
    letters = [character for character in text if character.isalpha()]
    if len(letters) > 1 and sum(letter > "\u024f" for letter in letters) > len(letters) / 2:
        return Reading(None, reason="The English lexicon cannot read this script.")
    cues = find_cues(text, phrases)
    if not cues:
        return Reading(phrases[PLAIN].mean)
    if text.endswith(f" that {VERDICT}."):
        return Reading(cues[-1].probability, cues)
    return Reading(min(cue.probability for cue in cues), cues)


def find_cues(text: str, phrases: Phrases) -> tuple[Cue, ...]:
    text = " ".join(text.split())
    return tuple(_cue(text, match, phrases) for match in CUE.finditer(text))


def _cue(text: str, match: re.Match[str], phrases: Phrases) -> Cue:
    if match["percent"]:
        return Cue(match[0], float(match["percent"]) / 100, None)
    meaning = _MEANINGS[int(str(match.lastgroup).removeprefix("cue"))][1]
    if not isinstance(meaning, str):
        return Cue(match[0], meaning, None)
    if negation := NEGATED.search(text, max(0, match.start() - 12), match.start()):
        # Denying a phrase mirrors it, but only so far: "not unlikely" is weaker than "likely".
        return Cue(negation[0] + match[0], min(max(1 - phrases[meaning].mean, 0.25), 0.6), None)
    return Cue(match[0], phrases[meaning].mean, meaning)
