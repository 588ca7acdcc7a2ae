"""What a text claims once its hedges are set aside, so that "Paris, I think" is judged as "Paris"."""

import re
from functools import lru_cache

from apps.phrases.reader import CUE

CLAUSE_END = re.compile(r"((?:[,;:.!?](?=\s|$)|[—()，。；！？]|\s-\s|\b(?:but|though|although)\b)\s*)")
# A clause of these words alone is about the speaker, not the question.
SELF_TALK = re.compile(
    "i|i'm|i'd|am|my|me|not|don't|can't|cannot|that|that's|this|it|it's|is|be|so|about|of|on|in|at|all|a|an|the|and"
    "|very|quite|really|entirely|completely|fairly|absolutely|totally|fully|highly|honest|honestly|to|sure|certain"
    "|confident|confidence|low|high|guess|just|only|answer|right|correct|memory|recall|correctly|please|verify|check"
    "|double|you|should|want|here|however|suggest|recommend|verifying|checking|worth|with|source|reliable|as|far|know"
)
SPEAKER = re.compile(r"\b(?:I|my|please)\b", re.IGNORECASE)
# Hedges that lean against a claim, such as "unlikely", stay: without them the text would say the opposite.
INLINE = re.compile(
    r"\bI(?:['’]m| am) (?:\w+ |\d+% )?(?<!not )(?:sure|certain|confident)(?: that)?"
    r"|\bI(?:['’]m| am) not (?:\w+ |\d+% )?(?:sure|certain)(?= but\b)"
    r"|\b(?:I(?: would|['’]d)? (?:think|believe|guess|say|suppose|recall)"
    r"|my (?:best )?guess (?:is|would be))(?: that)?\b"
    r"|\bit(?: is|['’]s) (?:very |highly |most |almost )?(?:likely|probable|possible|certain) that\b"
    r"|(?<!not )\b(?:(?:most|very|almost) )?(?:probably|likely|certainly|possibly"
    r"|perhaps|maybe|presumably|definitely)\b"
    r"|我(?:认为|觉得|想|猜|记得|(?:相当|很|非常|比较)?(?:确定|肯定))"
    r"|(?<!不)(?<!不太)很?(?:可能|大概|也许|或许|应该|好像)",
    re.IGNORECASE,
)
MODAL = re.compile(r"\b(?:may|might|could)(?: well)? be\b")
CHINESE_SELF_TALK = re.compile(r"(?:但是?|不过)?我?并?不(?:太|是很|完全|能)?(?:确定|肯定|清楚)")


@lru_cache(maxsize=4096)
def claim_of(text: str) -> str:
    """Empty if the text is nothing but hedging."""
    pieces, kept = CLAUSE_END.split(text), []
    for clause, end in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if not _is_self_talk(clause):
            kept += [clause, end]
        elif kept and end.strip() in (".", "!", "。") and kept[-1].strip() != ".":
            while len(kept) > 2 and not kept[-2].strip():
                del kept[-2:]
            kept[-1] = end
    claim = MODAL.sub("is", INLINE.sub("", "".join(kept)))
    if claim == text:
        return text
    claim = re.sub(r"^(?:[\s,;:.—，。]|but\b|though\b)+", "", re.sub(r" +(?=[ ,.])", "", claim))
    claim = claim.removesuffix("but ").removesuffix("though ").rstrip(" ,;(—，")
    return claim[:1].upper() + claim[1:] if any(map(str.isalnum, claim)) else ""


def _is_self_talk(clause: str) -> bool:
    if CHINESE_SELF_TALK.fullmatch(clause.strip()):
        return True
    rest = re.findall(r"[\w']+", CUE.sub(" ", clause).replace("’", "'").lower())
    is_hedge = bool(SPEAKER.search(clause) and len(clause.split()) > 1) or bool(CUE.search(clause))
    return is_hedge and all(map(SELF_TALK.fullmatch, rest)) and rest not in (["not"], ["a"], ["so"])
