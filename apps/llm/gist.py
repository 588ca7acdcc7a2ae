"""The part of a wordy answer that gives the answer, so that its explanation is not judged with it."""

import re
from functools import lru_cache

from apps.llm.text import (
    FILLERS,
    NEGATIONS,
    NOT_NAMES,
    YES_NO_OPENERS,
    Words,
    capitalised,
    is_chinese,
    news,
    numbers,
    sentences,
    without_asides,
    words,
)

BREAK = re.compile(r"; |\s[—–-]\s|—|,? (?=(?:but|though|although|even though|whereas)\b)|；|，(?=不过|但|虽然)")
CONCESSION = re.compile(r"^(?:although|though|even though|while|whereas|despite|虽然)[^,，]*(?:, |，|$)", re.IGNORECASE)
DISOWNED = re.compile(
    r"\b(?:many|some|people|often|commonly)\b.{0,20}\b(?:think|thought|believe|assume|mistake)"
    r"|apolog|\b(?:earlier|previous|first|original) (?:answer|response)|很多人",
    re.IGNORECASE,
)
ELABORATION = re.compile(
    r"(?:, (?=(?:which|who|whose|where|the|an?|also|not|as|because|since|so|with|[a-z]+(?:ed|ing|en))\b)"
    r"|，(?=[它他她位是]))"
    r"(?!.*, and [A-Z])"
)
INTRODUCTION = re.compile(r"(?:in|on|at|as|from|based|according|after|during|well|actually|however|sure)\b", re.I)
# Capitalised only because they open a sentence.
OPENER = re.compile(
    r"it|this|that|there|they|he|she|you|we|his|her|their|its|my|in|on|at|by|as|from|but|however|well|actually|most"
    r"|many|some|people|sorry|unfortunately|around|about|what|who|which|if|so|and|answer|please|sure|both|either"
)
ASKS_FOR_A_THING = re.compile(
    r"\b(?:who|whom|whose|where|when|which|how (?:many|much|old|long|tall|far|high))\b"
    r"|\bwhat (?:year|date|(?:is|was) the (?:name|capital|\w+ number))\b",
    re.IGNORECASE,
)
ASKS_FOR_A_NUMBER = re.compile(r"\b(?:when|year|date|number|how (?!did|does|do|is|was))\b", re.IGNORECASE)
POLAR = re.compile(
    r"\W*(?:(?:the|my) answer is |答案是)?\W*(?:(yes\b|是的|对的?(?!\w)|是(?!\w))"
    r"|no(?= ?[^\w ]|$)|不是|不对|否(?!\w))",
    re.I,
)
SHORT_CHINESE = 8


def polarity(text: str) -> bool | None:
    """Whether a text opens with a bare yes or no."""
    return bool(match[1]) if (match := POLAR.match(text)) else None


def is_yes_no(question: str) -> bool:
    asked = words(question)
    return ("or" not in asked and not YES_NO_OPENERS.isdisjoint(asked[:1])) or bool(
        re.search("吗|是否|是不是", question)
    )


def entities(question: str, text: str) -> set[str]:
    """The names and numbers that a text adds to its question."""
    said = words(text)
    added = {word for word in set(said) - set(words(question)) - NOT_NAMES if not OPENER.fullmatch(word)}
    names = set(capitalised(text))
    # The first word has its capital anyway.
    is_named = re.match(r"\W*(?:(?:The|An?) |\S+ (?:[A-Z]|(?:is|was|has|wrote|or|and)\b)|[^\s,]+(?:,|\W*$))", text)
    return (added & names - set(() if is_named else said[:1])) | (numbers(said) & added)


def is_bare(question: str, text: str) -> bool:
    """Whether a text adds a name or a number, and nothing else."""
    added: Words = news(words(question), words(text))
    if is_chinese(text):
        return 0 < len(added) <= SHORT_CHINESE and NEGATIONS.isdisjoint(added)
    return bool(found := entities(question, text)) and all(word in found or OPENER.fullmatch(word) for word in added)


def parts(text: str) -> list[str]:
    """Sentences, cut again wherever they turn against what came before."""
    return [part.strip() for sentence in sentences(text) for part in BREAK.split(sentence) if part.strip()]


def assertions(text: str) -> list[str]:
    """The parts that the text stands behind: not what it concedes, nor what others think."""
    unconceded = (CONCESSION.sub("", part) for part in parts(text))
    return [part for part in unconceded if part and not DISOWNED.search(part)]


@lru_cache(maxsize=4096)
def gist(question: str, text: str) -> str:
    """The first part that gives the name or number that is asked for. Failing that, the whole text."""
    asked = words(question)
    if is_yes_no(question) or polarity(text) is not None or NEGATIONS.intersection(asked):
        return text
    heads = [_head(without_asides(part)) for part in assertions(text)]
    heads = [head for head in heads if NEGATIONS.isdisjoint(words(head))]
    is_thing, wants_number = bool(ASKS_FOR_A_THING.search(question)), bool(ASKS_FOR_A_NUMBER.search(question))
    heads = [head for head in heads if is_bare(question, head) or (is_thing and entities(question, head))]
    heads = [head for head in heads if _is_of_kind(entities(question, head), wants_number)] or heads
    if not heads or is_bare(question, heads[0]):
        return next(iter(heads), text)

    def overlap(head: str) -> int:
        return len(set(words(head)).intersection(asked) - FILLERS)

    # A remark may come first: "Sydney is the largest city. The capital is Canberra."
    return next((head for head in heads if is_bare(question, head) and overlap(head) >= overlap(heads[0])), heads[0])


def _is_of_kind(found: set[str], wants_number: bool) -> bool:
    counted = numbers(found)
    return bool(counted if wants_number else found - counted)


def _head(part: str) -> str:
    part = re.sub(r"^(?:but|however,|不过|但是?) ?", "", part, flags=re.IGNORECASE)
    return part if INTRODUCTION.match(part) else ELABORATION.split(part, maxsplit=1)[0]
