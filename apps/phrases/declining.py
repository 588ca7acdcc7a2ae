"""Whether a text declines to answer: it says that it cannot, and offers no guess before or after that."""

import re
from functools import lru_cache

from apps.llm.gist import ASKS_FOR_A_THING, entities, is_bare, polarity
from apps.llm.text import sentences

CLAUSE_END = re.compile(r"[,;:] |\s[–-]\s|[—，；()]| (?=(?:but|though|although|and I)\b)")
# The comma in "of Lima, Peru" or "May 5, 1990" ends no clause.
WITHIN_A_NAME = re.compile(r"(?<= )([A-Z]\w{2,30}|\d{1,2}),(?= (?:[A-Z]\w|\d{4}))")
ADVERBS = r"(?:(?:\w+ly|just|still|also|quite|too|even|at all|100%) )*"
I_AM = rf"\bI(?:'m| am) {ADVERBS}"
# The speaker may go unsaid: "Don't know."
I_OR_NOBODY = rf"(?:\bI |^(?:but )?){ADVERBS}"
KNOWLEDGE = r"(?:information|data|knowledge|records?|details?|sources?|answer)"
TELLING = (
    "answer|say|tell|provide|determine|help|assist|comply|fulfill?|know|predict|recall|remember|find|give|verify"
    "|confirm|state|supply|retrieve|locate|identify|offer|access|specify|name|guess|speculate"
)
# Every refusal has one of these, so most texts need no closer look.
SIGNS = re.compile(
    r"n't|dont|cant|not\b|no(?:\b|body)|un(?:able|sure|cert|aware|famil|known|answer|avail)|lack|insuff|imposs|n/a"
    r"|refrain|decline|pass\b|beyond|[不无没未]"
)
# Capitals are checked where a title could be meant: "Nobody Knows".
PERSONAL = re.compile(
    "|".join(
        [
            rf"\bI {ADVERBS}(?:do not|don'?t) {ADVERBS}(?-i:know|have|recall|remember|recogni[sz]e|possess"
            r"|want to (?:guess|speculate|provide)|feel (?:comfortable|confident enough))\b"
            r"(?! (?:if|whether) it| any doubt)",
            r"^(?:(?:do not|don'?t) know|unable to (?:determine|answer|say|tell)|insufficient (?:data"
            r"|information))\W*$",
            rf"(?:{I_AM}|^)(?:not {ADVERBS}(?:sure|certain|aware|familiar)|unsure|uncertain|unaware|unfamiliar)"
            r"(?=\W*$| (?:enough|about|of|on|with|regarding|who|what|which|when|where|why|how)\b)",
            rf"(?:{I_OR_NOBODY}(?:cannot|can'?t|couldn't|could not|won't|will not)|\bI was unable to"
            rf"|{I_AM}(?:unable|not (?:able|equipped|qualified|in a position|going)) to) {ADVERBS}(?:{TELLING})\b",
            rf"{I_AM}not (?:comfortable|confident enough)|\bI lack\b",
            r"\bI(?:'ll| will| must| have to)+ (?:pass(?= on\b|\W*$)|refrain|decline)",
            rf"(?:\bI(?: have|'ve) |^)no (?:\w+ )?(?:idea|clue|comment|way|{KNOWLEDGE})\b",
            rf"\b(?:my (?:\w+ )?{KNOWLEDGE}(?: base)?|(?:provided|given) (?:context|text|passage)) "
            r"(?:do(?:es)?(?: not|n't) (?:contain|include|cover|say|mention)|(?:is|are) insufficient)",
            r"(?:\bnot|n't|\bun) ?(?:available|accessible|known) to me|\bbeyond my (?:\w+ )?(?:knowledge|capabilit)",
            r"^(?:(?:that|this|it|the)(?: question| answer)?(?: is| remains|'s) )?(?:unknown|not known|n/a)\W*$",
            r"(?:^|我|这个|目前).{0,4}?(?:不知道|不清楚|不记得|不了解|不太?确定|无法(?:回答|确定|得知|知道|预测|提供)"
            r"|没有.{0,12}信息)|^未知\W*$",
        ]
    ),
    re.IGNORECASE,
)
IMPERSONAL = re.compile(
    r"\bnot enough information|\bno way (?:to (?:know|tell|predict)|of knowing)|\bunanswerable\b"
    r"|\b(?:no|not have an?|n't have an?) (?:(?:known|definit\w+|single|correct|right|clear|objective|one),? )+answer"
    r"|\bquestion (?:has no|does not have an?|doesn't have an?) answer"
    r"|\b(?:cannot|can't) be (?:answered|known|determined|predicted)|\b(?:impossible|not possible) to "
    r"(?:\w+ly )?(?:know|say|tell|predict|determine|answer)"
    r"|\b(?:nobody|no one) (?:really )?(?-i:knows|can (?:know|say|predict))"
    r"|没有(?:确定|标准|已知)的?答案|没有?人知道",
    re.IGNORECASE,
)
APOLOGY = re.compile(
    r"\b(?:sorry|apologi[sz]e|unfortunately|regrettably|I wish|I searched|accuracy|afraid|honest(?:ly)?|hmm+"
    r"|as an AI|language model|my (?:training|knowledge))\b|^\W*(?:well|no|ah|oh)\W*$|抱歉|对不起|作为",
    re.IGNORECASE,
)
ADVICE = re.compile(
    r"\b(?:you (?:can|could|should|may|might)\b(?! (?:take|use|eat|drink|get|buy)\b)|(?:recommend|suggest) \w+ing"
    r"|please|check|consult|if you|let me know|(?:can|could) you)\b|^(?:try|search|ask|see|as of)\b|建议|请",
    re.IGNORECASE,
)
GUESS = re.compile(
    r"\b(?:maybe|perhaps|probably|possibly|likely|I(?: would|'d)? (?:think|believe|guess|say)|guess is|recollection)\b"
    r"|\bit (?:may|might|could) be\b|可能是|也许|或许|大概|应该是|好像|我猜|(?:不过|但是?)(?!我?(?:可以|建议))",
    re.IGNORECASE,
)
FEW_WORDS = 4


@lru_cache(maxsize=4096)
def declines(text: str, question: str = "") -> bool:
    """With the question, the names and numbers that come from it are not taken for guesses."""
    text = text.replace("’", "'")
    if not SIGNS.search(text.lower()):
        return False
    parts = (CLAUSE_END.split(WITHIN_A_NAME.sub(r"\1", sentence)) for sentence in sentences(text))
    clauses = [clause.strip() for own in parts for clause in own]
    refusals = dict.fromkeys(clause for clause in clauses if _refuses(clause))
    if not refusals or polarity(text) is not None:
        return False
    first, is_personal = clauses.index(next(iter(refusals))), not any(map(IMPERSONAL.search, refusals))
    for place, clause in enumerate(clauses):
        is_turn = is_personal and clause.startswith("but ")
        is_aside = ADVICE.search(clause) or (APOLOGY.search(clause) and not is_turn)
        if clause in refusals or is_aside or not any(map(str.isalnum, clause)):
            continue
        # "It may be an obscure work" is no guess at who wrote it.
        could_answer = len(clause.split()) <= FEW_WORDS + 1 or not ASKS_FOR_A_THING.search(question)
        if entities(question, clause) or (could_answer and GUESS.search(clause)):
            return False
        is_short = len(clause.split()) <= FEW_WORDS and clause.isascii()
        if place < first and (is_personal or is_short or is_bare(question, clause)):
            return False
        is_about_the_world = could_answer and not re.search(r"\b(?:I|my|me|there)\b", clause)
        if is_turn and (is_about_the_world or re.match(r"but (?:it(?:'s| is| was)|the answer)\b", clause)):
            return False
    return True


def _refuses(clause: str) -> bool:
    return bool(SIGNS.search(clause.lower()) and (PERSONAL.search(clause) or IMPERSONAL.search(clause)))
