"""One spelling for each number, so that "Twenty-seven", "27" and "27.0" are the same word."""

import re
from decimal import Decimal

UNITS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen"
    "|seventeen|eighteen|nineteen"
)
TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
VALUES = {word: value for value, word in enumerate(UNITS.split("|"))}
VALUES |= {word: 10 * value for value, word in enumerate(TENS.split("|"), 2)}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

_SMALL = rf"(?:(?:{TENS})(?:[ -](?:{UNITS}))?|{UNITS})\b"
_DIGITS = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d*\.\d+|\d+"
NUMBER = re.compile(
    rf"(?<![\w.])(?!one of\b)(?:{_DIGITS}|{_SMALL})(?:(?: (?:{'|'.join(SCALES)})\b)+(?: (?:and )?{_SMALL})?)*"
)


def in_digits(text: str) -> str:
    """Rewrite the numbers in a lower-case text."""
    return NUMBER.sub(lambda match: f"{_value(match[0]).normalize():f}", text)


def _value(number: str) -> Decimal:
    total = group = Decimal(0)
    for word in re.split(r"[ -]", number.replace(" and ", " ")):
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * SCALES[word], Decimal(0)
        else:
            group += VALUES[word] if word in VALUES else Decimal(word.replace(",", ""))
    return total + group
