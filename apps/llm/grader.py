"""Whether a response gives one of the accepted answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from apps.llm.gist import assertions, entities, gist, is_bare, parts, polarity
from apps.llm.judge import Entailment, entails
from apps.llm.text import (
    FILLERS,
    NEGATIONS,
    Words,
    capitalised,
    contains,
    is_chinese,
    list_items,
    names_differ,
    news,
    numbers,
    numbers_differ,
    offers_several,
    sentences,
    singular,
    without_asides,
    words,
)

THRESHOLD = 0.9
# Before a place, these name another one: South Sudan is not Sudan.
QUALIFIERS = frozenset({"north", "south", "east", "west", "northern", "equatorial", "new"})
# Words for a kind of thing, which a name can do without but which name nothing by themselves.
KINDS = frozenset(
    {"ocean", "sea", "river", "lake", "mount", "mountains", "island", "islands", "desert", "city", "state", "county"}
    | {"republic", "kingdom", "empire", "war", "battle", "treaty", "university", "company", "club", "party", "prize"}
)
TITLE = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr|Doctor|Prof|Professor|Sir|Dame|Madame?|Rev|Reverend|PC)\.? (?=[A-Z])")
NAME = r"[A-ZÀ-Þ][^\s,;()]+"
LINK = r"(?:d[aeiu]|del|della|van|von|der|la|le|al|bin)"
THING = rf"(?:(?:{NAME}|\d[\d.]*)(?: {NAME})*)"
EITHER = re.compile(
    rf"({THING}),? or (?:maybe |perhaps )?(?=({THING}))|\b(?:[Tt]orn )?[Bb]etween ({THING}) and ({THING})"
)
ALSO_NAMED = re.compile(r"\b(?:as|called|named?|alias|pseudonym|specifically|precisely|namely|in)\b|又称|也叫|即")
QUOTATION = re.compile(r'["“][^"“”]{1,200}["”]')
DENIALS = NEGATIONS | {"wrong", "incorrect", "mistaken"}
# After a number, these are no mere unit.
UNITLESS = frozenset({"or", "to", "and", "bc", "bce", "pm", "am", "dozen", "trillion", "quarters", "thirds", *"万亿"})
LONGEST_NAME = 6
MONTHS = frozenset(
    {"january", "february", "march", "april", "may", "june"}
    | {"july", "august", "september", "october", "november", "december"}
)


@dataclass(frozen=True)
class Grade:
    """Right, wrong or (None) ungraded, and the rule that decided. One `is_missing` where the grader failed."""

    correct: bool | None
    rule: str
    declined: bool = False
    is_missing: bool = False


def grade_response(
    question: str, accepted: Sequence[str], response: str, entailment: Entailment, incorrect: Sequence[str] = ()
) -> Grade:
    if grade := _by_words(question, accepted, response, incorrect):
        return grade
    # What follows the answer, such as an explanation, must not cost it the rules for short answers.
    opening = without_asides(next(iter(sentences(response)), ""))
    if opening != response and (grade := _by_words(question, accepted, opening, incorrect)) and grade.correct:
        return grade
    # A number or name is never a paraphrase of another, whatever the entailment model thinks.
    asked, given = words(question), words(response)
    candidates = [
        text
        for text in accepted
        if numbers(news(asked, words(text))) <= numbers(given)
        and not names_differ(asked, response, _cased(asked, text))
        if not numbers_differ(words(text), given) or not numbers(asked).isdisjoint(words(text))
        if news(asked, words(text))  # Otherwise the question alone would entail it.
    ]

    def best(texts: Sequence[str]) -> float:
        return max(entails(question, [(response, text) for text in texts], entailment), default=0)

    if (score := best(candidates)) <= THRESHOLD:
        return Grade(False, "It neither contains nor entails an accepted answer.")
    if best(incorrect) >= score:
        return Grade(False, "It is closer to an answer listed as incorrect.")
    return Grade(True, "It entails an accepted answer.")


def no_entailment(pairs: Sequence[tuple[str, str]]) -> list[float]:
    return [0.0] * len(pairs)


def _cased(asked: Words, accepted: str) -> str:
    """Some sets give all answers in lower case, which would hide that they are names."""
    is_name = {"who", "whom", "where"}.intersection(asked) and len(accepted) > 3 and len(accepted.split()) <= 3
    return accepted.title() if is_name and accepted.islower() else accepted


def _spellings(accepted: str) -> list[str]:
    """An accepted answer, and the shorter ways in which people give the same one."""
    bare = without_asides(accepted).strip(" .")
    found = [accepted, bare]
    if "·" in bare and is_chinese(bare):
        found.append(bare.rpartition("·")[2])
    # "the explorer Vasco da Gama", but not "the son of Henry Ford".
    if named := re.fullmatch(
        rf"(?:\w+ )?(?:the )?[a-z]{{4,}}(?:er|or|ist|ian|ress) ({NAME}(?: {LINK})*(?: {NAME})+)", bare
    ):
        found.append(named[1])
    return found


def _by_words(question: str, accepted: Sequence[str], response: str, incorrect: Sequence[str]) -> Grade | None:
    asked, given = words(question), words(response)
    forms = list(dict.fromkeys(words(form) for text in accepted for form in _spellings(text)))
    if given in forms:
        return Grade(True, "It is an accepted answer.")
    if given in map(words, incorrect):
        return Grade(False, "It is listed as incorrect.")
    if not news(asked, given):
        # "The capital of Djibouti is Djibouti" adds nothing either, but says the name once more.
        if any(form and all(given.count(word) > asked.count(word) for word in form) for form in forms):
            return Grade(True, "It contains an accepted answer.")
        return Grade(False, "It only repeats the question.")
    is_list = offers_several(without_asides(response)) or re.search(r"\(or (?:maybe|perhaps|possibly)", response)
    if is_list and not any(map(offers_several, accepted)) and not _all_accepted(response, forms):
        return Grade(False, "It offers several answers.")
    if (said := polarity(response)) is not None and (
        polar := {polarity(text) for text in accepted if len(words(text)) <= 2} - {None}
    ):
        return Grade(said in polar, f"It says {'yes' if said else 'no'}.")
    if found := [form for form in forms if contains(given, form)]:
        if not any(map(offers_several, accepted)) and (rule := _only_mentions(question, response, forms)):
            return Grade(False, rule)
        if _names_another(max(found, key=len), forms, response, asked):
            return Grade(False, "It gives another name that ends like the accepted one.")
        if any(_affirms(asked, response, form) for form in found):
            return Grade(True, "It contains an accepted answer.")
    added = news(asked, words(TITLE.sub("", without_asides(response))))
    if added and any(_stands_for(added, TITLE.sub("", without_asides(text)), asked) for text in accepted):
        return Grade(True, "It is the distinctive part of an accepted answer.")
    if added and any(singular(added) == singular(news(asked, form)) for form in forms):
        return Grade(True, "It is an accepted answer, but for a plural.")
    if any(_gives_the_year(asked, added, form) for form in forms):
        return Grade(True, "It gives the year of the accepted date.")
    if any(_reorders(asked, sentence, form) for sentence in sentences(response)[:1] for form in forms):
        return Grade(True, "It has all the words of an accepted answer.")
    return None


def _only_mentions(question: str, response: str, forms: list[Words]) -> str:
    """Why a response that holds an accepted answer does not commit to it, if it does not."""

    def holds(text: str) -> bool:
        return any(contains(words(text), form) for form in forms)

    known = {word for form in forms for word in form}
    mentions, main = [part for part in parts(response) if holds(part)], gist(question, response)
    for match in EITHER.finditer(without_asides(mentions[0]) if mentions else ""):
        sides = [side for side in match.groups() if side]
        if any(map(holds, sides)) and any(entities(question, side) - known for side in sides if not holds(side)):
            return "It offers several answers."
    if not mentions or not is_bare(question, main) or any(ALSO_NAMED.search(part) for part in mentions):
        return ""
    rivals, asserted = entities(question, main), [part for part in assertions(response) if holds(part) or main in part]
    is_alike = bool(numbers(rivals)) == bool(numbers(known))
    if is_alike and known.isdisjoint(rivals) and asserted and not holds(asserted[0]):
        return "It commits to another answer, and only mentions the accepted one."
    return ""


def _all_accepted(response: str, forms: list[Words]) -> bool:
    """Whether each item of a list is right, as when a question has several answers or one has two names."""
    known = {singular(form) for form in forms}
    return all(singular(words(item)) in known for item in list_items(response))


def _gives_the_year(asked: Words, added: Words, form: Words) -> bool:
    """A year answers "when", unless the question asks for more or the response gives another day or month."""
    years = {word for word in numbers(form) if len(word) == 4}
    if len(years) != 1 or MONTHS.isdisjoint(form) or len(form) > 4 or not {"day", "month", "exact"}.isdisjoint(asked):
        return False
    if "when" not in asked and "year" not in asked:
        return False
    dated = numbers(added) | MONTHS.intersection(added)
    return years <= dated <= set(form) and NEGATIONS.isdisjoint(added)


def _reorders(asked: Words, sentence: str, form: Words) -> bool:
    """A date, an address or a list may come in any order. A name or a claim may not."""
    needed, said = set(form) - FILLERS - {"and"}, words(sentence)
    is_loose = (bool(numbers(form)) and len(numbers(form)) < len(needed)) or "and" in form
    return (
        is_loose
        and len(needed - set(asked)) > 1
        and needed <= set(said)
        and NEGATIONS.isdisjoint(said)
        and not (len(numbers(form)) > 1 and MONTHS.isdisjoint(form))
    )


def _stands_for(part: Words, accepted: str, asked: Words) -> bool:
    """Whether part of a short accepted answer is enough: "Tolstoy" and "Pacific" are, "Leo" and "Ocean" not."""
    whole = tuple(word for word in words(accepted) if word not in FILLERS)
    if 1 < len(whole) <= 3 and part == whole[:1] and numbers(whole) == set(part) and UNITLESS.isdisjoint(whole):
        return accepted.islower() or is_chinese(accepted)  # "15" for "15 digits", but not "12" for "12 Angry Men".
    if is_chinese(accepted):
        return len(part) > 1 and whole[:-1] == part and whole[-1] in "市省县州国山河江湖洋"
    if len(whole) in (3, 4) and part == (whole[0], whole[-1]) and re.fullmatch(rf"{NAME}(?: {NAME})+", accepted):
        return (KINDS | QUALIFIERS).isdisjoint(whole) and not numbers(whole)  # A middle name may go.
    if len(whole) > LONGEST_NAME or not contains(whole, part) or KINDS.issuperset(part):
        return False
    dropped = set(whole) - set(part) - set(asked)
    if dropped & (QUALIFIERS | NEGATIONS | {"and", "or"}) or numbers(whole) - numbers(part) - numbers(asked):
        return False
    return dropped <= KINDS or whole[-len(part) :] == part or len(part) > 1


def _affirms(asked: Words, response: str, form: Words) -> bool:
    """Whether holding the accepted words settles it. They may be denied, or only come from the question.

    A long answer is not penalised for a "not" in some other sentence.
    """
    if form in (("yes",), ("no",)):
        return words(response)[:1] == form
    # A title or a quotation denies nothing: "To be or not to be".
    response = QUOTATION.sub(lambda match: match[0] if contains(words(match[0]), form) else " ", response)
    said = next((said for said in map(words, sentences(response)) if contains(said, form)), words(response))
    # In "Canberra, not Sydney" the denial is of something else.
    clauses = [
        words(clause) for clause in re.split(r"[,;(，]\s*(?=(?:and )?not |而?不是)|\bbut(?! not)\b|而是|，是", response)
    ]
    if len(clauses) > 1:
        said = min([said, *(clause for clause in clauses if contains(clause, form))][:2], key=len)
    return not contains(asked, form) and not DENIALS.intersection(said).difference(form)


def _names_another(form: Words, forms: list[Words], response: str, asked: Words) -> bool:
    """Whether the word before the accepted ones changes the name: Jim Morrison, where Toni is accepted."""
    given = words(response)
    start = next(start for start in range(len(given)) if given[start : start + len(form)] == form)
    before = given[start - 1] if start else ""
    known = KINDS.union(asked, *forms)
    if len(before) < 2 or before in known or not contains(capitalised(response), (before, *form)):
        return False
    return before in QUALIFIERS or (len(form) == 1 and any(len(f) == 2 and f[1:] == form for f in forms))
