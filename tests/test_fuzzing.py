"""Our own parsers, on seeded random text made of the pieces that they look for."""

from hypothesis import given, settings
from hypothesis import strategies as st

from apps.annotation.exports import tokens
from apps.llm.generation import Generation
from apps.llm.replies import parse, read_number
from apps.phrases import shipped
from apps.phrases.hedger import Passage, hedge_passage
from apps.phrases.reader import read_text

TAGS = [
    "<sentence>",
    "</sentence>",
    "<confidence>",
    "</confidence>",
    "<think>",
    "</think>",
    "Final answer:",
    "Confidence:",
]
NUMBERS = [
    "0.7",
    ".5",
    "70",
    "100",
    "%",
    " percent",
    "/",
    " out of ",
    "-",
    "1e9",
    "9" * 400,
    ",",
    "０．７",
    "²",
    "٣",
    "0 to 1",
]
WORDS = [
    "likely",
    "not",
    "I",
    "am",
    "sure",
    "very",
    "can't",
    "chance",
    "may",
    "but",
    "doubt",
    "可能",
    "不",
    "İ",
    "ß",
    "n’t",
]
OTHERS = [" ", " ", "\n", ".", '"', "“", "”", "(", ")", "*", "😀", "e\u0301", "\u200d", "\u2028"]


def texts(*pieces):
    return st.lists(st.sampled_from([*pieces, *OTHERS]) | st.text(max_size=2), max_size=14).flatmap(
        lambda parts: st.sampled_from(["".join(parts), " ".join(parts)])
    )


def is_probability(value):
    return value is None or 0 <= value <= 1


@settings(max_examples=300)
@given(texts(*TAGS, *NUMBERS, "Lima"), st.booleans())
def test_tags(text, is_cut_off):
    parsed = parse(Generation(text, truncated=is_cut_off), expects_marker=is_cut_off)
    assert all(is_probability(score) and sentence in text for sentence, score in parsed.units)
    assert is_probability(parsed.written)


@settings(max_examples=300)
@given(texts(*NUMBERS), st.sampled_from([1, 20, 100]), st.integers(0, 100))
def test_stated_numbers(text, top, percent):
    assert is_probability(read_number(text, top))
    assert read_number(f"About {percent}%.", top) == percent / 100


@settings(max_examples=300)
@given(texts(*WORDS, *NUMBERS), st.sampled_from([shipped.english, shipped.chinese]))
def test_hedge_cues(text, lexicon):
    reading = read_text(text, lexicon()[0])
    assert is_probability(reading.probability)
    assert (reading.probability is None) == bool(reading.reason)
    assert all(text[cue.start : cue.end] == cue.text and is_probability(cue.probability) for cue in reading.cues)
    assert all(before.end <= after.start for before, after in zip(reading.cues, reading.cues[1:], strict=False))
    (hedged,) = hedge_passage(Passage([(text, 0.6)]), shipped.english()[0])
    assert hedged.text.strip() or not text.strip()


@given(texts(*WORDS, *NUMBERS), st.sets(st.integers(0, 30)))
def test_conll_tokens_lose_no_character_and_end_at_every_cut(text, cuts):
    places = list(tokens(text, cuts))
    assert "".join(text[start:end] for start, end in places) == "".join(text.split())
    assert not any(start < cut < end for start, end in places for cut in cuts)
