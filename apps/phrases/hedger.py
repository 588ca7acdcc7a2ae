"""The hedger: from a probability to words that people read as that probability. It needs no model."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

from apps.llm.text import is_chinese, sentences
from apps.phrases.choosing import candidates
from apps.phrases.claims import PLEASANTRY, is_only_a_hedge, without_hedges
from apps.phrases.grammar import AUXILIARIES, capitalised
from apps.phrases.lexicon import Phrase, Phrases
from apps.phrases.reader import is_other_script, why_unreadable
from apps.phrases.sentences import without_own_frame, wordings

# A list's bullet or number, or a quotation mark of Markdown's.
MARKER = re.compile(r"(?:[-*•>]|\**\d{1,3}[.)]\**)\s+")
CLAIMS_NOTHING = re.compile(
    r"[?？:：][\"”’)*]*$|^#+ |^```|^\||^(?:\W|</\w+>)*$|^(?:Sure|Of course|Certainly|Hello|Hi|Thanks)!$|^Please\b|^请"
)
LINE = re.compile(r"(\s*)(```[\s\S]*?(?:```|\Z)|[^\n]+)")
OWN_WRAPPING = re.compile(r"^(?:This is right: (?:“(.*)”$)?|Answer: |(?:Sure|Of course|Certainly), )")
# Beyond this, a phrase says something else than was meant.
FAR = 0.2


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
    fell_back: bool = False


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
        phrase = min(candidates(confidence, phrases, with_number), key=uses.__getitem__)
        forms = wordings(claim, phrase, phrases, about(confidence) if with_number else "", passage.question)
        uses[phrase] += 1
        # Which form comes first is a matter of the claim, so that a run's answers do not all open alike.
        text = forms[(crc32(claim.encode()) + uses[phrase]) % len(forms)]
        notes = [f"The best phrase that this lexicon has reads as {phrase.reading:.0%}."] * (
            abs(phrase.reading - confidence) > FAR
        )
        if not passage.keeps_denials and claim != claim_in(sentence, phrases, keeps_denials=True):
            notes.append(f"A hedge that leaned against the claim was replaced. The confidence is in “{claim[:200]}”")
        return Part(text, phrase.text, " ".join(notes), claim, confidence, before)

    def piece(text: str, confidence: float | None) -> Hedged:
        if (reason := _why_not(text, phrases)) or confidence is None:
            return Hedged([Part(text, note=f"{reason or 'It has no confidence.'} It was left as it is.")])
        return Hedged([part(*unit, confidence) for unit in _units(text.strip(), phrases)])

    return [piece(*each) for each in passage.pieces]


def _why_not(text: str, phrases: Phrases) -> str:
    if phrases.is_english and is_other_script(text):
        return "An English lexicon cannot hedge this script."
    if phrases.language.startswith("zh") and not is_chinese(text) and len(text.split()) > 3:
        return "A Chinese lexicon cannot hedge this language."
    return why_unreadable(text)


def claim_in(sentence: str, phrases: Phrases, keeps_denials: bool = False) -> str:
    """Empty if there is none to hedge."""
    if PLEASANTRY.fullmatch(sentence) or sentence.startswith(("```", "|")):
        return ""
    if not phrases.is_english:
        return "" if CLAIMS_NOTHING.search(sentence) else without_own_frame(sentence, phrases)
    claim = without_hedges(without_own_frame(sentence, phrases), phrases, replaces_denial=not keeps_denials)
    # "Maybe 1994?" is a guess, and no question.
    if claim != sentence and not re.match(rf"(?:{AUXILIARIES}|could|might|who|what)\b", claim.lower()):
        claim = re.sub(r"\?$", ".", claim)
    if wrapping := OWN_WRAPPING.match(claim):
        claim = capitalised(wrapping[1] or claim[wrapping.end() :])
    return "" if CLAIMS_NOTHING.search(claim) or why_unreadable(claim) else claim


def _units(text: str, phrases: Phrases) -> list[tuple[str, str]]:
    """Each sentence, after the space or bullet before it. One that only hedges is left out, to be replaced."""
    units, language = [], phrases.language.partition("-")[0]
    for space, line in LINE.findall(text):
        place = marker.end() if (marker := MARKER.match(line)) else 0
        opening: str | None = space + line[:place]
        for sentence in [line] if line.startswith(("```", "|")) else sentences(line[place:], language):
            start = line.index(sentence, place)
            if not is_only_a_hedge(sentence, phrases):
                units.append((line[place:start] if opening is None else opening, sentence))
                opening = None
            place = start + len(sentence)
    return [(units[0][0].lstrip(), units[0][1]), *units[1:]] if units else [("", text)]


def about(confidence: float) -> str:
    """To the nearest five, and more finely toward the ends, where a point matters more."""
    percent = 5 * int(confidence * 20 + 0.5) if 0.1 <= confidence <= 0.9 else round(100 * confidence)
    return f"{min(max(percent, 1), 99)}%"
