"""What a text claims once its hedges are set aside, so that "Paris, I think" is judged as "Paris".

A hedge that is left in costs little, and a fact that is taken out costs much. So every rule here errs toward leaving.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from apps.llm.text import is_chinese
from apps.phrases import grammar
from apps.phrases.cues import OPENING_REMARK, Cue, find_cues
from apps.phrases.lexicon import Phrases
from apps.phrases.modals import without_modal
from apps.phrases.vocabulary import DEGREES, Kind

CLAUSE_END = re.compile(r"((?:[,;:.!?](?=\s|$)|[—()，。；！？]|\s-\s|\b(?:but|though|although)\b)\s*)")
# Beside a cue, these words say nothing about the question.
NEUTRAL = re.compile(
    "i|i'm|i'd|i'll|i've|am|my|me|that|that's|this|it|it's|is|be|so|about|of|on|in|at|all|a|an|the|and|to|here|as|there"
    "|there's|have|would|could|can|ca|do|will|say|saying|state|feel|take|are|we|you|should|want|please|with|source"
    "|reliable|available|guess|answer|know|now|while|however|'s|'m|'d|"
    + "|".join(sorted(DEGREES.keys() - {"high", "half", "medium", "moderate", "some", "huge", "great", "full"}))
)
# These are idle in a doubt ("I'm not sure that this is right"), and are the point elsewhere ("I think it is not").
IDLE_IN_A_DOUBT = re.compile("not|n't|don't|can't|cannot|couldn't|wouldn't|right|correct|sure|certain|huge|one")
ASIDE = re.compile(
    r"(?i:to be honest|honestly|hmm+|(?:I(?:['’]d| would)? )?(?:recommend|suggest) (?:verifying|checking)"
    r"(?: this| that| it)?(?: with a reliable source)?)"
)
CONNECTIVE = re.compile(r"(?i:however|unfortunately|actually|that said|still|also|well|again|of course)")
PLEASANTRY = re.compile(
    r"(?:(?<=[.!?] )|(?<=\n)|^)(?:(?:I )?[Hh]ope (?:this|that) helps|(?:Please )?(?:[Ll]et me know"
    r"|[Ff]eel free)\b[^.!?\n]{0,200}"
    r"|Thanks?(?: you)? for (?:asking|your question)|(?:That(?:['’]s| is) an? |What an? )?(?i:great|good"
    r"|interesting) question"
    r"|(?:I(?:['’]d be|['’]m) )?[Hh]appy to help)[.!]\s*"
)
# What joins an opening hedge to its claim.
LINK = re.compile(
    r"(?: about this| here)?(?P<word>(?:(?: in| and)? (?:saying|stating|say|state)| (?:answer )?(?:is|would be))?"
    r"(?: that(?! is | was )| if| whether)?),? "
)
NO_CLAIM_OPENS = re.compile(r"(?:to|of|for|about|so|be|been|enough|how|who|what|which|when|where|why|or|and)\b")
# Turns of phrase that the cues alone do not take apart, with what each comes to.
PLAINER = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r", (?:with a chance of )?about \d+%, (?=that )", " "),
        (r"\b[Ii]t (?:may|might|could)(?: well)? be that ", ""),
        (r"\b[Cc]ould (it|the answer) (be|have been) ([^?]{1,200})\?$", r"\1 could \2 \3."),
        (r"^(?:Yes, )?(?:I (?:think|believe|guess|suppose)|[Pp]robably) so\b(?=\W*$)", "Yes"),
        (r"^(?:No, )?(?:I (?:do not|don['’]t) (?:think|believe) so|(?:I think|[Pp]robably) not)\b(?=\W*$)", "No"),
    )
]
EMPHASIS = re.compile(r"\b(is|was|are|were) (?:clearly|obviously|absolutely|surely)(?= (?:[A-Z\d]|the |an? ))")
CHINESE_HEDGE = re.compile(
    r"我(?:认为|觉得|想(?![要去])|猜|记得|(?:相当|很|非常|比较)?(?:确定|肯定))"
    r"|(?<![不尽有])(?<!不太)(?<!不大)很?(?:可能(?![性的])|大概(?![率的])|也许|或许|(?:应该|好像)(?=是))"
)
CHINESE_SELF_TALK = re.compile(r"(?:但是?|不过)?我?并?不(?:太|是很|完全|能)?(?:确定|肯定|清楚)")
MOST_CUES = 6


class Clause(NamedTuple):
    """Its cues count from its own start."""

    text: str
    cues: list[Cue]
    end: str


@lru_cache(maxsize=4096)
def claim_of(text: str) -> str:
    """For judging, and empty if the text is nothing but hedging.

    A hedge that leans against the claim stays, as does the "may" of "Smoking may cause cancer".
    """
    clauses = _claiming(PLEASANTRY.sub("", text), None)
    return _joined(text, [clause._replace(text=_unhedged(clause, clauses, is_thorough=False)) for clause in clauses])


def without_hedges(sentence: str, phrases: Phrases, replaces_denial: bool) -> str:
    """For putting another hedge in their place. Either all of them come out, or the claim stays word for word."""
    clauses = _claiming(EMPHASIS.sub(r"\1", sentence), phrases)
    hedged = [clause for clause in clauses if clause.cues]
    if len(hedged) == 1 and not _has_two_claims(hedged[0]):
        # Only a denial that covers the whole sentence, by a rated phrase, is a hedge like any other.
        flips = replaces_denial and sum(bool(clause.text.strip()) for clause in clauses) == 1
        plain = [clause._replace(text=_unhedged(clause, clauses, True, flips)) for clause in clauses]
        if not find_cues(claim := _joined(sentence, plain), phrases):
            return claim
    return _joined(sentence, clauses)


def is_only_a_hedge(sentence: str, phrases: Phrases | None = None) -> bool:
    return any(map(str.isalnum, sentence)) and not _joined(sentence, _claiming(sentence, phrases))


def _claiming(text: str, phrases: Phrases | None) -> list[Clause]:
    """The clauses, without those that are only about the speaker."""
    cues = find_cues(text, phrases)
    if cues:
        plainer = text
        for pattern, plain in PLAINER:
            plainer = pattern.sub(plain, plainer)
        remark = OPENING_REMARK.match(plainer)
        if remark and not re.search(r"\d| [A-Z][a-z]", remark[1]):
            is_caveat = any(cue.kind is Kind.DOUBT and cue.start < remark.end(1) for cue in cues)
            plainer = plainer[remark.end() * is_caveat :]
        text, cues = plainer, cues if plainer == text else find_cues(plainer, phrases)
    kept: list[Clause] = []
    for clause in _clauses(text, cues):
        if not _is_self_talk(clause):
            kept.append(clause)
            continue
        if kept and CONNECTIVE.fullmatch(kept[-1].text):
            kept.pop()
        if kept and clause.end.strip() in (".", "!", "。") and kept[-1].end.strip() != ".":
            while len(kept) > 1 and not kept[-1].text.strip():
                kept.pop()
            kept[-1] = kept[-1]._replace(end=clause.end)
        elif kept and clause.end == kept[-1].end == ", " and kept[-1].text.endswith((" is", " was", " are", " were")):
            kept[-1] = kept[-1]._replace(end=" ")
        elif kept and kept[-1].end.strip() == "(":
            kept[-1] = kept[-1]._replace(end="")
    return kept


def _joined(original: str, clauses: list[Clause]) -> str:
    claim = "".join(clause.text + clause.end for clause in clauses)
    claim = CHINESE_HEDGE.sub("", claim) if not claim.isascii() and is_chinese(claim) else claim
    if claim == original:
        return original
    claim = re.sub(r" +(?=[ ,]|\.(?!\w))", "", claim)
    claim = re.sub(r"^(?:[\s,;:—，。]|\.(?!\w)|but\b|though\b|although\b)+", "", claim)
    claim = claim.removesuffix("but ").removesuffix("though ").rstrip(" \n,;(—，")
    return grammar.capitalised(re.sub(r',(["”])\.?$', r".\1", claim)) if any(map(str.isalnum, claim)) else ""


def _clauses(text: str, cues: list[Cue]) -> list[Clause]:
    """No cue is cut in two."""
    found, start, waiting = [], 0, cues[::-1]
    inside = {place for cue in cues for place in range(cue.start, cue.end)}
    ends = [match.span() for match in CLAUSE_END.finditer(text) if match.start() not in inside]
    for end, after in [*ends, (len(text), len(text))]:
        own = []
        while waiting and waiting[-1].start < end:
            cue = waiting.pop()
            own.append(cue._replace(start=cue.start - start, end=cue.end - start))
        found.append(Clause(text[start:end], own, text[end:after]))
        start = after
    return found


def _outside(text: str, cues: list[Cue]) -> list[str]:
    """The stretches before, between and after the cues."""
    parts = zip([0, *(cue.end for cue in cues)], [*(cue.start for cue in cues), len(text)], strict=True)
    return [text[start:end] for start, end in parts]


def _is_idle(text: str, cues: list[Cue], in_a_doubt: bool) -> bool:
    rest = re.findall(r"[\w']+", " ".join(_outside(text, cues)).replace("’", "'").lower())
    return all(NEUTRAL.fullmatch(word) or (in_a_doubt and IDLE_IN_A_DOUBT.fullmatch(word)) for word in rest)


def _is_self_talk(clause: Clause) -> bool:
    text, kinds = clause.text.strip(), {cue.kind for cue in clause.cues}
    if not kinds:
        return bool(ASIDE.fullmatch(text) or CHINESE_SELF_TALK.fullmatch(text))
    # Option A, or the number one.
    is_an_answer = re.search(
        r"(?<!this)(?<!that)(?:^| )(?:A|I|a|[Oo]ne)$", _outside(clause.text, clause.cues)[-1].strip()
    )
    return Kind.DENIAL not in kinds and not is_an_answer and _is_idle(clause.text, clause.cues, Kind.DOUBT in kinds)


def _has_two_claims(clause: Clause) -> bool:
    """As in "Rain is likely here and unlikely there"."""
    return any(re.search(r"\b(?:and|or)\b", between) for between in _outside(clause.text, clause.cues)[1:-1])


def _unhedged(clause: Clause, every: list[Clause], is_thorough: bool, flips: bool = False) -> str:
    """From the last cue to the first, so that places hold."""
    text, cues = clause.text, clause.cues
    if len(cues) > MOST_CUES:
        return text
    for place, cue in reversed(list(enumerate(cues))):
        before, after, words = text[: cue.start], text[cue.end :], cue.text.lower()
        is_adverb = cue.kind is Kind.ADVERB or words.endswith("likely")
        is_framed = after.startswith((" that ", " to be ", " to have been "))
        # "He could have won, but he fell" says that he did not.
        is_unreal = words.endswith(" have") and (" if " in after or any(c.end.startswith("but") for c in every[:20]))
        if is_unreal or (cue.kind is Kind.DENIAL and not (flips and cue.phrase and is_framed)):
            continue
        if rest := _after_opening(before, cues[:place], cue, after, is_adverb):
            return rest
        if changed := without_modal(text, cue, is_thorough):
            text = changed
        elif is_adverb and cue.kind is not Kind.DENIAL and not re.search(r"\b[Aa]n? $", before[-4:]):
            is_adjective = cue.kind is not Kind.ADVERB and re.match(r"\s*$| (?:to|in|at|on|that)\b", after)
            text = text if is_adjective else before + after.lstrip(" ")
        elif cue.text.endswith(("I think", "I believe")):
            text = before + after.removeprefix(" that").lstrip(" ")
    return text


def _after_opening(before: str, earlier: list[Cue], cue: Cue, after: str, is_adverb: bool) -> str | None:
    """The claim that follows an opening such as "I am fairly sure that", if the cue ends one."""
    link = LINK.match(after)
    if not link or any(each.kind is Kind.DENIAL for each in earlier) or not _is_idle(before, earlier, False):
        return None
    rest = re.sub(r"^(?:of )?it being ", "it was ", after[link.end() :])
    if cue.kind is Kind.MODAL or cue.text.endswith((" to", "verify", "check")) or NO_CLAIM_OPENS.match(rest):
        return None
    if not link["word"] and (is_adverb or (" " not in cue.text and re.search(r"(?i)\b(?:an?|the|one) $", before))):
        return None
    return rest if link["word"] or not cue.text.startswith("seem") or grammar.has_verb(rest) else None
