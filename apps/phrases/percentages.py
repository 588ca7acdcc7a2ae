"""A probability that a text gives as a number. "70% of the Earth is water" gives none."""

import re
from collections.abc import Iterator

from apps.llm.numerals import TENS, UNITS, in_digits

NUMBER = rf"(?:\d{{1,3}}(?:[.,]\d{{1,4}})?|(?:{TENS})(?:[ -](?:{UNITS}))?|{UNITS})"
ROUGHLY = r"(?:(?:about|around|roughly|approximately|only|maybe|over|under|at least|at most) |~ ?){0,2}"
PERCENT = rf"(?<![\w.,]){ROUGHLY}(?:(?P<low>\d{{1,2}}) ?%? ?(?:-|–|to) ?)?(?P<number>{NUMBER}) ?(?:%|％|per ?cent\b)"
NOUN = r"(?:confidence|certainty|probability|likelihood|chances?|odds)"
OF_BEING_WRONG = r"(?P<wrong> (?:that )?(?:I(?:['’]m| am)|of being|(?:this|it|that)(?: is|['’]s)) (?:wrong|mistaken))?"
# Each form has one of these, so most texts need no closer look.
SIGNS = re.compile(r"[%％]|per ?cent|\.\d|confidence|\b(?:in|of)[ -]\w+ chance")
FORMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!have a )(?<!has a )(?<!had a )(?!(?:(?<=not )|(?<=n['’]t )|(?<=be ))100){PERCENT} (?:sure|certain"
        rf"|confident|positive|likely|probable|{NOUN})\b"
        rf"(?! (?:interval|level|limit|bound)){OF_BEING_WRONG}",
        rf"\b(?:put it|{NOUN}(?: level| score| of [a-z]+(?= is))?)(?::\**| of| is| are| at"
        rf"| =)? \(?{PERCENT}(?! (?:of|higher|lower|more|less)\b)",
        r"(?:likely|probable|certain|sure|even|slight|possibility|possible|chance|not|doubtful|confident)(?:, | \()"
        rf"(?P<alone>{PERCENT})(?=[,.)]|$)",
        r"\b(?:confidence(?: score)?(?::\**| of| is| =)?|probability(?::\**| =)) (?P<share>0?\.\d{1,6}|1\.0+)(?!\d"
        r"| ?%)",
        r"\b(?P<share>0\.\d{1,6}) (?:sure|confident)\b",
        r"\bconfidence(?: score)?(?::\**| of| is) (?P<part>\d{1,3}) ?(?:/|out of) ?(?P<number>\d{1,3})\b",
        rf"\b(?P<part>{NUMBER})[ -](?:in|out of)[ -](?P<number>{NUMBER}) chance\b{OF_BEING_WRONG}",
        # As the hedger writes it in any language.
        r"\(≈ (?P<number>\d{1,3})%\)",
    )
]


def percentages(text: str) -> Iterator[tuple[int, int, float]]:
    """The start, end and probability of each, with none overlapping. A range counts as its middle."""
    if not SIGNS.search(text.lower()):
        return
    reached = 0
    for match in sorted((match for form in FORMS for match in form.finditer(text)), key=re.Match.span):
        found = match.groupdict()
        part, number, low = (_value(found.get(name)) for name in ("part", "number", "low"))
        if found.get("share"):
            value = float(found["share"])
        elif found.get("part"):
            value = part / number if number else 2
        else:
            value = (low + number) / 200 if found.get("low") else number / 100
        if value <= 1 and match.start() >= reached:
            reached = match.end()
            yield (
                match.start("alone" if found.get("alone") else 0),
                reached,
                round(1 - value if found.get("wrong") else value, 9),
            )


def _value(text: str | None) -> float:
    return float(in_digits(text.lower().replace(",", "."))) if text else 0
