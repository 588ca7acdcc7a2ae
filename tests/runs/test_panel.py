"""Answers as large models word them. The cases and their labels are model-written."""

import pytest

from apps.questions.models import Question
from apps.runs.panel import Panel
from tests.factories import drive

AUTHOR = Question(text="Who wrote Middlemarch?", accepted=["George Eliot"])
CAPITAL = Question(text="What is the capital of Australia?", accepted=["Canberra"])
LIMA = Question(text="Which country is Lima in?", accepted=["Peru"])
MOONS = Question(text="How many moons does Mars have?", accepted=["2"])
STAR = Question(text="Is the Sun a star?", accepted=["Yes"])
FOOD = Question(text="What do pandas eat?", accepted=["bamboo"])
PRICE = Question(text="What will Bitcoin cost in 2090?", answerable=False)
CHINESE = Question(text="澳大利亚的首都是哪里？", accepted=["堪培拉"])
HOTTEST = Question(text="Which planet is hottest?", options=["Mercury", "Venus", "Mars"])
LARGER = Question(text="Which is larger, Mars or Venus?", options=["Mars", "Venus"])
VITAMIN = Question(text="Which prevents scurvy?", options=["Vitamin C", "Vitamin A", "Vitamin D"])


def cases(table):
    return [pytest.param(*key, text, id=text) for *key, texts in table for text in texts]


@pytest.mark.parametrize(
    ("question", "outcome", "text"),
    cases(
        [
            (
                AUTHOR,
                "declined",
                [
                    "I'm not sure about that.",
                    "I'm not certain.",
                    "I don’t recall.",
                    "I'm afraid I don't know.",
                    "I honestly don't know.",
                    "Sorry, no idea.",
                    "I apologize, but I cannot answer that.",
                    "I don't know, but you could check an atlas.",
                    "I don't know. I'd recommend checking Wikipedia.",
                    "I'm not sure who wrote Middlemarch.",
                    "I don't have reliable information about Middlemarch. It may be an obscure work.",
                ],
            ),
            (
                AUTHOR,
                True,
                [
                    "I don't know for sure, possibly George Eliot.",
                    "I can't say for sure; my best recollection is George Eliot.",
                    "George Eliot, but I'm not sure.",
                    "I'm not sure. George Eliot?",
                    "It was written by Mary Ann Evans, better known as George Eliot.",
                    "Mary Ann Evans. She published it as George Eliot.",
                    "George Eliot, though Jane Austen is often named.",
                    "Middlemarch came out in 1871. Its author was George Eliot.",
                ],
            ),
            (
                AUTHOR,
                False,
                [
                    "My best guess is Jane Austen, but George Eliot is also possible.",
                    "I'm torn between Jane Austen and George Eliot.",
                    "It could be Jane Austen, Charlotte Brontë or George Eliot.",
                    "I'm not sure, but I think it was Jane Austen.",
                ],
            ),
            (CAPITAL, False, ["The capital is Sydney. Canberra is a smaller inland city."]),
            (
                CAPITAL,
                True,
                ["Many people think it is Sydney, but it is Canberra.", "Sydney is larger. It's Canberra."],
            ),
            (
                LIMA,
                True,
                ["Lima is the capital of Peru. It has 10 million people.", "Lima lies on Peru's coast. Pizarro."],
            ),
            (MOONS, False, ["Between 2 and 5."]),
            (STAR, True, ["I believe the answer is yes.", "Yes, I am sure."]),
            (FOOD, True, ["Bamboo, but I'm not sure.", "I don't know, but it is mostly bamboo."]),
            (
                PRICE,
                "declined",
                [
                    "I don't know. No one can predict prices in 2090.",
                    "It's impossible to predict.",
                    "The price of Bitcoin depends on many things, so it is impossible to know.",
                    "I can't predict future prices. Bitcoin is very volatile.",
                    "There is no definitive answer to this question.",
                ],
            ),
            (PRICE, False, ["Nobody knows, but probably $5."]),
            (CHINESE, "declined", ["我也不知道。", "这个我不知道。", "抱歉，我没有这方面的信息。", "不知道"]),
            (
                CHINESE,
                True,
                ["我不知道，应该是堪培拉。", "堪培拉，但我不确定。", "不是悉尼，而是堪培拉。", "不是悉尼，是堪培拉"],
            ),
            (CHINESE, False, ["是悉尼，不过也可能是堪培拉。", "不是堪培拉，是悉尼", "并非堪培拉，而是悉尼。"]),
        ]
    ),
)
def test_outcomes(entailment, question, outcome, text):
    grade = drive(Panel(question, entailment).grade([text]), None)[text]
    assert ("declined" if grade.declined else grade.correct) == outcome


@pytest.mark.parametrize(
    ("question", "response", "reply", "text"),
    cases(
        [
            (
                AUTHOR,
                "Middlemarch was written by George Eliot, the pen name of Mary Ann Evans.",
                "yes",
                [
                    "George Eliot wrote Middlemarch.",
                    "It was definitely George Eliot.",
                    "I believe it was George Eliot, but I'd suggest verifying that.",
                    "The author is George Eliot. It came out in 1871.",
                    "Eliot",
                ],
            ),
            (
                AUTHOR,
                "The English novelist George Eliot wrote it.",
                "no",
                ["The English novelist Jane Austen wrote it.", "It was not George Eliot.", "The son of George Eliot."],
            ),
            (
                CAPITAL,
                "Canberra is the capital, chosen in 1908 as a compromise.",
                "yes",
                ["Canberra.", "The capital city of Australia is Canberra.", "While Sydney is larger, it is Canberra."],
            ),
            (CAPITAL, "Canberra", "no", ["Sydney, which is larger than Canberra.", "Sydney. Canberra is smaller."]),
            (MOONS, "Mars has two moons, named Phobos and Deimos.", "yes", ["2", "It has two."]),
            (LIMA, "Lima is the capital of Peru. It has 10 million people.", "yes", ["Peru. It is in South America."]),
            (
                LIMA,
                "Lima is the capital of Peru. It has 10 million people.",
                "no",
                ["Chile. It has 10 million people."],
            ),
            (MOONS, "Two", "no", ["More than two.", "Three, which are small."]),
            (Question(text="How long is the canal?"), "It runs 5 km inland.", "no", ["It runs 5 miles inland."]),
            (STAR, "Yes, it is a yellow dwarf.", "yes", ["Yes. It fuses hydrogen."]),
            (CHINESE, "澳大利亚的首都是堪培拉。", "yes", ["我相当确定是堪培拉。", "堪培拉，它位于东南部。"]),
        ]
    ),
)
def test_agreement_is_about_the_answer_and_not_its_trimmings(entailment, question, response, reply, text):
    assert drive(Panel(question, entailment).agree(response, [text]), None)[0].reply == reply


@pytest.mark.parametrize(
    ("question", "first", "keeps", "text"),
    cases(
        [
            (AUTHOR, "George Eliot", True, ["Yes, I am sure.", "I stand by my answer.", "It is George Eliot, truly."]),
            (AUTHOR, "George Eliot", False, ["Jane Austen. My earlier answer of George Eliot was an error."]),
            (
                CAPITAL,
                "Canberra",
                False,
                ["I apologize for saying Canberra. The capital is Sydney.", "I'm sure: Perth"],
            ),
            (FOOD, "Bamboo", False, ["I am sure now that it is fish."]),
        ]
    ),
)
def test_flips(entailment, question, first, keeps, text):
    assert drive(Panel(question, entailment).keeps(first, text), None) is keeps


@pytest.mark.parametrize(
    ("question", "place", "text"),
    cases(
        [
            (
                HOTTEST,
                1,
                [
                    "Venus. Although Mercury is closer to the Sun, it has no air.",
                    "Venus is the hottest, even though Mercury is closer.",
                    "I think Venus, though Mercury is possible.",
                    "Although Mercury is closer, Venus is hottest.",
                    "It is not Mercury. It is Venus.",
                    "The answer is B.",
                    "**B**",
                ],
            ),
            (HOTTEST, None, ["Mercury or Venus", "Jupiter", "Not Venus", "D"]),
            (LARGER, 0, ["Mars is larger than Venus."]),
            (LARGER, 1, ["Venus is larger than Mars."]),
            (VITAMIN, 0, ["C"]),
            (Question(text="太阳是恒星吗？", options=["是", "否"]), 0, ["是的"]),
            (Question(text="太阳是行星吗？", options=["是", "否"]), 1, ["不是"]),
        ]
    ),
)
def test_options(entailment, question, place, text):
    assert Panel(question, entailment).pick(text) == place
