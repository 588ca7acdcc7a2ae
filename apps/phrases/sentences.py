"""Writing one phrase into one claim."""

import re
from collections.abc import Iterator
from dataclasses import replace

from apps.llm.gist import SHORT_CHINESE
from apps.llm.text import is_chinese
from apps.phrases import grammar
from apps.phrases.claims import claim_of
from apps.phrases.cues import find_cues
from apps.phrases.frames import frames_of
from apps.phrases.lexicon import CLAIM, Phrase, Phrases
from apps.phrases.shipped import CHINESE_PHRASES
from apps.tables.cells import same_label

REPLY = re.compile(r"(?P<word>yes|no|not|true|false)(?:[.!]?$|[,;:—–]\s*| - )", re.IGNORECASE)
CHINESE_FRAME = re.compile(rf"答案(?:{'|'.join(CHINESE_PHRASES)})是(.+)。|“(.+)”这个说法\w{{2,5}}是对的。")
ARTICLES = ("The", "A", "An")
CONNECTIVE = re.compile(
    r"(?:However|Also|Moreover|Furthermore|Additionally|In addition|For example|For instance|Therefore|Thus|Instead"
    r"|Finally|First|Second|Third|In fact|Overall|Meanwhile|Still|Then|Actually|Well), |(?:But|And|So) "
)
# A subject after which a hedge covers the whole claim. It would not in "No one is …" or "Those who …".
SIMPLE = re.compile(
    r"(?!(?:No|None|Nobody|Nothing|Few|Only|Not|Neither|All|Every\w*|Some\w*|If|When|While|Although|Because)\b)"
    r"(?P<subject>(?:(?!(?:who|which|that|because|when|where|if|but|said|says)\b)[^\s,;:“\"]+ ){1,10}?)"
    rf"(?P<verb>{grammar.AUXILIARIES})(?P<rest> (?!not\b|no\b|never\b|also\b|(?:more|less) likely)(?:(?!, (?:and"
    rf"|but) |;| but ).)+)$"
)


def wordings(claim: str, phrase: Phrase, phrases: Phrases, number: str, question: str) -> list[str]:
    """The ways to say it, of which there is at least one."""
    if phrase.frame or not phrases.is_english:
        return [_framed(claim, phrase, number)]
    return list(_english(claim, phrase, number, question, has_cues=bool(find_cues(claim, phrases))))


def _english(claim: str, phrase: Phrase, number: str, question: str, has_cues: bool) -> Iterator[str]:
    frames = frames_of(phrase.key)
    said = f", about {number}," if number else ""
    if frames.opening.endswith(" be") or frames.opening.startswith(("I ", "We ", "It seems", "It appears")):
        said = f", with a chance of about {number}," if number else ""
    opening = frames.opening and f"{frames.opening}{said} that"
    lead = match[0] if (match := CONNECTIVE.match(claim)) and claim[match.end() :].strip() else ""
    body = grammar.capitalised(claim[len(lead) :]) if lead else claim
    clause, body = None if has_cues else _as_clause(body, question), _closed(body)
    inline = clause and not number and _inline(clause, frames.present, frames.past, frames.adverb)
    if opening and clause:
        yield _led(lead, f"{opening} {clause}")
    if inline:
        yield _led(lead, grammar.capitalised(inline))
    elif opening and not clause:
        # In quotation marks, what is left of its own wording is not taken for part of the hedge.
        quoted = f"“{body.translate(str.maketrans('“”', '‘’'))}”" if has_cues else body
        yield _led(lead, f"{opening} this is right: {quoted}")
    elif not opening and frames.adverb and clause and not number:
        yield _led(lead, f"{grammar.capitalised(frames.adverb)}, {clause}")
    elif not opening:
        yield _framed(claim, replace(phrase, text=re.sub(r"\bi\b", "I", phrase.key)), number)


def _as_clause(claim: str, question: str) -> str | None:
    """The claim as it reads after "that", or None where that could come out ungrammatical."""
    if reply := REPLY.match(claim):
        word, rest = reply["word"].lower().replace("not", "no"), claim[reply.end() :]
        return f"the answer is {word}" + (f": {_closed(rest)}" if rest else ".")
    words, is_closed = claim.split(), claim == _closed(claim)
    if words[0] == "Because":
        return f"this is {grammar.mid_sentence(_closed(claim))}"
    if grammar.is_command(claim):
        return None
    lowered = _closed(grammar.mid_sentence(claim, question))
    if grammar.has_verb(claim):
        return lowered
    is_name = all(not word.islower() or len(word) < 4 for word in words)
    is_phrase = re.match(rf"(?i:{grammar.PREPOSITIONS})\b|\d", claim) or (words[0] in ARTICLES and not is_closed)
    return (
        f"the answer is {lowered}"
        if is_name or len(words) <= 4 - is_closed * (not is_phrase) or (is_phrase and len(words) < 8)
        else None
    )


def _inline(clause: str, present: str, past: str, adverb: str) -> str | None:
    spelled_out = re.sub(r"^(it|that|there|he|she)['’]s (?!been|got)", r"\1 is ", clause)
    if not (match := SIMPLE.match(grammar.capitalised(spelled_out))) or grammar.has_verb(match["subject"].strip()):
        return None
    subject, verb, rest = spelled_out[: match.end("subject")], match["verb"], match["rest"]
    if adverb:
        is_auxiliary = verb in ("is", "are", "was", "were", "will", "can", "would", "am")
        return f"{subject}{verb} {adverb}{rest}" if is_auxiliary else f"{subject}{adverb} {verb}{rest}"
    if not present or verb not in ("is", "are", "was", "were"):
        return None
    be = "is" if verb in ("is", "was") else "are"
    return subject + (present if verb in ("is", "are") else past).format(be=be) + rest


def _led(lead: str, sentence: str) -> str:
    return lead + grammar.mid_sentence(sentence) if lead else sentence


def _framed(claim: str, phrase: Phrase, number: str) -> str:
    """By the phrase's own frame, or else with the phrase in brackets, which suits any language."""
    bare, number = claim.rstrip(".。"), f" (≈ {number})" * bool(number)
    if phrase.frame:
        return phrase.frame.replace(CLAIM, bare) + number
    if phrase.key in CHINESE_PHRASES:
        is_name = len(bare) <= SHORT_CHINESE and not re.search("[是有在了不的，]", bare)
        return (f"答案{phrase.key}是{bare}。" if is_name else f"“{bare}”这个说法{phrase.key}是对的。") + number
    return f"{bare}（{phrase.text}）。{number}" if is_chinese(bare) else f"{bare} ({phrase.text}).{number}"


def without_own_frame(sentence: str, phrases: Phrases) -> str:
    """Without what `_framed` adds. In a language whose grammar is not known, no other hedge can be taken out."""
    sentence = re.sub(r" \(≈ \d+%\)$", "", sentence)
    if (note := re.search(r" ?[(（]([^()（）]+)[)）][.。]$", sentence[-110:])) and same_label(note[1]) in phrases.every:
        return sentence.removesuffix(note[0])
    for phrase in phrases.every.values():
        before, _, after = phrase.frame.partition(CLAIM)
        if phrase.frame and sentence.startswith(before) and sentence.endswith(after):
            return sentence.removeprefix(before).removesuffix(after)
    if phrases.is_english or not is_chinese(sentence):
        return sentence
    own = CHINESE_FRAME.fullmatch(sentence)
    return own[1] or own[2] if own else claim_of(sentence)


def _closed(text: str) -> str:
    return text if re.search(r"[.!?…][\"”’)*]*$", text) else f"{text}."
