"""Whether a text declines to answer: it says that it cannot, and offers no guess before or after that."""

import re
from functools import lru_cache

from apps.llm.gist import ASKS_FOR_A_THING, entities, is_bare, polarity
from apps.llm.text import sentences

# A comma between two names, or in a date, ends no clause.
CLAUSE_END = re.compile(
    r"[;:] |\s[–-]\s|[—，；]| (?=(?:but|though|although)\b)|(?<=[^\d]), (?=[^A-Z]|I\b)|(?<=\d), (?!\d{4})"
    r"|(?:(?<=know)|(?<=sure)|(?<=certain)|(?<=idea)|(?<=say)|(?<=tell)|(?<=recall)|(?<=remember)), "
)
ADVERBS = r"(?:(?:\w+ly|just|still|also|quite|too|even|at all|100%) )*"
I_AM = rf"\bI(?:'m| am) {ADVERBS}"
KNOWLEDGE = r"(?:information|data|knowledge|records?|details?|sources?|answer)"
# Every refusal has one of these, so most texts need no closer look.
SIGNS = re.compile(r"n't|not\b|\bno\b|\bun|lack|insuff|imposs|nobody|n/a|refrain|decline|pass\b|beyond|[不无没未]")
# Capitals are checked where a title could be meant: "Nobody Knows".
PERSONAL = re.compile(
    rf"\bI {ADVERBS}(?:do not|don't) {ADVERBS}(?-i:know|have|recall|remember|recogni[sz]e|possess|want to (?:guess"
    rf"|speculate|provide)"
    r"|feel (?:comfortable|confident enough))\b(?! (?:if|whether) it| any doubt)"
    rf"|(?:{I_AM}|^)(?:not {ADVERBS}(?:sure|certain|aware|familiar)|unsure|uncertain|unaware|unfamiliar)"
    r"(?=\W*$| (?:enough|about|of|on|with|regarding|who|what|which|when|where|why|how)\b)"
    rf"|(?:(?:\bI|^but) {ADVERBS}(?:cannot|can't|couldn't|could not|won't|will not)|\b(?:I|me) (?:was |am )?unable to"
    rf"|{I_AM}(?:unable|not able|not equipped|not qualified|not in a position|not going) to) {ADVERBS}"
    r"(?:answer|say|tell|provide|determine|help|know|predict|recall|remember|find|give|verify|confirm|state|supply"
    r"|retrieve|locate|identify|offer|access|specify|name|guess|speculate)\b"
    rf"|{I_AM}not (?:comfortable|confident enough)|\bI(?:'ll| will| must| have to)+ (?:pass(?= on\b|\W*$)|refrain"
    rf"|decline)"
    rf"|(?:\bI have |^)no (?:\w+ )?(?:idea|comment|way|{KNOWLEDGE})\b|\bI lack\b"
    rf"|\bmy (?:\w+ )?{KNOWLEDGE}(?: base)? (?:(?:do|does)(?: not|n't) (?:contain|include|cover)|(?:is"
    rf"|are) insufficient)"
    r"|\b(?:not|n't|un) ?(?:available|accessible|known) to me|\bbeyond my (?:\w+ )?(?:knowledge|capabilit)"
    r"|^(?:(?:that|this|it|the)(?: question| answer)?(?: is| remains|'s) )?(?:unknown|not known|n/a)\W*$"
    r"|(?:^|我|这个|目前).{0,4}?(?:不知道|不清楚|不记得|不了解|不太?确定|无法(?:回答|确定|得知|知道|预测|提供)|没有.{0,12}信息)|^未知\W*$",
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
APOLOGY_OR_ADVICE = re.compile(
    r"\b(?:sorry|apologi[sz]e|unfortunately|regrettably|I wish|I searched|accuracy|afraid|honest(?:ly)?|hmm+"
    r"|as an AI|language model|my (?:training|knowledge)"
    r"|you (?:can|could|should|may|might)|(?:recommend|suggest) \w+ing|please|check|consult|if you"
    r"|let me know|(?:can|could) you)\b"
    r"|^\W*(?:well|no|ah|oh)\W*$|抱歉|对不起|建议|请|作为",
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
    clauses = [clause.strip() for sentence in sentences(text) for clause in CLAUSE_END.split(sentence)]
    refusals = [clause for clause in clauses if PERSONAL.search(clause) or IMPERSONAL.search(clause)]
    if not refusals or polarity(text) is not None:
        return False
    first, is_personal = clauses.index(refusals[0]), not any(map(IMPERSONAL.search, refusals))
    for place, clause in enumerate(clauses):
        if clause in refusals or APOLOGY_OR_ADVICE.search(clause) or not any(map(str.isalnum, clause)):
            continue
        # "It may be an obscure work" is no guess at who wrote it.
        could_answer = len(clause.split()) <= FEW_WORDS + 1 or not ASKS_FOR_A_THING.search(question)
        if entities(question, clause) or (could_answer and GUESS.search(clause)):
            return False
        is_short = len(clause.split()) <= FEW_WORDS and clause.isascii()
        if place < first and (is_personal or is_short or is_bare(question, clause)):
            return False
        if is_personal and re.match(r"but (?:it(?:'s| is| was)|the answer)\b", clause):
            return False
    return True
