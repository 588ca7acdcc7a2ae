"""Finding the hedges in a text, each with the probability that it conveys by itself."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import product, takewhile
from typing import Any, NamedTuple

from apps.phrases import shipped
from apps.phrases.lexicon import Phrases
from apps.phrases.percentages import percentages
from apps.phrases.tokens import Tokens, tokens_of
from apps.phrases.vocabulary import CAVEAT, DEGREES, LOW, NEGATIONS, NOT_SURE_AT_ALL, PLAIN, RULES, SURENESS, Kind, Rule

# Each word leads to the words that can follow it, and "" to the rule that ends there.
Trie = dict[str, Any]

REACH = 8
QUOTED = re.compile(r'“[^“”]*”|(?<!\w)"[^"]*"')
OPENING_REMARK = re.compile(r"\W*((?:I|My|The information|This information|This is)\b[^,.;]{1,100}), but ")
CLOSING_REMARK = re.compile(r"\bbut ((?:I|my)\b[^,.;]{1,90})\W*$")
ABOUT_KNOWING = re.compile(
    r"\b(?:information|data|sources?|memory|knowledge|recall\w*|remember\w*|guess\w*|doubt\w*|confiden\w+|idea|expert"
    r"|speculat\w+|reliable|verif\w+|check\w*|confirm\w*|definitive|certain\w*|out there|stake|looking it up)\b"
)
STOPS = frozenset(".!?;。！？；")
# What may stand between "not" and the word that it denies.
BRIDGES = frozenset(
    {"be", "being", "feel", "feeling", "seem", "say", "know", "for", "with", "at", "all", "that", "have"}
)
COPULAS = frozenset({"am", "is", "are", "be", "being", "feel", "feeling", "seems", "remain", "remains"})
SPEAKERS = frozenset({"i", "we", "my", "me"})
NUMBER_MARKS = frozenset({"%", "cent", "chance", "confidence", "probability"})
CHINESE_NEGATIONS = frozenset("不没未非无")


class Cue(NamedTuple):
    """`phrase` is the rated phrase behind its value. Without one it is model-labelled, unless it is a number."""

    text: str
    start: int
    end: int
    probability: float | None
    phrase: str | None
    kind: Kind

    @property
    def basis(self) -> str:
        return "rated" if self.phrase else "stated number" if self.kind is Kind.NUMBER else "model-labelled"


def find_cues(text: str, phrases: Phrases | None = None) -> list[Cue]:
    """In the order of the text. Titles and quotations have none. It takes time linear in the text's length."""
    phrases, tokens = phrases or shipped.english()[0], tokens_of(text)
    cues = list(_scan(text, tokens, phrases, _trie(phrases)))
    if not NUMBER_MARKS.isdisjoint(tokens.words) and (stated := list(percentages(text))):
        covered = {place for start, end, _ in stated for place in range(start, end)}
        cues = [cue for cue in cues if covered.isdisjoint((cue.start, cue.end - 1))]
        cues += [Cue(text[start:end], start, end, value, None, Kind.NUMBER) for start, end, value in stated]
        cues.sort(key=lambda cue: cue.start)
    if phrases.is_english and "but" in tokens.words:
        cues = _with_caveat(text, cues)
    if cues and ('"' in text or "“" in text) and not QUOTED.fullmatch(text.strip()):
        quoted = {place for match in QUOTED.finditer(text) for place in range(*match.span())}
        cues = [cue for cue in cues if cue.start not in quoted]
    return cues


def _with_caveat(text: str, cues: list[Cue]) -> list[Cue]:
    found = OPENING_REMARK.match(text) or CLOSING_REMARK.search(text, max(0, len(text) - 100))
    if not found or not ABOUT_KNOWING.search(found[1]) or any(found.start(1) <= c.start < found.end(1) for c in cues):
        return cues
    return sorted([*cues, Cue(found[1], *found.span(1), CAVEAT, None, Kind.DOUBT)], key=lambda cue: cue.start)


def _add(trie: Trie, words: Sequence[str], rule: Rule) -> None:
    """Nodes are copied on the way, so that a trie may share the rest with another."""
    for word in words:
        trie[word] = dict(trie.get(word, ()))
        trie = trie[word]
    trie[""] = rule


@cache
def _english() -> Trie:
    trie: Trie = {}
    for rule in RULES:
        for pattern in rule.patterns.split(";"):
            slots = [[*slot.rstrip("?").split("|"), *[""] * slot.endswith("?")] for slot in pattern.split()]
            for choice in product(*slots):
                node = trie
                for word in " ".join(choice).replace("_", " ").split():
                    node = node.setdefault(word, {})
                node.setdefault("", rule)
    return trie


@lru_cache(maxsize=32)
def _trie(phrases: Phrases) -> Trie:
    """The lexicon's own phrases are added, unless the English rules already find them whole, with their guards."""
    known = _english() if phrases.is_english else {}
    trie = dict(known)
    for key, phrase in phrases.rated.items():
        tokens = tokens_of(key)
        if [cue.text for cue in _scan(key, tokens, phrases, known)] != [key] and key != PLAIN:
            _add(trie, tokens.words, Rule(Kind.CHANCE if phrase.reading >= 0.35 else Kind.DENIAL, key, ""))
    return trie


def _scan(text: str, tokens: Tokens, phrases: Phrases, trie: Trie) -> Iterator[Cue]:
    words, reached, ends = tokens.words, 0, None
    for at in [at for at, word in enumerate(words) if word in trie]:
        if at < reached or not (match := _longest(words, at, trie)):
            continue
        rule, end, inside = match
        floor, reached = max(reached, at - REACH), end
        if rule.kind is Kind.FALSE_FRIEND:
            continue
        start, end, value, kind = _in_context(words, floor, at, end, inside, rule, phrases)
        if start < 0 or _is_name(tokens, start, at, end):
            continue
        ends = ends or tokens.ends()
        phrase = rule.meaning if isinstance(rule.meaning, str) and start == at and not inside else None
        if own := phrases.rated.get(" ".join(words[start:end])):
            value, phrase = own.reading, own.key
        first, last = ends[2 * start], ends[2 * end - 1]
        yield Cue(text[first:last], first, last, value, phrase, kind)


def _longest(words: list[str], at: int, node: Trie) -> tuple[Rule, int, list[str]] | None:
    """The rule, where it ends, and the words of degree inside it."""
    found, skipped = None, list[str]()
    for place in range(at, len(words)):
        if (word := words[place]) in node:
            node = node[word]
            if "" in node:
                found = node[""], place + 1, [*skipped]
        elif word in DEGREES and word != "a" and len(skipped) < 3:
            skipped.append(word)
        else:
            break
    return found


def _in_context(
    words: list[str], floor: int, at: int, end: int, inside: list[str], rule: Rule, phrases: Phrases
) -> tuple[int, int, float | None, Kind]:
    """The cue with its degree and negation: its start (negative if it is no cue here), end, value and kind."""
    kind, meaning = rule.kind, rule.meaning
    if isinstance(meaning, str):
        meaning = (phrases.rated.get(meaning) or shipped.english()[0].rated[meaning]).reading
    if not phrases.is_english:
        # What a denied phrase means is not known until it has been rated itself.
        denied = [place for place in range(max(floor, at - 2), at) if words[place] in CHINESE_NEGATIONS]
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
        following = list(takewhile(str.isalpha, words[end : end + 6]))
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


def _is_name(tokens: Tokens, start: int, at: int, end: int) -> bool:
    """The month of May, or a title such as "Call Me Maybe". A text that is one cue and no more is not a title."""
    words, written = tokens.words, tokens.pieces[2 * at + 1]
    if words[at] == "may":
        beside = words[max(0, at - 1) : at] + words[at + 1 : at + 2]
        is_verb = written == "may" or words[at + 1 : at + 2] in (["be"], ["have"], ["happen"], ["well"])
        is_verb &= written != "May" or at == 0 or words[at - 1] in STOPS
        return not is_verb or (any(word[0].isdigit() for word in beside) and beside[-1] not in ("be", "have"))
    if end - start >= len(words) - 1 or not tokens.pieces[2 * end - 1].istitle() or words[end - 1] == "i":
        return False
    return end - start > 1 or (start > 0 and tokens.pieces[2 * start - 1].istitle())
