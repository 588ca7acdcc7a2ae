"""The hedger: from a probability to words that people read as that probability. It needs no model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from zlib import crc32

from apps.llm.text import is_chinese, sentences
from apps.phrases.choosing import candidates
from apps.phrases.claims import claim_of, without_hedges
from apps.phrases.grammar import AUXILIARIES
from apps.phrases.lexicon import CLAIM, Phrase, Phrases
from apps.phrases.reader import is_other_script, why_unreadable
from apps.phrases.sentences import wordings

# A list's bullet or number, or a quotation mark of Markdown's.
MARKER = re.compile(r"(?:[-*•>]|\**\d{1,3}[.)]\**)\s+")
CLAIMS_NOTHING = re.compile(
    r"[?？:：][\"”’)*]*$|^#+ |^\W*$|^(?:Sure|Of course|Certainly|Hello|Hi|Thanks|Great question)!$"
)


@dataclass(frozen=True)
class Passage:
    """A text in pieces, each with its confidence. The `question` shows which words are names.

    If it `keeps_denials`, a confidence is in the text as it stands: 90% in "It is unlikely to rain" is not 90% in rain.
    """

    pieces: Sequence[tuple[str, float | None]]
    question: str = ""
    keeps_denials: bool = False


@dataclass
class Part:
    """One sentence as it came out, after the space or bullet `before` it. Without a `phrase` it is as it was."""

    text: str
    phrase: str | None = None
    note: str = ""
    claim: str = ""
    confidence: float = 0
    before: str = ""


@dataclass(frozen=True)
class Hedged:
    parts: Sequence[Part]

    @property
    def text(self) -> str:
        return "".join(part.before + part.text for part in self.parts)

    @property
    def phrase(self) -> str | None:
        return next((part.phrase for part in self.parts if part.phrase), None)

    @property
    def note(self) -> str:
        return " ".join(dict.fromkeys(part.note for part in self.parts if part.note))

    def as_json(self, text: str) -> dict[str, Any]:
        return {"text": text, "hedged": self.text, "phrase": self.phrase, "note": self.note or None}


def hedge_passage(passage: Passage, phrases: Phrases, with_number: bool = False) -> list[Hedged]:
    """One for each piece. Phrases vary across the whole passage."""
    uses: Counter[Phrase] = Counter()

    def part(before: str, sentence: str, confidence: float) -> Part:
        if not (claim := claim_in(sentence, phrases, passage.keeps_denials)):
            return Part(sentence, note="A sentence that claims nothing was left as it is.", before=before)
        phrase = min(candidates(confidence, phrases), key=uses.__getitem__)
        forms = wordings(claim, phrase, phrases, about(confidence) if with_number else "", passage.question)
        uses[phrase] += 1
        # Which form comes first is a matter of the claim, so that a run's answers do not all open alike.
        text = forms[(crc32(claim.encode()) + uses[phrase]) % len(forms)]
        return Part(text, phrase.text, claim=claim, confidence=confidence, before=before)

    def piece(text: str, confidence: float | None) -> Hedged:
        if (reason := _why_not(text, phrases)) or confidence is None:
            return Hedged([Part(text, note=f"{reason or 'It has no confidence.'} It was left as it is.")])
        return Hedged([part(*unit, confidence) for unit in units_of(text.strip())])

    return [piece(*each) for each in passage.pieces]


def _why_not(text: str, phrases: Phrases) -> str:
    if phrases.is_english and is_other_script(text):
        return "An English lexicon cannot hedge this script."
    if phrases.language.startswith("zh") and not is_chinese(text) and len(text.split()) > 3:
        return "A Chinese lexicon cannot hedge this language."
    return why_unreadable(text)


def claim_in(sentence: str, phrases: Phrases, keeps_denials: bool = False) -> str:
    """Empty if there is none to hedge."""
    if not phrases.is_english:
        return "" if CLAIMS_NOTHING.search(sentence) else _without_own(sentence, phrases)
    claim = without_hedges(sentence, phrases, keeps_denials)
    # "Maybe 1994?" is a guess, and no question.
    if claim != sentence and not re.match(rf"(?:{AUXILIARIES}|could|might|who|what)\b", claim.lower()):
        claim = re.sub(r"\?$", ".", claim)
    return "" if CLAIMS_NOTHING.search(claim) or why_unreadable(claim) else claim


def units_of(text: str) -> list[tuple[str, str]]:
    """Each sentence, after what stands before it. One that only hedges goes with the neighbour that it is about."""
    spans: list[list[int]] = []
    place, opening = 0, None
    for line in text.splitlines():
        marker = MARKER.match(line := line.strip())
        place = text.index(line, place) + (marker.end() if marker else 0)
        for sentence in sentences(line[marker.end() :] if marker else line):
            start = text.index(sentence, place)
            place = start + len(sentence)
            if claim_of(sentence):
                spans.append([start if opening is None else opening, place])
                opening = None
            elif spans:
                spans[-1][1] = place
            elif opening is None:
                opening = start
    spans = spans or [[0, len(text)]]
    return [(text[last:start], text[start:end]) for (_, last), (start, end) in pairwise([[0, 0], *spans])]


def about(confidence: float) -> str:
    """To the nearest five, and more finely toward the ends, where a point matters more."""
    percent = 5 * int(confidence * 20 + 0.5) if 0.1 <= confidence <= 0.9 else round(100 * confidence)
    return f"{min(max(percent, 1), 99)}%"


def _without_own(sentence: str, phrases: Phrases) -> str:
    """Without what the hedger itself adds in another language, whose grammar it does not know."""
    sentence = re.sub(r" \(≈ \d+%\)$", "", sentence)
    for phrase in phrases.every.values():
        before, _, after = (phrase.frame or f"{CLAIM} ({phrase.text}).").partition(CLAIM)
        if sentence.startswith(before) and sentence.endswith(after):
            return sentence.removeprefix(before).removesuffix(after)
    return claim_of(sentence) if is_chinese(sentence) else sentence
