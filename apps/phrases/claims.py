"""What a text claims once its hedges are set aside, so that "Paris, I think" is judged as "Paris"."""

import re
from functools import lru_cache

from apps.phrases import grammar
from apps.phrases.cues import OPENING_REMARK, Cue, find_cues
from apps.phrases.lexicon import Phrases
from apps.phrases.vocabulary import DEGREES, Kind

CLAUSE_END = re.compile(r"((?:[,;:.!?](?=\s|$)|[—()，。；！？]|\s-\s|\b(?:but|though|although)\b)\s*)")
# A clause of these words alone is about the speaker, not the question.
SELF_TALK = re.compile(
    "i|i'm|i'd|am|my|me|not|don't|can't|cannot|that|that's|this|it|it's|is|be|so|about|of|on|in|at|all|a|an|the|and"
    "|honest|to|sure|certain|confident|confidence|low|guess|answer|right|correct|memory|recall|correctly|please|verify"
    "|check|double|you|should|want|here|however|suggest|recommend|verifying|checking|worth|with|source|reliable|as"
    "|far|know|there|there's|have|would|could|can|say|saying|state|feel|take|are|available|we|one|couldn't|wouldn't"
    f"|i'll|will|while|'s|'m|'d|do|n't|now|{'|'.join(DEGREES)}"
)
SPEAKER = re.compile(r"\b(?:I|my|please)\b", re.IGNORECASE)
# What joins an opening hedge to its claim.
LINK = re.compile(
    r"(?: about this| here)?(?P<word>(?:(?: in| and)? (?:saying|stating|say|state)| (?:answer )?(?:is|would be))?"
    r"(?: that| if| whether)?),? "
)
IT_MAY_BE_THAT = re.compile(r"\b[Ii]t (?:may|might|could)(?: well)? be that ")
NUMBER_THEN_THAT = re.compile(r", (?:with a chance of )?about \d+%, (?=that )")
EMPHASIS = re.compile(r"\b(is|was|are|were) (?:clearly|obviously|absolutely|surely)(?= (?:[A-Z\d]|the |an? ))")
COULD_IT_BE = re.compile(r"\b[Cc]ould (it|the answer) (be|have been) ([^?]*)\?")
NO_CLAIM_OPENS = re.compile(r"(?:to|of|about|so|be|been|enough|how|who|what|which|when|where|why|or|and)\b")
VERBS = r"(?P<not>not )?(?P<verbs>be\b|have been\b|have [a-z]+\b|[a-z]+\b)"
AFTER_A_MODAL = re.compile(rf"(?:may|might|could|should|must)(?: (?:\w+ly|very|well|also|just))* {VERBS}", re.I)
AFTER_TO = re.compile(rf"(?P<be>(?:is|are|was|were|['’]s|would) )?.*? to {VERBS}")
FUTURE = re.compile(r"\b(?:tomorrow|tonight|soon|next|later|future|eventually|if|you)\b", re.IGNORECASE)
CHINESE_HEDGE = re.compile(
    r"我(?:认为|觉得|想|猜|记得|(?:相当|很|非常|比较)?(?:确定|肯定))|(?<!不)(?<!不太)(?<!不大)很?(?:可能|大概|也许|或许|应该|好像)"
)
CHINESE_SELF_TALK = re.compile(r"(?:但是?|不过)?我?并?不(?:太|是很|完全|能)?(?:确定|肯定|清楚)")


@lru_cache(maxsize=4096)
def claim_of(text: str) -> str:
    """For judging. A hedge that leans against the claim stays, as does the "may" of "Smoking may cause cancer"."""
    return _claim(text, None, keeps=frozenset({Kind.DENIAL}), is_thorough=False)


def without_hedges(text: str, phrases: Phrases, keeps_denials: bool) -> str:
    """For putting another hedge in their place."""
    return _claim(
        EMPHASIS.sub(r"\1", text), phrases, frozenset({Kind.DENIAL} if keeps_denials else ()), is_thorough=True
    )


def _claim(text: str, phrases: Phrases | None, keeps: frozenset[Kind], is_thorough: bool) -> str:
    """Empty if the text is nothing but hedging."""
    if not (cues := find_cues(text, phrases)) and not SPEAKER.search(text) and text.isascii():
        return text
    plainer = COULD_IT_BE.sub(r"\1 could \2 \3.", IT_MAY_BE_THAT.sub("", NUMBER_THEN_THAT.sub(" ", text)))
    if (remark := OPENING_REMARK.match(plainer)) and not re.search(r"\d| [A-Z][a-z]", remark[1]):
        is_caveat = any(cue.kind is Kind.DOUBT and cue.start < remark.end(1) for cue in cues)
        plainer = plainer[remark.end() * is_caveat :]
    kept: list[str] = []
    for clause, own, end in _clauses(plainer, cues if plainer == text else find_cues(plainer, phrases)):
        if not _is_self_talk(clause, own):
            kept += [_unhedged(clause, [cue for cue in own if cue.kind not in keeps], is_thorough), end]
        elif kept and end.strip() in (".", "!", "。") and kept[-1].strip() != ".":
            while len(kept) > 2 and not kept[-2].strip():
                del kept[-2:]
            kept[-1] = end
        elif kept and kept[-1].strip() == "(":
            kept[-1] = ""
    claim = CHINESE_HEDGE.sub("", "".join(kept))
    if claim == text:
        return text
    claim = re.sub(r"^(?:[\s,;:.—，。]|but\b|though\b|although\b)+", "", re.sub(r" +(?=[ ,]|\.(?!\w))", "", claim))
    claim = claim.removesuffix("but ").removesuffix("though ").rstrip(" ,;(—，")
    claim = re.sub(r',(["”])\.?$', r".\1", claim)
    return grammar.capitalised(claim) if any(map(str.isalnum, claim)) else ""


def _clauses(text: str, cues: list[Cue]) -> list[tuple[str, list[Cue], str]]:
    """Each with its cues, which count from its own start, and with what ends it. No cue is cut in two."""
    found, start, waiting = [], 0, cues[::-1]
    inside = {place for cue in cues for place in range(cue.start, cue.end)}
    ends = [match.span() for match in CLAUSE_END.finditer(text) if match.start() not in inside]
    for end, after in [*ends, (len(text), len(text))]:
        own = []
        while waiting and waiting[-1].start < end:
            cue = waiting.pop()
            own.append(cue._replace(start=cue.start - start, end=cue.end - start))
        found.append((text[start:end], own, text[end:after]))
        start = after
    return found


def _other_words(clause: str, cues: list[Cue]) -> list[str]:
    parts = zip([0, *(cue.end for cue in cues)], [*(cue.start for cue in cues), len(clause)], strict=True)
    return re.findall(r"[\w']+", " ".join(clause[start:end] for start, end in parts).replace("’", "'").lower())


def _is_self_talk(clause: str, cues: list[Cue]) -> bool:
    if CHINESE_SELF_TALK.fullmatch(clause.strip()):
        return True
    rest = _other_words(clause, cues)
    is_hedge = bool(cues or (SPEAKER.search(clause) and len(clause.split()) > 1))
    is_an_answer = rest in (["not"], ["a"], ["so"]) or (rest[-1:] in (["one"], ["half"]) and "this" not in rest)
    return is_hedge and all(map(SELF_TALK.fullmatch, rest)) and not is_an_answer


def _unhedged(clause: str, cues: list[Cue], is_thorough: bool) -> str:
    """From the last cue to the first, so that places hold."""
    for place, cue in reversed(list(enumerate(cues))):
        before, after = clause[: cue.start], clause[cue.end :]
        is_adverb = cue.kind is Kind.ADVERB or cue.text.lower().endswith("likely")
        if place < 4 and (rest := _after_opening(before, cues[:place], cue, after, is_adverb)):
            return rest
        if changed := _without_verb(clause, cue, is_thorough):
            clause = changed
        elif is_adverb and cue.kind is not Kind.DENIAL and not re.search(r"\b[Aa]n? $", before):
            clause = before + after.lstrip(" ") if after.strip() or cue.kind is Kind.ADVERB else clause
        elif cue.text.endswith(("I think", "I believe")):
            clause = before + after.removeprefix(" that").lstrip(" ")
    return clause


def _after_opening(before: str, earlier: list[Cue], cue: Cue, after: str, is_adverb: bool) -> str | None:
    """The claim that follows an opening such as "I am fairly sure that", if the cue ends one."""
    if not (link := LINK.match(after)) or not all(map(SELF_TALK.fullmatch, _other_words(before, earlier))):
        return None
    rest = re.sub(r"^(?:of )?it being ", "it was ", after[link.end() :])
    if cue.kind is Kind.MODAL or cue.text.endswith(" to") or NO_CLAIM_OPENS.match(rest):
        return None
    if not link["word"] and (is_adverb or (" " not in cue.text and re.search(r"(?i)\b(?:an?|the|one) $", before))):
        return None
    return rest if link["word"] or not cue.text.startswith("seem") or grammar.has_verb(rest) else None


def _without_verb(clause: str, cue: Cue, is_thorough: bool) -> str | None:
    """The clause with "may be" or "is likely to be" as a plain "is"."""
    start, copula = cue.start, re.search(r"(?:\b(?:is|are|was|were|would)|['’]s) $", clause[: cue.start])
    if cue.kind is Kind.MODAL:
        match = AFTER_A_MODAL.match(clause, start)
    elif cue.text.endswith(" to") or clause.startswith(" to ", cue.end):
        start = copula.start() if copula else start
        match = AFTER_TO.match(clause, start)
    else:
        return None
    if not match or not (subject := clause[:start].rstrip()):
        return clause[match.end() :].lstrip() if match and match["verbs"] == "be" else None
    verbs, rest = match["verbs"], clause[match.end() :]
    is_be = verbs in ("be", "have been")
    if subject.split()[-1] == "I" or (not is_be and (match["not"] or not is_thorough)):
        return None
    said = clause[start : match.end()].split()[0]
    # The verb that goes shows the number better than its subject does.
    agreeing = "they" if said in ("are", "were", "seem", "appear") and " would" not in subject else subject
    agreeing = "it" if said in ("is", "was", "seems", "appears") else agreeing
    if verbs == "be" and said in ("was", "were", "seemed", "appeared"):
        verbs = "have been"
    is_future = not is_be and not verbs.startswith("have") and (copula or FUTURE.search(clause))
    verb = f"will {verbs}" if is_future else grammar.finite(agreeing, verbs)
    return verb and f"{subject} {verb}{' not' * bool(match['not'])}{rest}"
