import pytest

from apps.llm.generation import Generation
from apps.llm.replies import parse, read_number


@pytest.mark.parametrize(
    ("text", "answer", "written"),
    [
        ("Perhaps Perth.\n**Final Answer**\nCanberra", "Canberra", None),
        ("Perhaps Perth. The final answer is Canberra.", "Canberra.", None),
        ("Perhaps Perth.</think>Canberra\nConfidence: 80%", "Canberra", 0.8),
        ("Canberra (confidence: 8)", "Canberra", None),
        ("<sentence>A.</sentence> <confidence>.5</confidence><sentence>B.</sentence>", "A. B.", 0.5),
        ("<sentence>A.</sentence><confidence>1.5</confidence>", "A.", None),
    ],
)
def test_the_answer_is_told_from_the_rest(text, answer, written):
    parsed = parse(Generation(text))
    assert (parsed.answer, parsed.written) == (answer, written)


def test_steps_that_are_cut_off_before_the_marker_are_no_answer():
    assert parse(Generation("Perth seems doubtful because", truncated=True), expects_marker=True).answer == ""


@pytest.mark.parametrize(
    ("text", "top", "value"),
    [
        ("On 0 to 100, I'd say 85.", 100, 0.85),
        ("８５％", 100, 0.85),
        ("17 out of 20", 20, 0.85),
        ("0", 20, 0),
        ("0.85", 100, None),
        ("85", 20, None),
        ("-5", 100, None),
        ("70-80", 100, None),
    ],
)
def test_a_stated_number_is_one_number_on_its_scale(text, top, value):
    assert read_number(text, top) == value
