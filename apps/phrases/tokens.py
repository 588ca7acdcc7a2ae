"""A text as the words that cues are made of, with contractions spelled out."""

import re
from itertools import accumulate
from typing import NamedTuple

# Scripts without spaces go character by character.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
LETTER = rf"[^\W\d_{UNSPACED}]"
TOKEN = re.compile(
    rf"([Cc]an(?=not\b)|[a-zA-Z]++(?![\w'’])|{LETTER}+(?!['’][Tt]\b)|[Nn]['’][Tt]\b|(?<=\w)['’][a-zA-Z]{{1,2}}\b"
    r"|\d+(?:\.\d+)?|[^\s*_-])"
)
SPELLED_OUT = {"n't": "not", "'m": "am", "'d": "would", "'s": "is", "'re": "are", "'ve": "have", "'ll": "will"}
SPELLED_OUT |= {short.replace("'", "’"): word for short, word in SPELLED_OUT.items()} | {"percent": "%", "％": "%"}
SPELLED_OUT |= {"ca": "can", "wo": "will"}


class Tokens(NamedTuple):
    """Word i is in lower case, is written as `pieces[2 * i + 1]`, and starts at `ends[2 * i]` of the text."""

    words: list[str]
    pieces: list[str]

    def ends(self) -> list[int]:
        return list(accumulate(map(len, self.pieces)))


def tokens_of(text: str) -> Tokens:
    pieces = TOKEN.split(text)
    words = list(map(str.lower, pieces[1::2]))
    return Tokens(list(map(SPELLED_OUT.get, words, words, strict=True)), pieces)
