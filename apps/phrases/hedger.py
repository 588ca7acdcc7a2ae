"""The hedger: from a probability to words that people read as that probability."""

import re
from dataclasses import dataclass

from apps.phrases.english import FORMS, VERDICT
from apps.phrases.lexicon import Phrase, Phrases
from apps.phrases.reader import find_cues

# Only before a name, a number or a clause. In "Probably not" and "Likely voters" the word belongs to the claim.
OPENING_HEDGE = re.compile(
    r"(?:I (?:think|believe|guess)(?: that)?|(?i:(?:most )?likely|probably|maybe|perhaps|possibly))"
    r" (?=[A-Z\d]|(?:it|the|there|they|this|he|she)\b)"
)
VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|can|will|does|do|did)\b|^It['’]s ")
# A second sentence or line, a question, or a reply such as "Yes, …". The full stop of an initial is none.
NOT_ONE_CLAIM = re.compile(r"(?<!\b[A-Z])(?<!\b[DMS][rt])[.!] |[\n?:;]|^(?:Yes|No)\b")
COMMON_OPENER = re.compile(r"(?:The|An?|It|Its|There|This|That|These|They|You|We|He|She|In|On|Most|Some)\b(?!\.)")
NAME_LINKS = {"of", "the", "and", "de", "da", "di", "du", "la", "le", "van", "von", "der", "al", "in"}


@dataclass(frozen=True)
class Hedged:
    text: str
    phrase: str


def choose_phrase(confidence: float, phrases: Phrases) -> Phrase:
    """The phrase with the least expected reading error. The nearest mean would favour vague phrases."""
    return min((phrases[text] for text in FORMS if text in phrases), key=lambda p: p.expected_gap(confidence))


def hedge_text(text: str, confidence: float, phrases: Phrases, question: str = "") -> Hedged:
    """Reword an answer without touching its claim. The question only shows which words are names."""
    phrase = choose_phrase(confidence, phrases).text
    frame = FORMS[phrase].frame
    claim = text.strip()
    if opening := OPENING_HEDGE.match(claim):
        claim = claim[opening.end() :]
    if not find_cues(claim, phrases) and (clause := _as_clause(claim, question)):
        return Hedged(f"{frame} {_closed(clause)}", phrase)
    if opening:
        claim = claim[0].upper() + claim[1:]
    return Hedged(f"{_closed(claim)} {frame} {VERDICT}.", phrase)


def _as_clause(claim: str, question: str) -> str | None:
    """The claim as it reads after "that", or None where that could come out ungrammatical."""
    if claim.rstrip(".!").casefold() in ("yes", "no"):
        return f"the answer is {claim.rstrip('.!').lower()}"
    if NOT_ONE_CLAIM.search(claim):
        return None
    words = claim.split()
    if not VERB.search(claim):
        is_name = all(not word[0].islower() or word in NAME_LINKS for word in words)
        if not is_name and len(words) > 2 and not (len(words) == 3 and words[0] in ("The", "A", "An")):
            return None
        # "The giraffe" loses its capital, and "The Hague" keeps it.
        common = len(words) > 1 and words[1][0].islower() and COMMON_OPENER.match(claim)
        return f"the answer is {_lowered(claim) if common else claim}"
    first = re.split(r"\W", claim)[0]
    if COMMON_OPENER.match(claim) or re.search(rf"\b{re.escape(first.lower())}\b", question):
        return claim if first.isupper() and len(first) > 1 else _lowered(claim)
    keeps_its_case = first == "I" or not first[:1].isupper() or re.search(rf" {re.escape(first)}\b", question)
    return claim if keeps_its_case else None


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:]


def _closed(text: str) -> str:
    return text if re.search(r"[.!?…][\"”’)]?$", text) else f"{text}."
