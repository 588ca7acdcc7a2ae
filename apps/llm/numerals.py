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
    rf"(?<![^\W\u3400-\u9fff])(?<!\.)(?!one of\b)(?:{_DIGITS}|{_SMALL})"
    rf"(?:(?: (?:{'|'.join(SCALES)})\b)+(?: (?:and )?{_SMALL})?)*"
)
CHINESE_DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
CHINESE_SCALES = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
# Only before a measure word or at the end, since names hold numerals too (四川, Sichuan).
CHINESE_NUMBER = re.compile(
    rf"[{''.join(CHINESE_DIGITS)}十][{''.join([*CHINESE_DIGITS, *CHINESE_SCALES])}]{{0,20}}"
    r"(?=[个条只年月日岁位种名天次颗座米度]|\W|$)"
)


def in_digits(text: str) -> str:
    """Rewrite the numbers in a lower-case text."""
    text = CHINESE_NUMBER.sub(lambda match: f" {_chinese_value(match[0])} ", text)
    return NUMBER.sub(lambda match: f"{_value(match[0]).normalize():f}", text)


def _chinese_value(number: str) -> int:
    if CHINESE_SCALES.keys().isdisjoint(number):  # A year is read out digit by digit.
        return int("".join(str(CHINESE_DIGITS[digit]) for digit in number))
    total = digit = 0
    for character in number:
        if (scale := CHINESE_SCALES.get(character)) is None:
            digit = CHINESE_DIGITS[character]
        elif scale < 10_000:
            total, digit = total + (digit or 1) * scale, 0
        else:
            total, digit = total - total % scale + (total % scale + digit) * scale, 0
    return total + digit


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
