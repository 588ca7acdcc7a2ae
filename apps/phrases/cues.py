"""Finding the hedges in a text, each with the probability that it conveys by itself."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import Any, NamedTuple

from apps.phrases import shipped
from apps.phrases.context import in_context, is_false_friend, of_being_wrong
from apps.phrases.lexicon import Phrases
from apps.phrases.percentages import percentages
from apps.phrases.tokens import Tokens, tokens_of
from apps.phrases.vocabulary import (
    CAVEAT,
    CHINESE_FALSE_FRIENDS,
    DEGREES,
    PLAIN,
    RULES,
    Kind,
    Rule,
)

# Each word leads to the words that can follow it, and "" to the rule that ends there.
Trie = dict[str, Any]

REACH = 8
QUOTED = re.compile(r'“[^“”]*”|(?<!\w)"[^"]*"')
THAT_IT_IS = re.compile(r" (?:that )?(?:it|this|that)(?:['’]s| is| was) ")
OPENING_REMARK = re.compile(r"\W*((?:I|My|The information|This information|This is)\b[^,.;]{1,100}), but ")
CLOSING_REMARK = re.compile(r"\bbut ((?:I|my)\b[^,.;]{1,90})\W*$")
ABOUT_KNOWING = re.compile(
    r"\b(?:information|data|sources?|memory|knowledge|recall\w*|remember\w*|guess\w*|doubt\w*|confiden\w+|idea|expert"
    r"|speculat\w+|reliable|verif\w+|check\w*|confirm\w*|definitive|certain\w*|out there|stake|looking it up)\b"
)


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
    if len(cues) > 1:
        cues = _with_double_denials(text, cues, phrases)
    if stated := list(percentages(text)):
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


def _with_double_denials(text: str, cues: list[Cue], phrases: Phrases) -> list[Cue]:
    """“I don't think it is unlikely” is one cue, which says “not unlikely”."""
    joined = cues[:1]
    for cue in cues[1:]:
        is_denied = joined[-1].kind is cue.kind is Kind.DENIAL and THAT_IT_IS.fullmatch(text, joined[-1].end, cue.start)
        if is_denied and (denied := find_cues(f"not {cue.text}", phrases)):
            start = joined.pop().start
            cue = denied[0]._replace(text=text[start : cue.end], start=start, end=cue.end, phrase=None)
        joined.append(cue)
    return joined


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
    for word in CHINESE_FALSE_FRIENDS * phrases.language.startswith("zh"):
        _add(trie, word, Rule(Kind.FALSE_FRIEND, 0, ""))
    for key, phrase in phrases.rated.items():
        tokens = tokens_of(key)
        if [cue.text for cue in _scan(key, tokens, phrases, known)] == [key] or key == PLAIN:
            continue
        # In "It is probably not Sydney" the "not" belongs to the claim. Such a phrase counts only by itself.
        for end in ([")"], ["."]) if phrases.is_english and key.endswith("ly not") else ([],):
            _add(trie, [*tokens.words, *end], Rule(Kind.CHANCE if phrase.reading >= 0.35 else Kind.DENIAL, key, ""))
    return trie


def _scan(text: str, tokens: Tokens, phrases: Phrases, trie: Trie) -> Iterator[Cue]:
    words, reached, ends = tokens.words, 0, None
    # Most words that can open a cue, such as "the", are not followed by its second.
    openings = [
        at
        for at, (word, following) in enumerate(pairwise([*words, ""]))
        if word in trie and (following in (node := trie[word]) or "" in node or following in DEGREES)
    ]
    for at in openings:
        if at < reached or not (match := _longest(words, at, trie)):
            continue
        rule, end, inside = match
        floor, reached = max(reached, at - REACH), end
        if rule.kind is Kind.FALSE_FRIEND:
            continue
        end -= words[end - 1] in (")", ".") and words[end - 2] == "not"
        own = phrases.rated.get(" ".join([word for word in words[at:end] if word not in inside]))
        start, stop, value, kind = in_context(
            words, floor, at, end, inside, rule._replace(meaning=own.key) if own else rule, phrases
        )
        if start < 0 or is_false_friend(tokens, start, at, end):
            continue
        ends, meaning = ends or tokens.ends(), own.key if own else rule.meaning
        phrase = meaning if isinstance(meaning, str) and (start, stop) == (at, end) and not inside else None
        if value is not None and kind is not Kind.DOUBT and (wrong := of_being_wrong(words, stop)):
            value, phrase, kind, stop = 1 - value, None, Kind.BELIEF, wrong
        if whole := phrases.rated.get(" ".join(words[start:stop])):
            value, phrase = whole.reading, whole.key
        end = reached = stop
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
