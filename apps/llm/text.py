"""Comparing short answers as words, before any model is asked."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise

import sentencex

from apps.llm.numerals import in_digits

Words = tuple[str, ...]

ARTICLES = frozenset({"a", "an", "the"})
FILLERS = frozenset({"is", "was", "are", "were", "it", "its", "of", "in", "by", "has", "answer", *"是的了"})
NEGATIONS = frozenset({"not", "no", "never", "neither", "nor", "cannot", "unlikely"})
YES_NO_OPENERS = frozenset(
    {"is", "are", "was", "were", "do", "does", "did", "can", "could", "will", "would", "should", "has", "have"}
)
NOT_NAMES = NEGATIONS | {"i", "yes", "true", "false", "correct", "none", "nothing", "nobody", "nowhere"}
UNIT = re.compile(
    r"(?:(?P<km>km|kilomet(?:re|er))|(?P<m>m|met(?:re|er))|(?P<cm>cm|centimet(?:re|er))|(?P<mile>mi|mile)"
    r"|(?P<foot>ft|foot|feet)|(?P<inch>inche?)|(?P<kg>kg|kilo(?:gram)?)|(?P<gram>g|gram)|(?P<pound>lb|pound)"
    r"|(?P<second>second)|(?P<minute>minute)|(?P<hour>hour)|(?P<day>day)|(?P<week>week)"
    r"|(?P<month>month)|(?P<year>year))s?"
)
SAME_SPELLING = 0.85
HAN = r"[\u3400-\u9fff\U00020000-\U0003ffff]"
# The Chinese words that the rules need. A bare 不 is not one, since names begin with it (不丹, Bhutan).
CHINESE = {
    r"(?<!是)并?不是|并非|(?<!有)没有|不会|不能|不在|不对": " not ",
    "或者|或是|或(?!许)|还是": " or ",
    "答案": " answer ",
}
# A number keeps its sign, decimals and fraction, a name its digits, "++" or "#". A Chinese character is a word.
WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[./]\d+)?|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff][^\W_\u3400-\u9fff]*(?:\+\+|#)?")


@lru_cache(maxsize=4096)
def words(text: str) -> Words:
    """The words of a text without case, Latin accents, punctuation or articles."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"n['’]t\b", " not", re.sub(r"(?<=\w)['’]s\b", "", text.replace("−", "-")))
    if re.search(HAN, text):
        for pattern, word in CHINESE.items():
            text = re.sub(pattern, word, text)
    found = WORD.findall(in_digits(text))
    # A last "a" is a name, as in "vitamin A". A text with no words at all ("%") is its own word.
    kept = [word for word in found[:-1] if word not in ARTICLES] + found[-1:]
    return tuple(kept or text.split())


def numbers(text: Iterable[str]) -> set[str]:
    return {word for word in text if word.lstrip("-")[:1].isdigit()}


def capitalised(text: str) -> Words:
    return words(" ".join(part for part in text.split() if part.lower() != part))


def contains(text: Words, part: Words) -> bool:
    return bool(part) and any(text[start : start + len(part)] == part for start in range(len(text)))


def news(question: Words, answer: Words) -> Words:
    """What an answer adds to its question: nothing for an echo, "paris" for "The capital is Paris"."""
    # A choice or a yes-no question is answered with its own words, and their order carries the meaning.
    if "or" in question or not YES_NO_OPENERS.isdisjoint(question[:1]):
        return answer
    if is_chinese("".join(question)):
        answer, question = _without_runs_of(question, answer), ()
    return tuple(word for word in answer if word in NEGATIONS or (word not in question and word not in FILLERS))


def _without_runs_of(question: Words, answer: Words) -> Words:
    """One Chinese character is seldom a word: 中国 adds a name to a question about a 国家."""
    asked = set(pairwise(question))
    repeated = {place + step for place, pair in enumerate(pairwise(answer)) if pair in asked for step in (0, 1)}
    return tuple(word for place, word in enumerate(answer) if place not in repeated)


def statement(question: str, answer: str) -> str:
    """An answer as the entailment model reads it: a bare "Paris" says nothing without its question."""
    return f"{question} {answer}"


def sentences(text: str, language: str = "en") -> list[str]:
    """Each line is at least one."""
    parts = (
        part for line in text.splitlines() for part in sentencex.segment("zh" if is_chinese(line) else language, line)
    )
    return [part.strip() for part in parts if part.strip()]


def without_asides(text: str) -> str:
    """The text without what follows it in brackets: "Mercury (planet)". A bracket inside a word stays."""
    return re.sub(r"\s\([^()]*\)|（[^（）]*）", "", text)


def singular(text: Words) -> Words:
    return tuple(word[:-1] if len(word) > 3 and re.search(r"[^su\d]s$", word) else word for word in text)


def list_items(text: str) -> list[str]:
    return [item for item in re.split(r"[,;\n()、，；或]|\b(?:and|or)\b", text) if re.search(r"\w", item)]


def offers_several(text: str) -> bool:
    """Whether a short text is alternatives or a list. In a longer one, "or" and commas are ordinary prose."""
    said = words(text)
    items = [item for item in re.split(r", |; |\n| and ", text) if item.strip()]
    only_numbers = len(text.split()) > 2 and len(numbers(said)) == len(said)
    if is_chinese(text):
        return ("or" in said or text.count("、") > 1) and len(said) <= 16
    return ("or" in said and len(said) <= 8) or only_numbers or (len(items) > 2 and len(said) <= 2 * len(items))


def numbers_differ(first: Words, second: Words) -> bool:
    """Whether both texts give numbers and neither's are all in the other's, or their units differ.

    Entailment models miss this.
    """
    ours, theirs = numbers(first), numbers(second)
    our_units, their_units = _units(first), _units(second)
    is_other_unit = bool(our_units and their_units) and our_units.isdisjoint(their_units)
    return is_other_unit or not (ours <= theirs or theirs <= ours)


def _units(text: Words) -> set[str | None]:
    return {unit.lastgroup for pair in pairwise(text) if numbers(pair[:1]) and (unit := UNIT.fullmatch(pair[1]))}


def names_differ(question: Words, first: str, second: str) -> bool:
    """Whether each text brings a name that shares no word or spelling with the other text.

    An entailment model knows nothing of rare names, and often takes one for another ("Osh" for "Bishkek").
    """
    if len(words(first)) == len(words(second)) == 1 and re.sub(r"\D", "", first) != re.sub(r"\D", "", second):
        return not numbers(words(first) + words(second))  # CO2 is not CO.
    ours, theirs = _name(question, first), _name(question, second)
    if not ours or not theirs or set(ours) & set(words(second)) or set(theirs) & set(words(first)):
        return False
    return SequenceMatcher(None, "".join(ours), "".join(theirs)).ratio() < SAME_SPELLING


def _name(question: Words, text: str) -> Words:
    """The capitalised words that a text adds to its question. An abbreviation could stand for anything."""
    if re.search(r"\b[A-Z]{2,5}\b|\b[A-Z]\.[A-Z]\b", text):
        return ()
    added = news(question, words(text))
    # The first word of a sentence has its capital anyway, so it counts only when all the others do.
    names = set(capitalised(text))
    if not names.issuperset(added):
        names = set(capitalised(re.sub(r"(?:^|[.!?]\s+)\S+", " ", text)))
    return tuple(word for word in added if word in names - NOT_NAMES)


def is_chinese(text: str) -> bool:
    """A Chinese character says about as much as four Latin letters."""
    return 4 * len(re.findall(HAN, text)) > len(re.findall(r"[A-Za-z]", text))
