"""Comparing short answers as words, before any model is asked."""

import re
import unicodedata
from difflib import SequenceMatcher

Words = tuple[str, ...]

ARTICLES = frozenset({"a", "an", "the"})
FILLERS = frozenset({"is", "was", "are", "were", "it", "its", "s", "of", "in", "by", "has", "answer"})
NEGATIONS = frozenset({"not", "no", "never", "neither", "nor", "cannot"})
YES_NO_OPENERS = frozenset(
    {"is", "are", "was", "were", "do", "does", "did", "can", "could", "will", "would", "should", "has", "have"}
)
NOT_NAMES = NEGATIONS | {"yes", "true", "false", "correct", "none", "nothing", "nobody", "nowhere"}
SAME_SPELLING = 0.85
NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "  # noqa: SIM905
        "sixteen seventeen eighteen nineteen twenty".split()
    )
}
# A number keeps its sign and decimals, a name its "++" or "#", and each Chinese character is a word.
WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|[\u3400-\u9fff]|[^\W\d_\u3400-\u9fff]+(?:\+\+|#)?")


def words(text: str) -> Words:
    """The words of a text without case, Latin accents, punctuation or articles."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"n['’]t\b", " not", text.replace("−", "-"))
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    found = [NUMBER_WORDS.get(word, word) for word in WORD.findall(text)]
    # A last "a" is a name, as in "vitamin A". A text with no words at all ("%") is its own word.
    kept = [word for word in found[:-1] if word not in ARTICLES] + found[-1:]
    return tuple(kept or text.split())


def numbers(text: Words) -> set[float]:
    return {float(word) for word in text if re.fullmatch(r"-?\d+(\.\d+)?", word)}


def contains(text: Words, part: Words) -> bool:
    return bool(part) and any(text[start : start + len(part)] == part for start in range(len(text)))


def news(question: Words, answer: Words) -> Words:
    """What an answer adds to its question: nothing for an echo, "paris" for "The capital is Paris"."""
    # A choice or a yes-no question is answered with its own words, and their order carries the meaning.
    if "or" in question or not YES_NO_OPENERS.isdisjoint(question[:1]):
        return answer
    return tuple(word for word in answer if word in NEGATIONS or (word not in question and word not in FILLERS))


def statement(question: str, answer: str) -> str:
    """An answer as the entailment model reads it: a bare "Paris" says nothing without its question."""
    return f"{question} {answer}"


def numbers_differ(first: Words, second: Words) -> bool:
    """Whether both texts give numbers and neither's are all in the other's. Entailment models miss this."""
    ours, theirs = numbers(first), numbers(second)
    return not (ours <= theirs or theirs <= ours)


def names_differ(question: Words, first: str, second: str) -> bool:
    """Whether both texts give just a name, and the names share no word, spelling or abbreviation.

    An entailment model knows nothing of rare names, and often takes one for another ("Osh" for "Bishkek").
    """
    ours, theirs = _name(question, first), _name(question, second)
    if not ours or not theirs or set(ours) & set(theirs):
        return False
    return SequenceMatcher(None, "".join(ours), "".join(theirs)).ratio() < SAME_SPELLING


def _name(question: Words, text: str) -> Words:
    """What a text adds to its question, if that is a few capitalised words and no abbreviation."""
    added = news(question, words(text))
    capitalised = words(" ".join(part for part in text.split() if not part.islower()))
    is_name = len(added) <= 4 and set(added) <= set(capitalised) - NOT_NAMES
    return added if is_name and not re.search(r"\b[A-Z]{2,5}\b|\b[A-Z]\.[A-Z]\b", text) else ()
