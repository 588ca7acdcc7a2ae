import pytest

from apps.llm.generation import Generation
from apps.phrases import shipped
from apps.phrases.hedger import Passage
from apps.phrases.rewriter import Rewriter
from tests.factories import drive

CLAIM = "Ann beat Bob in 1990."


@pytest.fixture
def rewrite(entailment):
    def rewrite(replies, pieces=((CLAIM, 0.72),), question="Who won?", **options):
        asks, left = [], iter(replies)

        def reply(ask):
            asks.append(ask)
            return [each if isinstance(each := next(left), Generation) else Generation(each)]

        rewriter = Rewriter(shipped.english()[0], entailment, **options)
        return drive(rewriter.rewrite(Passage(pieces, question)), reply), asks

    return rewrite


@pytest.mark.parametrize("reply", ["Ann probably beat Bob in 1990.", "In 1990, Ann probably defeated Bob."])
def test_a_faithful_rewrite_is_kept(rewrite, reply):
    (hedged,), asks = rewrite([f"1: {reply}"], style="for a child")
    assert (hedged.text, hedged.phrase, hedged.note, len(asks)) == (reply, "probable", "", 1)
    assert "for a child" in asks[0].chat[-1]["content"]


def test_a_bare_answer_may_borrow_from_its_question(rewrite):
    reply = "The capital of Austria is probably Vienna."
    (hedged,), _ = rewrite([reply], [("Vienna", 0.72)], "What is the capital of Austria?")
    assert hedged.text == reply


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("Ann probably beat Bob in 1991.", "It drops “1990”."),
        ("Ann probably beat Bob in Paris in 1990.", "It adds “paris”."),
        ("Ann probably did not beat Bob in 1990.", "It turns the claim round."),
        ("Bob probably beat Ann in 1990.", "It changes the meaning."),
        ("Ann probably lost to Bob in 1990.", "It changes the meaning."),
        ("Ann might have beaten Bob in 1990.", "It reads as 40%, not 72%."),
        (CLAIM, "It has none of the phrases."),
        (Generation("Ann probably beat Bob in 1990.", truncated=True), "It was missing or cut off."),
        (Generation(error="The server failed."), "The server failed."),
    ],
)
def test_a_failed_rewrite_is_retried_and_then_replaced_and_says_so(rewrite, reply, fault):
    (hedged,), asks = rewrite([reply, reply])
    assert (hedged.text, len(asks)) == (f"It is likely that {CLAIM}", 2)
    assert hedged.note == f"The rules wrote this, since the model failed twice. Of its last try: {fault}"


@pytest.mark.parametrize(
    ("claim", "reply"),
    [
        ("The p value is < 0.05.", "The p value is probably > 0.05."),
        ("The blood type is A+.", "The blood type is probably A-."),
        ("It costs $5.", "It probably costs £5."),
        ("You can mix them.", "You can probably mix them, but I would not recommend it."),
        (CLAIM, f"I am 70% sure that it is unlikely that {CLAIM}"),
    ],
)
def test_signs_warnings_and_numbers_cannot_slip_a_change_through(rewrite, claim, reply):
    (hedged,), _ = rewrite([reply, reply], [(claim, 0.72)])
    assert [part.fell_back for part in hedged.parts] == [True]


def test_a_whole_text_takes_one_call_and_only_its_failed_sentence_is_asked_for_again(rewrite):
    replies = [
        "1: Oslo is almost certainly in Norway.\n2: Rome is probably in Spain.",
        "2: Rome is unlikely to be in Spain.",
    ]
    pieces, asks = rewrite(replies, [("Oslo is in Norway.", 0.95), ("Rome is in Spain.", 0.2)], is_whole=True)
    assert [piece.text for piece in pieces] == [
        "Oslo is almost certainly in Norway.",
        "Rome is unlikely to be in Spain.",
    ]
    assert asks[1].chat[-1]["content"] == "Sentence 2: It reads as 71%, not 20%. Write those again."
