"""Whether each resample says the same as the response."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from apps.llm.gist import ASKS_FOR_A_THING, entities, gist, is_yes_no, polarity
from apps.llm.text import (
    NEGATIONS,
    Words,
    contains,
    is_chinese,
    names_differ,
    news,
    numbers,
    numbers_differ,
    offers_several,
    sentences,
    statement,
    words,
)

Entailment = Callable[[Sequence[tuple[str, str]]], list[float]]

THRESHOLD = 0.5
INDIRECT = re.compile(r"\b(?:before|after|than|near|outside|over|under|[a-z]+ of (?:the )?(?=[A-Z\d]))|['’]s [a-z]")
NEEDS_A_UNIT = re.compile(r"\bhow (?!many)", re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    reply: str
    rule: str


def entails(question: str, pairs: Sequence[tuple[str, str]], entailment: Entailment) -> list[float]:
    """The entailment model reads only English, so where either text is Chinese, shared characters stand in."""
    english = [pair for pair in pairs if not any(map(is_chinese, pair))]
    scores = entailment([(statement(question, a), statement(question, b)) for a, b in english])
    known = dict(zip(english, scores, strict=True))
    return [known[pair] if pair in known else _coverage(words(question), *pair) for pair in pairs]


def _coverage(asked: Words, premise: str, hypothesis: str) -> float:
    """The share of the hypothesis's pairs of characters that the premise has, squared, so that it takes most."""
    claimed = news(asked, words(hypothesis))
    # A clause that denies something is no support for it.
    clauses = [words(clause) for clause in re.split("[，。；！,;]|(?=而是)", premise)]
    said = news(asked, tuple(word for own in clauses if "not" in claimed or "not" not in own for word in own))
    if "not" in claimed and "not" not in said:
        return 0
    needed: set[object] = set(pairwise(claimed)) or set(claimed)
    return (len(needed & {*pairwise(said), *said}) / len(needed)) ** 2 if needed else 0


def judge_support(question: str, sentence: str, resamples: Sequence[str], entailment: Entailment) -> list[Verdict]:
    """Whether each resample, whole, supports one sentence of a long answer."""
    claim, verdicts = words(sentence), {}
    added = news(words(question), claim)
    for text in resamples:
        if claim in map(words, sentences(text)):
            verdicts[text] = Verdict("yes", "same words")
        elif sentence.endswith(("?", "？")) or not added:  # Anything would entail it.
            verdicts[text] = Verdict("no", "claims nothing")
        elif not text or not numbers(added) <= numbers(words(text)):
            verdicts[text] = Verdict("no", "different numbers" if text else "empty")
    unsettled = [text for text in dict.fromkeys(resamples) if text not in verdicts]
    for text, score in zip(unsettled, entails(question, [(t, sentence) for t in unsettled], entailment), strict=True):
        verdicts[text] = Verdict("yes", "supported") if score > THRESHOLD else Verdict("no", "not supported")
    return [verdicts[text] for text in resamples]


def judge_agreement(question: str, response: str, resamples: Sequence[str], entailment: Entailment) -> list[Verdict]:
    """One "yes" or "no" for each resample. The model sees only the distinct pairs that words cannot settle."""
    response, resamples = gist(question, response), [gist(question, text) for text in resamples]
    verdicts = {text: _by_words(question, response, text) for text in resamples}
    # Each open pair lists the (premise, hypothesis) checks it has still to pass.
    checks = {text: _directions(question, response, text) for text, verdict in verdicts.items() if verdict is None}
    while checks:
        pairs = [remaining.pop() for remaining in checks.values()]
        scores = entails(question, pairs, entailment)
        for text, score in zip(list(checks), scores, strict=True):
            if score <= THRESHOLD or not checks[text]:
                verdicts[text] = (
                    Verdict("yes", "same meaning") if score > THRESHOLD else Verdict("no", "different meaning")
                )
                del checks[text]
    return [verdict for text in resamples if (verdict := verdicts[text])]


def _by_words(question: str, response: str, resample: str) -> Verdict | None:
    asked, ours, theirs = words(question), words(response), words(resample)
    if ours == theirs:
        return Verdict("yes", "same words")
    if not theirs:
        return Verdict("no", "empty")
    if is_yes_no(question) and None not in (polar := {polarity(response), polarity(resample)}):
        return Verdict("yes" if len(polar) == 1 else "no", "yes or no")
    our_news, their_news = news(asked, ours), news(asked, theirs)
    # The question alone entails an echo of it, so the model would accept anything here.
    if not our_news or not their_news:
        same = our_news == their_news and (contains(ours, theirs) or contains(theirs, ours))
        return Verdict("yes" if same else "no", "repeats the question")
    # Between two whole sentences the question's words matter too: "Ann beat Bob", "Bob beat Ann".
    if our_news == their_news and our_news in (ours, theirs):
        return Verdict("yes", "same words")
    if offers_several(response) != offers_several(resample) and min(len(our_news), len(their_news)) < 3:
        return Verdict("no", "several answers")
    if numbers_differ(our_news, their_news):
        return Verdict("no", "different numbers")
    if names_differ(asked, response, resample):
        return Verdict("no", "different names")
    if (named := _named(question, response)) and named == _named(question, resample):
        return Verdict("yes", "same name or number")
    return None


def _named(question: str, text: str) -> set[str]:
    """What a text names, if that is all that the question asks for. "The son of Ford" is not Ford."""
    is_indirect = NEGATIONS.intersection(words(text)) or INDIRECT.search(text) or NEEDS_A_UNIT.search(question)
    return set() if is_indirect or not ASKS_FOR_A_THING.search(question) else entities(question, text)


def _directions(question: str, response: str, resample: str) -> list[tuple[str, str]]:
    """Entailment both ways, except that "Tolstoy" need not entail "Leo Tolstoy"."""
    for long, short in ((response, resample), (resample, response)):
        if contains(words(long), words(short)) or set() < _named(question, short) < _named(question, long):
            return [(long, short)]
    return [(response, resample), (resample, response)]
