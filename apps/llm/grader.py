"""Whether a response gives one of the accepted answers."""

from collections.abc import Sequence
from dataclasses import dataclass

from apps.llm.judge import Entailment
from apps.llm.text import NEGATIONS, Words, contains, names_differ, news, numbers, statement, words

THRESHOLD = 0.9


@dataclass(frozen=True)
class Grade:
    """Right, wrong or (None) ungraded, and the rule that decided."""

    correct: bool | None
    rule: str


def grade_response(question: str, accepted: Sequence[str], response: str, entailment: Entailment) -> Grade:
    if not accepted:
        return Grade(None, "The question has no accepted answer.")
    asked, given = words(question), words(response)
    forms = {text: words(text) for text in accepted}
    if given in forms.values():
        return Grade(True, "It is an accepted answer.")
    added = news(asked, given)
    if any(added and _affirms(asked, given, form) for form in forms.values()):
        return Grade(True, "It contains an accepted answer.")
    if not added:
        # "The capital of Djibouti is Djibouti" adds nothing either, but says the name once more.
        if any(form and all(given.count(word) > asked.count(word) for word in form) for form in forms.values()):
            return Grade(True, "It contains an accepted answer.")
        return Grade(False, "It only repeats the question.")
    # A number or name is never a paraphrase of another, whatever the entailment model thinks.
    rivals = [
        text
        for text, form in forms.items()
        if numbers(news(asked, form)) <= numbers(given) and not names_differ(asked, response, text)
    ]
    scores = entailment([(statement(question, response), statement(question, text)) for text in rivals])
    if max(scores, default=0) > THRESHOLD and not _guesses(given):
        return Grade(True, "It entails an accepted answer.")
    return Grade(False, "It neither contains nor entails an accepted answer.")


def _affirms(asked: Words, given: Words, form: Words) -> bool:
    """Whether the response holds the accepted words, without denying them or offering others too."""
    if not contains(given, form) or (_guesses(given) and not _guesses(form)):
        return False
    # Words that the question supplies prove nothing by turning up again; the entailment model decides.
    if contains(asked, form):
        return False
    return not NEGATIONS.intersection(given).difference(form)


def _guesses(text: Words) -> bool:
    """Whether a short text offers alternatives. In a longer one, "or" is ordinary prose."""
    return "or" in text and len(text) <= 8
