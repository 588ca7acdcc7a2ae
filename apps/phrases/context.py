"""What the words around a cue do to it: degree, negation, and whether it is a cue there at all."""

import re
from itertools import takewhile

from apps.phrases import shipped
from apps.phrases.lexicon import Phrases
from apps.phrases.tokens import Tokens
from apps.phrases.vocabulary import (
    DEGREES,
    LOW,
    NEGATIONS,
    NOT_SURE_AT_ALL,
    OTHER_NEGATIONS,
    SURENESS,
    Kind,
    Rule,
)

STOPS = frozenset(".!?;。！？；")
# What may stand between "not" and the word that it denies.
BRIDGES = frozenset(
    {"be", "being", "feel", "feeling", "seem", "say", "know", "for", "with", "at", "all", "that", "have"}
)
COPULAS = frozenset({"am", "is", "are", "be", "being", "feel", "feeling", "seems", "remain", "remains"})
SPEAKERS = frozenset({"i", "we", "my", "me"})
OF_BEING_WRONG = re.compile(r"(?:that )?(?:i am|of being|(?:this|it|that) is) (?:wrong|mistaken)")


def in_context(
    words: list[str], floor: int, at: int, end: int, inside: list[str], rule: Rule, phrases: Phrases
) -> tuple[int, int, float | None, Kind]:
    """The cue with its degree and negation: its start (negative if it is no cue here), end, value and kind."""
    kind, meaning = rule.kind, rule.meaning
    if isinstance(meaning, str):
        meaning = (phrases.rated.get(meaning) or shipped.english()[0].rated[meaning]).reading
    if not phrases.is_english:
        # What a denied phrase means is not known until it has been rated itself.
        denied = [place for place in range(max(floor, at - 2), at) if words[place] in OTHER_NEGATIONS]
        return (denied[0], end, None, kind) if denied else (at, end, meaning, kind)
    start = at
    while start > floor and words[start - 1] in DEGREES and words[start - 1] != "a":
        start -= 1
    degrees = [DEGREES[word] for word in (*words[start:at], *inside) if DEGREES[word]]
    if kind is Kind.MODAL and (words[end : end + 1] == ["well"] or words[end : end + 2] == ["very", "well"]):
        degrees, end = [*degrees, DEGREES["well"]], words.index("well", end) + 1
    degree = max(degrees, key=abs, default=0)
    negation = _negation(words, floor, at) if kind in (Kind.SURE, Kind.CHANCE, Kind.DENIAL) else -1
    if kind is Kind.SURE:
        return _sureness(words, floor, start, at, end, degree, negation)
    if kind is Kind.DOUBT and start > floor and words[start - 1] in ("not", "no") and words[at] not in SPEAKERS:
        return -1, end, None, kind  # "This is not a guess."
    if negation >= 0 and words[at] not in SPEAKERS:
        # Denying a phrase mirrors it, but only so far: "not unlikely" is weaker than "likely".
        value = 0.03 if words[at] == "possible" else min(max(1 - meaning, 0.25), 0.6)
        value = 0.35 if words[at] == "impossible" else value
        return negation, end, value, Kind.CHANCE if kind is Kind.DENIAL else Kind.DENIAL
    pole = 0.5 if degree < 0 else 0 if kind in (Kind.DOUBT, Kind.DENIAL) else 1
    if kind in (Kind.MODAL, Kind.ADVERB) or meaning < 0.5 < pole:
        # "Just possible" is no surer than "possible", and "entirely possible" is far from certain.
        degree, pole = degree * (degree != DEGREES["just"]), pole if meaning > 0.5 else min(pole, 0.75)
    return start if degree else at, end, meaning + abs(degree) * (pole - meaning), kind


def _negation(words: list[str], floor: int, at: int) -> int:
    """Where the denial of the word at this place starts, or -1."""
    for place in range(at - 1, floor - 1, -1):
        if (word := words[place]) in NEGATIONS or word in LOW:
            return place
        if place and (words[place - 1], word) in (("far", "from"), ("less", "than"), ("no", "means")):
            return place - 1
        if word not in DEGREES and word not in BRIDGES and word not in ("100", "%"):
            break
    return -1


def _sureness(
    words: list[str], floor: int, start: int, at: int, end: int, degree: float, negation: int
) -> tuple[int, int, float | None, Kind]:
    """It counts only when said of the speaker or the claim: "a certain amount" and "the sky is clear" do not."""
    word, opening = words[at], start if negation < 0 else negation
    before, after = words[max(0, opening - 4) : opening], words[end : end + 2]
    is_bare = not before or not before[-1].isalnum() or before[-1] in ("but", "though", "although", "while")
    is_of_claim = not {"it", "that", "this"}.isdisjoint(before[-3:]) and word in ("certain", "clear", "definite")
    is_modified = opening < at
    if word in ("confidence", "certainty", "conviction"):
        following = list(takewhile(lambda word: word.isalpha() or word == ":", words[end : end + 6]))
        if graded := next((w for w in following if w in LOW or w in ("high", "moderate", "medium")), None):
            is_low = (graded in LOW) != ("not" in following[: following.index(graded)])
            is_modified, end = True, words.index(graded, end) + 1
            degree, negation = (0.4, start) if is_low else (DEGREES.get(graded, -0.4), negation)
        counts = is_modified and (is_bare or "with" in before or not SPEAKERS.isdisjoint(before))
    else:
        follows_copula = bool(before) and (before[-1] in COPULAS or negation >= 0 or word == "confidently")
        is_alone = len(words) == 1 and word == "certain"
        counts = (follows_copula and (is_of_claim or not SPEAKERS.isdisjoint(before))) or is_alone
        counts |= is_bare and is_modified and word not in ("positive", "clear")
    if not counts:
        return -1, end, None, Kind.SURE
    between = words[max(negation, 0) : at]
    degree = 0.6 if "100" in between else degree
    _, plain, denied = next(row for row in SURENESS if degree >= row[0])
    if negation < 0:
        return start, end, plain, Kind.SURE
    stressed = negation > floor and DEGREES.get(words[negation - 1], 0) >= 0.3
    is_total = stressed or after == ["at", "all"] or not {"all", "any", "far", "no", "zero"}.isdisjoint(between)
    end += 2 * (after == ["at", "all"])
    return negation - stressed, end, NOT_SURE_AT_ALL if is_total else denied, Kind.DOUBT


def is_false_friend(tokens: Tokens, start: int, at: int, end: int) -> bool:
    """The month of May, advice in "should", or a title such as "Call Me Maybe". One cue by itself is no title."""
    words, written, following = tokens.words, tokens.pieces[2 * at + 1], "".join(tokens.words[at + 1 : at + 2])
    previous = words[start - 1] if start else "."
    if words[at] == "may":
        is_verb = written == "may" or following in ("be", "have", "happen", "well")
        is_date = following[:1].isdigit() or (previous[0].isdigit() and not following.isalpha())
        return is_date or not is_verb or (written == "May" and previous not in STOPS)
    if words[at] == "should":
        guess = "".join(tokens.pieces[2 * end + 1 : 2 * end + 2])
        return previous not in ("it", "answer", "that") or (guess.islower() and guess not in ("the", "about", "around"))
    if words[at] == "must":
        return not re.fullmatch(r"been|left|\w+ed", "".join(words[end : end + 1]))
    if end - start >= len(words) - 1 or not tokens.pieces[2 * end - 1].istitle() or words[end - 1] == "i":
        return False
    is_adjective = words[at].endswith(("ble", "certain"))
    opens = previous in STOPS or "\n" in tokens.pieces[2 * start] or not (previous.isalnum() or is_adjective)
    return (end - start > 1 and words[at] != "confidence") or not (opens or words[at] == "confidence")


def of_being_wrong(words: list[str], end: int) -> int:
    """Where "that I am wrong" ends, if it comes next, which turns a cue round. Otherwise 0."""
    following = words[end : end + 4]
    match = ("wrong" in following or "mistaken" in following) and OF_BEING_WRONG.match(" ".join(following))
    return end + len(match[0].split()) if match else 0
