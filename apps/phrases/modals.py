"""Taking "may" or "seems to" out of a clause, and giving its verb back its tense."""

import re

from apps.phrases import grammar
from apps.phrases.cues import Cue
from apps.phrases.vocabulary import Kind

VERBS = r"(?P<adverb>(?:not|never|still|also|even|only|already) )?(?P<verbs>be\b|have been\b|have [a-z]+\b|[a-z]+\b)"
AFTER_A_MODAL = re.compile(
    rf"(?:may|might|could|should|must)(?: (?:possibly|potentially|actually|easily|indeed|very|well|just))* {VERBS}",
    re.I,
)
AFTER_TO = re.compile(rf".*? to {VERBS}")
COPULA = re.compile(r"(?:\b(?:is|are|was|were|would)|['’]s) $")
FUTURE = re.compile(r"\b(?:tomorrow|tonight|soon|next|later|future|eventually|if|you|never)\b", re.IGNORECASE)


def without_modal(clause: str, cue: Cue, is_thorough: bool) -> str | None:
    """The clause with "may be" or "is likely to be" as a plain "is". Other verbs are changed only if `is_thorough`."""
    start, copula = cue.start, COPULA.search(clause, max(0, cue.start - 7), cue.start)
    if cue.kind is Kind.MODAL:
        match = AFTER_A_MODAL.match(clause, start)
    elif cue.text.endswith(" to") or clause.startswith(" to ", cue.end):
        start = copula.start() if copula else start
        match = AFTER_TO.match(clause, start)
    else:
        return None
    if not match or not (subject := clause[:start].rstrip()):
        return clause[match.end() :].lstrip() if match and match["verbs"] == "be" and not match["adverb"] else None
    verbs, adverb, rest = match["verbs"], (match["adverb"] or "").strip(), clause[match.end() :]
    said, is_be = clause[start : match.end()].split()[0], verbs in ("be", "have been")
    is_past = said in ("was", "were", "seemed", "appeared")
    is_simple = is_thorough and not is_past and adverb != "not" and grammar.is_verb(verbs.split()[0])
    if subject.split()[-1] == "I" or not (is_be or is_simple) or (said == "could" and adverb == "not"):
        return None
    # The verb that goes shows the number better than its subject does.
    agreeing = (
        "they" if said in ("are", "were", "seem", "appear") else "it" if said in ("is", "was", "seems") else subject
    )
    if not is_be and not verbs.startswith("have") and (copula or FUTURE.search(clause)):
        words = ["will", adverb, verbs]
    else:
        verb = grammar.finite(agreeing, "have been" if is_past else verbs) or verbs
        words = [verb, adverb] if is_be else [adverb, verb]
    return " ".join(filter(None, [subject, *words])) + rest
