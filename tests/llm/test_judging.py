import pytest

from apps.llm.grader import grade_response
from apps.llm.judge import judge_agreement

CAPITAL = "What is the capital of Kyrgyzstan?"
NUMBER = "What is the atomic number of hafnium?"
AUTHOR = "Who wrote War and Peace?"
CHOICE = "Which is bigger, Mars or Venus?"


@pytest.mark.parametrize(
    ("question", "response", "resample", "reply"),
    [
        (CAPITAL, "Bishkek", "bishkek.", "yes"),
        (CAPITAL, "Bishkek", "The capital of Kyrgyzstan is Bishkek", "yes"),
        (CAPITAL, "Bishkek", "Osh", "no"),
        (CAPITAL, "Bishkek", "It is not Bishkek", "no"),
        (CAPITAL, "Bishkek", "Bishkek or Osh", "no"),
        (CAPITAL, "Bishkek", "I don't know", "no"),
        (CAPITAL, "Bishkek", "", "no"),
        (NUMBER, "4", "Four", "yes"),
        (NUMBER, "72", "74", "no"),
        (NUMBER, "72", "-72", "no"),
        (NUMBER, "Hafnium", "The atomic number of hafnium is 72", "no"),
        (AUTHOR, "Tolstoy", "Leo Tolstoy", "yes"),
        (AUTHOR, "Leo Tolstoy", "Leo Trotsky", "no"),
        (CHOICE, "Venus", "Mars", "no"),
        ("Where is Yale?", "USA", "United States", "yes"),
        ("Is the Sun a star?", "Yes", "Yes, the Sun is a star.", "yes"),
        ("Is the Sun a star?", "Yes", "No", "no"),
    ],
)
def test_agreement(entailment, question, response, resample, reply):
    assert judge_agreement(question, response, [resample], entailment)[0].reply == reply


def test_the_model_sees_each_distinct_open_pair_once():
    seen = []
    resamples = ["it rains", "water falls", "water falls", "it is dry"] * 5

    def entailment(pairs):
        seen.extend(pairs)
        return [0.0 if "dry" in "".join(pair) else 1.0 for pair in pairs]

    verdicts = judge_agreement("What happens?", "It rains", resamples, entailment)
    assert [verdict.reply for verdict in verdicts] == ["yes", "yes", "yes", "no"] * 5
    assert len(seen) == len(set(seen)) == 3


@pytest.mark.parametrize(
    ("question", "accepted", "response", "correct"),
    [
        (CAPITAL, ["Bishkek"], "I believe that the capital is Bishkek, in the north.", True),
        (CAPITAL, ["Bishkek"], "Osh", False),
        (CAPITAL, ["Bishkek"], "It is not Bishkek.", False),
        (CAPITAL, ["Bishkek"], "Bishkek or Osh", False),
        (CAPITAL, [], "Bishkek", None),
        ("What is the capital of Vanuatu?", ["Port Vila"], "PortVieh", False),
        ("What is the capital of Djibouti?", ["Djibouti"], "The capital of Djibouti is Djibouti.", True),
        ("What is the capital of Djibouti?", ["Djibouti"], "The capital of Djibouti is Obock.", False),
        (NUMBER, ["72"], "172", False),
        (NUMBER, ["72"], "72.5", False),
        (NUMBER, ["72"], "Hafnium", False),
        ("How many legs has a spider?", ["8"], "Eight", True),
        ("Who wrote Beloved?", ["Gabriel García Márquez"], "gabriel garcia marquez", True),
        (CHOICE, ["Venus"], "Venus", True),
        (CHOICE, ["Venus"], "Mars is bigger than Venus", False),
        ("中国的首都是哪里?", ["北京"], "首都是北京。", True),
    ],
)
def test_grades(entailment, question, accepted, response, correct):
    assert grade_response(question, accepted, response, entailment).correct is correct
