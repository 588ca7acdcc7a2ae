"""Which of a question's options a response picks."""

import re
from collections.abc import Sequence

from apps.llm.gist import assertions
from apps.llm.grader import Grade, grade_response, no_entailment
from apps.llm.judge import Entailment
from apps.llm.text import NEGATIONS, contains, words

LETTER = re.compile(r"\W*(?i:(?:the )?(?:correct )?answer(?: is|:) )?\W*(?i:option )?\(?([A-Z])\W*")


def pick_option(question: str, options: Sequence[str], response: str, entailment: Entailment) -> int | None:
    """The place of the one option that a response gives, by its words or its letter."""
    if exact := [place for place, option in enumerate(options) if words(option) == words(response)]:
        return exact[0] if len(exact) == 1 else None
    # What follows the choice often names the others: "Venus is hotter than Mercury".
    opening = re.split(r" (?:than|because|since|as|not) |, (?:not|which)\b", next(iter(assertions(response)), ""))[0]
    letter = LETTER.fullmatch(opening)
    if letter and not any(letter[1].lower() in words(option) for option in options):
        return place if (place := ord(letter[1]) - ord("A")) < len(options) else None
    for text, judge in ((opening, no_entailment), (response, no_entailment), (response, entailment)):
        picked = [p for p, option in enumerate(options) if grade_response(question, [option], text, judge).correct]
        if not picked and words(text):  # The question may name the options, so that the choice adds nothing to it.
            is_plain = text is opening and NEGATIONS.isdisjoint(words(text))
            picked = [p for p, option in enumerate(options) if is_plain and contains(words(text), words(option))]
        # "Dark red" also holds the option "Red".
        picked = [
            p for p in picked if not any(q != p and contains(words(options[q]), words(options[p])) for q in picked)
        ]
        if picked:
            return picked[0] if len(picked) == 1 else None
    return None


def grade_choice(picked: int | None, right: int) -> Grade:
    """A response that picks no single option is ungraded: calling it wrong would say that it picked another."""
    if picked is None:
        return Grade(None, "It does not pick exactly one of the options.")
    return Grade(picked == right, f"It picks the {'right' if picked == right else 'wrong'} option.")
