"""As much English grammar as it takes to move a hedge into or out of a sentence. Where unsure, it says so."""

import re
from functools import cache, lru_cache
from typing import Any

lazy from spylls.hunspell import Dictionary

from apps.llm.numerals import UNITS

AUXILIARIES = "is|are|was|were|has|have|had|can|cannot|will|would|does|do|did|must|should|am"
AUXILIARY = re.compile(rf"\b(?:{AUXILIARIES})(?:n['’]t)?\b|\b(?:wo|ca)n['’]t\b|\b(?i:it|that|there|he|she)['’]s\b")
PRONOUNS = "i|you|he|she|it|we|they|there"
DETERMINERS = "the|an?|his|her|its|their|our|my|your|this|these|those|some|most|many|every|each|all|no|both|several"
PREPOSITIONS = "of|in|on|at|by|for|from|with|to|about|around|after|before|during|between|over|under|since|near|as"
FUNCTION_WORD = re.compile(rf"{PRONOUNS}|{DETERMINERS}|{PREPOSITIONS}|that|and|or|when|if|because|{UNITS}", re.I)
NO_VERB_AFTER = re.compile(rf"{DETERMINERS}|{PREPOSITIONS}|and|or|who|which|that|{UNITS}|\S*['’]s", re.IGNORECASE)
# The past tense and, after a slash, the past participle where that differs.
IRREGULAR = (
    "arose/arisen awoke/awoken beat/beaten became/become began/begun bit/bitten blew/blown bore/borne bought "
    "broke/broken "
    "brought built came/come caught chose/chosen cost cut dealt did/done drank/drunk drew/drawn drove/driven dug "
    "ate/eaten "
    "fed fell/fallen felt fled flew/flown forgot/forgotten fought found froze/frozen gave/given got/gotten "
    "grew/grown had "
    "heard held hid/hidden hit hung kept knew/known laid led left lent lost made meant met paid put quit ran/run "
    "rang/rung read rode/ridden rose/risen said sang/sung sank/sunk sat saw/seen sent set shook/shaken shot slept "
    "sold sought spent split spoke/spoken spread stole/stolen stood struck swam/swum swore/sworn taught thought "
    "threw/thrown told took/taken understood underwent/undergone went/gone withdrew/withdrawn woke/woken won wore/worn "
    "wrote/written overthrew/overthrown oversaw/overseen"
)
PAST_OF = {forms.rpartition("/")[2]: forms.partition("/")[0] for forms in IRREGULAR.split()}
LONGEST_SUBJECT = 25
PASTS = frozenset(PAST_OF.values())
PLURALS = frozenset(
    {
        "i",
        "you",
        "we",
        "they",
        "these",
        "those",
        "people",
        "children",
        "men",
        "women",
        "both",
        "police",
        "mice",
        "teeth",
        "feet",
        "geese",
        "cattle",
        "bacteria",
    }
)


@cache
def _dictionary() -> Any:
    """It takes half a second to load, and most answers do without it."""
    return Dictionary.from_files("en_US")


@lru_cache(maxsize=10_000)
def _is_common(word: str) -> bool:
    """In the dictionary in lower case, and not as a name too, as "Turkey" and "Mercury" are."""
    is_name = _dictionary().dic.homonyms(word) or word == "Earth"
    return bool(_dictionary().lookup(word.lower())) and not is_name


@lru_cache(maxsize=10_000)
def is_verb(stem: str) -> bool:
    forms = (f"{stem}ing", f"{stem.removesuffix('e')}ing", f"{stem}{stem[-1:]}ing", f"{stem.removesuffix('ie')}ying")
    return len(stem) > 1 and _dictionary().lookup(stem) and any(map(_dictionary().lookup, forms))


def mid_sentence(text: str, context: str = "") -> str:
    """The text without a capital that it has only for coming first. `context` shows how else its words are written."""
    if (
        not (opening := re.match(r"([A-Z][a-z]*)(?:['’]s)?(?:\b(?!\.)[ ,-]*(\S?))", text))
        or opening[1] == "I"
        or text.rstrip(".") == "A"
    ):
        return text
    word, is_followed_by_name = opening[1], opening[2].isupper()
    if FUNCTION_WORD.fullmatch(word):
        # "The Hague" and "A Tale of Two Cities" keep theirs, and "The Nile is long" does not.
        is_title = is_followed_by_name and not has_verb(text) and not re.fullmatch(PREPOSITIONS, word.lower())
        return text if is_title or f" {text[: opening.end() + 2]}" in context else text[0].lower() + text[1:]
    if is_followed_by_name or re.search(rf"[a-z,] {word}\b", f"{context} {text}"):
        return text
    # Many a word is also a name that no dictionary has, and it is names that did things in the past.
    verb = "".join(text.split(maxsplit=2)[1:2])
    is_past = verb in PASTS or verb.endswith("ed") or (verb == "was" and len(word) < 6)
    if (is_past and not word.endswith("s")) or (word.endswith("ed") and verb in ("is", "was", "has")):
        return text
    is_common = re.search(rf"\b{word.lower()}\b", context) or (" " in text and _is_common(word))
    return text[0].lower() + text[1:] if is_common else text


def has_verb(text: str) -> bool:
    """Whether it is a clause with a subject, and not a name or a noun phrase."""
    words = text.split()
    if len(words) < 2 or AUXILIARY.match(text.lower()):
        return len(words) > 1 and bool(re.match(r"(?i)(?:it|that|there|he|she)['’]s ", text))
    main = re.split(r" (?:who|which|that|where|when|because)\b", re.sub(r", (?:who|which) [^,]*,", "", text))[0]
    if AUXILIARY.search(main) or re.match(PRONOUNS + r"\Z", words[0].lower()):
        return True
    is_closed = text.endswith((".", "!"))
    if main != text and is_closed and len(AUXILIARY.findall(text)) > 1:
        return True
    words = main.split()
    for place, written in enumerate(words[1:LONGEST_SUBJECT], 1):
        word, following = written.rstrip(".!,"), " ".join(words[place + 1 : place + 2])
        if not word.isalpha() or not word.islower() or NO_VERB_AFTER.fullmatch(words[place - 1]):
            continue
        if word in PASTS or (word.endswith("ed") and len(word) > 3 and not word.endswith("eed")):
            if following != "by" and (following or is_closed):
                return True
        # "Solar panels" and "red blood cells" end where a verb would need its object.
        elif following and following not in ("of", "and", "or") and (is_closed or len(words) > 3):
            stems = [word] if is_plural(" ".join(words[:place])) else []
            stems += [word[:-1], word[:-2], f"{word[:-3]}y"] if re.search("[^su]s$", word) else []
            if not FUNCTION_WORD.fullmatch(word) and any(map(is_verb, stems)):
                return True
    return False


def is_command(text: str) -> bool:
    if re.match(r"(?:Let|Visit|Try|Consult|Remember|Avoid|See|Keep|Make|Ask) (?!(?:is|was|of)\b)[a-z]", text):
        return True
    match = re.match(
        rf"(Do not|Don['’]t|Please|Never|Always)\b|([A-Z][a-z]+) (?:{DETERMINERS}|{UNITS}|it|them|\d+) ", text
    )
    if not match or match[1]:
        return bool(match)
    return not FUNCTION_WORD.fullmatch(match[2]) and not AUXILIARY.search(text) and is_verb(match[2].lower())


def is_plural(subject: str) -> bool:
    head = re.split(rf" (?:{PREPOSITIONS}) ", subject.strip())[0]
    words = head.split() or [""]
    if words[-1].lower() in PLURALS or " and " in head:
        return True
    is_noun = words[-1].islower() or (len(words) == 1 and words[0].istitle() and _is_common(words[0]))
    return (
        is_noun
        and bool(re.search(r"(?<!ic)(?<![sui'’])s$", words[-1]))
        and words[-1].lower() not in ("news", "measles")
    )


def finite(subject: str, verbs: str) -> str | None:
    """What follows a modal, as it reads without one: "have been" is "was", and "contain" is "contains"."""
    match verbs.split():
        case ["be"]:
            return "are" if is_plural(subject) else "is"
        case ["have", "been"]:
            return "were" if is_plural(subject) else "was"
        case ["have", participle] if participle in PAST_OF or participle.endswith("ed"):
            return PAST_OF.get(participle, participle)
        case ["have", *rest]:
            return " ".join(["have" if is_plural(subject) else "has", *rest])
        case [verb] if is_plural(subject):
            return verb
        case [verb]:
            return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if re.search("[sxzo]$|[cs]h$", verb) else "s")
    return None


def capitalised(text: str) -> str:
    """Not "iPhone" or "eBay"."""
    return text if re.match(r"[a-z][A-Z]", text) else text[:1].upper() + text[1:]
