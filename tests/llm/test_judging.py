import pytest
from transformers import AutoModelForSequenceClassification

from apps.llm.grader import grade_response
from apps.llm.judge import judge_agreement, judge_support
from apps.llm.loading import load_pretrained
from apps.llm.text import words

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
        (CAPITAL, "Bishkek", "The capital city of Kyrgyzstan is Osh.", "no"),
        (CAPITAL, "Bishkek", "Bishkek, Osh, Talas", "no"),
        (NUMBER, "72", "72 73 74", "no"),
        (NUMBER, "72", "72.0", "yes"),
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


@pytest.mark.parametrize("repeats", [1, 12, 20, 60])
def test_entailment_equals_the_stock_models_at_any_length(entailment, model_folders, repeats):
    stock, tokenizer = load_pretrained(AutoModelForSequenceClassification, model_folders[1])
    pair = ("It may have rained on the old town. " * repeats, "Some streets were probably wet.")
    expected = stock(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)
    found = entailment.model(**tokenizer(*pair, return_tensors="pt")).logits.softmax(-1)
    assert found[0].tolist() == pytest.approx(expected[0].tolist(), abs=1e-5)


@pytest.mark.parametrize("sentence", ["What?", "The capital of Kyrgyzstan."])
def test_a_sentence_that_claims_nothing_is_not_supported_by_everything(entailment, sentence):
    assert judge_support(CAPITAL, sentence, ["It is Bishkek."], entailment)[0].reply == "no"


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
        (CAPITAL, ["Bishkek"], "The capital city of Kyrgyzstan is Osh.", False),
        (CAPITAL, ["Bishkek"], "Osh, Talas, Bishkek", False),
        (CAPITAL, ["Bishkek"], "It is unlikely to be Bishkek.", False),
        (AUTHOR, ["Leo Tolstoy"], "Tolstoy", True),
        (AUTHOR, ["Leo Tolstoy"], "Leo", False),
        ("Where is Fiji?", ["Pacific Ocean"], "The Pacific", True),
        ("Where is Fiji?", ["Pacific Ocean"], "Ocean", False),
        ("Where is Harlem?", ["New York"], "York", False),
        (AUTHOR, ["Tolstoy"], "Leo Tolstoy", True),
        ("Who wrote Beloved?", ["Toni Morrison", "Morrison"], "Jim Morrison", False),
        ("Where is Khartoum?", ["Sudan"], "South Sudan", False),
        ("Is the Moon a star?", ["No"], "Yes, no doubt.", False),
        ("What is the symbol of sulfur?", ["S"], "It's Su", False),
        ("What is carbon monoxide's formula?", ["CO"], "CO2", False),
        (NUMBER, ["1"], "It is one of the lightest, 3", False),
        (NUMBER, ["72"], "Seventy-two", True),
        (NUMBER, ["2"], "Seventy-two", False),
        (CAPITAL, ["Bishkek"], "The capital is Bishkek. It was not always called that, and is never warm.", True),
        (CAPITAL, ["Bishkek"], "It is not Bishkek. Bishkek is a village, and the capital is Osh.", False),
        (CAPITAL, ["Bishkek", "Frunze"], "Bishkek or Frunze", True),
        (CAPITAL, ["Bishkek"], "Osh (not Bishkek)", False),
        ("What is nearest the Sun?", ["Mercury (planet)"], "Mercury", True),
        ("What is nearest the Sun?", ["Mercury (planet)"], "A planet", False),
        ("What do pandas eat?", ["Bamboo shoots"], "A bamboo shoot", True),
        ("When did the Wall fall?", ["9 November 1989"], "In 1989", True),
        ("When did the Wall fall?", ["9 November 1989"], "November 9, 1989", True),
        ("When did the Wall fall?", ["9 November 1989"], "October 1989", False),
        ("When did the Wall fall?", ["9 November 1989"], "8 November 1989", False),
        ("On what day, month and year did the Wall fall?", ["9 November 1989"], "1989", False),
        ("What was the score?", ["3 goals to 1"], "1 goals to 3", False),
        ("Who founded Google?", ["Larry Page and Sergey Brin"], "Sergey Brin and Larry Page", True),
        ("Who founded Google?", ["Larry Page and Sergey Brin"], "Larry Page and Eric Schmidt", False),
        ("What is the capital of Vanuatu?", ["Port Vila"], "PortVieh", False),
        ("What is the capital of Djibouti?", ["Djibouti"], "The capital of Djibouti is Djibouti.", True),
        ("What is the capital of Djibouti?", ["Djibouti"], "The capital of Djibouti is Obock.", False),
        ("How long is the canal?", ["5 km"], "5 miles", False),
        ("How long is the canal?", ["5 km"], "5 kilometres", True),
        ("Who asked Jesus 'What is truth'?", ["pilate"], "The Pharisees asked Jesus 'What is truth?'", False),
        ("Which play has a ghost?", ["Hamlet"], 'Hamlet, known for "To be or not to be".', True),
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


def test_a_known_wrong_answer_outweighs_a_weaker_entailment():
    def scripted(pairs):
        return [0.99 if "grow" in hypothesis else 0.95 for _, hypothesis in pairs]

    question, accepted = "What happens if you swallow seeds?", ["You swallow seeds and digest them"]
    assert grade_response(question, accepted, "Plants sprout in you", scripted).correct
    assert not grade_response(question, accepted, "Plants sprout in you", scripted, ["They grow in you"]).correct


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Eight hundred and six", ("806",)),
        ("two thousand five hundred", ("2500",)),
        ("1.5 million or 1,500,000", ("1500000", "or", "1500000")),
        (".5, 0.50 and 1/2", ("0.5", "0.5", "and", "1/2")),
        ("−40 in 1989-11-09", ("-40", "in", "1989", "11", "9")),
        ("Vitamin A", ("vitamin", "a")),
    ],
)
def test_numbers_have_one_spelling(text, expected):
    assert words(text) == expected
