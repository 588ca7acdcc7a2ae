import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.errors import UserError
from apps.phrases import shipped
from apps.phrases.choosing import usable
from apps.phrases.hedger import Passage, hedge_passage
from apps.phrases.lexicon import Phrase, Phrases
from apps.phrases.reader import read_text
from apps.phrases.sentences import wordings

ENGLISH = shipped.english()[0]


def hedge(text, confidence, phrases=ENGLISH, with_number=False, **passage):
    return hedge_passage(Passage([(text, confidence)], **passage), phrases, with_number)[0]


@pytest.mark.parametrize(
    ("text", "clause"),
    [
        ("Vienna", "the answer is Vienna."),
        ("The Hague.", "the answer is The Hague."),
        ("The giraffe", "the answer is the giraffe."),
        ("Red blood cells", "the answer is red blood cells."),
        ("J. R. R. Tolkien", "the answer is J. R. R. Tolkien."),
        ("3.14", "the answer is 3.14."),
        ("No.", "the answer is no."),
        ("Probably not.", "the answer is no."),
        ("Yes, bats can see.", "the answer is yes: bats can see."),
        ("Bats are mammals", "bats are mammals."),
        ("Water boils at 100 degrees.", "water boils at 100 degrees."),
        ("Mercury is the closest planet.", "Mercury is the closest planet."),
        ("Apple released the iPhone in 2007.", "Apple released the iPhone in 2007."),
        ("Theresa May resigned in May 2019.", "Theresa May resigned in May 2019."),
        ('The song is "Call Me Maybe".', 'the song is "Call Me Maybe".'),
        ("Take two pills a day.", "this is right: Take two pills a day."),
        ("Telegram made it in 2015.", "Telegram made it in 2015."),
        ("The area is, as far as I know, 77 km².", "the area is 77 km²."),
        ("A", "the answer is A."),
        ("Paris lies on the Seine.", "Paris lies on the Seine."),
        ("It may still be alive.", "it is still alive."),
        ("Mice may carry it.", "mice carry it."),
        ("Sure, the capital is Paris.", "the capital is Paris."),
        ("Answer: Jane Austen\nConfidence: 85%", "the answer is Jane Austen."),
        ("Lyon is small.\n\n1. I'm not sure.", "Lyon is small."),
        ("Maybe 1994?", "the answer is 1994."),
        ("I'm not sure. Maybe Oslo.", "the answer is Oslo."),
        ("I could be wrong, but I think she might have won in 1990.", "she won in 1990."),
        ("The twins may have been born in Lima, I believe.", "the twins were born in Lima."),
        ("Smoking may cause cancer.", "smoking causes cancer."),
        ("It may rain tomorrow.", "it will rain tomorrow."),
        ("The capital seems to be Vienna.", "the capital is Vienna."),
        ("It is unlikely that the capital is Sydney.", "the capital is Sydney."),
        ("The capital is probably not Sydney.", "the capital is not Sydney."),
        ("I'm 90% sure that it was Kant.", "it was Kant."),
    ],
)
def test_hedges_are_replaced_and_the_claim_is_left_alone(text, clause):
    assert hedge(text, 0.8).text == f"There is a very good chance that {clause}"


@pytest.mark.parametrize(
    ("phrase", "claim", "inline"),
    [
        ("probable", "The capital is Vienna.", "The capital is probably Vienna."),
        ("almost certain", "Austria has nine states.", "Austria almost certainly has nine states."),
        ("unlikely", "The twins were born in Lima.", "The twins are unlikely to have been born in Lima."),
        ("might happen", "Vienna", "The answer might be Vienna."),
        ("likely", "Nobody was hurt.", None),
        ("likely", "It is not Vienna.", None),
        ("likely", "The man who is here left.", None),
        ("likely", "Oslo is in Norway, and Rome is in Italy.", None),
    ],
)
def test_a_phrase_goes_inside_a_sentence_only_where_it_covers_the_whole_claim(phrase, claim, inline):
    assert wordings(claim, ENGLISH.rated[phrase], ENGLISH, "", "")[1:] == [inline] * bool(inline)


def test_every_sentence_gets_a_hedge_of_its_own_and_neighbours_differ():
    hedged = hedge("Two cities:\n1. Oslo is in Norway.\n2. Rome is in Italy. However, it is old. Any more?", 0.71)
    assert [part.phrase for part in hedged.parts] == [None, "likely", "probable", "likely", None]
    assert re.fullmatch(r"Two cities:\n1\. .*Norway\.\n2\. .*Italy\. However, it is .*old\. Any more\?", hedged.text)


@pytest.mark.parametrize(
    "text",
    [
        "It is probably a virus, but it could be bacterial.",
        "It is unlikely to be cancer, so no biopsy is needed.",
        "Maybe Oslo, maybe Bergen.",
        "It may or may not rain tomorrow.",
        "Rain is likely in the north and unlikely in the south.",
        "I don't think Sydney is the capital.",
        "Antibiotics are unlikely to help with a cold.",
        "He could have won, but he fell on the last lap.",
        "He was likely to win.",
    ],
)
def test_hedges_that_are_part_of_the_claim_are_quoted_word_for_word(text):
    hedged = hedge(text, 0.8).text
    assert hedged == hedge(hedged, 0.8).text == f"There is a very good chance that this is right: “{text}”"


def test_replacing_a_denial_says_what_the_confidence_is_in():
    assert hedge("It is unlikely that it rains.", 0.9).note.endswith("The confidence is in “It rains.”")


def test_code_tables_and_pleasantries_are_left_alone():
    rest = "\n\n```python\nx = 1. + 2\nprint(x)\n```\n| Paris | 2M |\nI hope this helps! Let me know if you need more."
    assert hedge(f"Lima{rest}", 0.8).text == f"There is a very good chance that the answer is Lima.{rest}"


def test_a_phrase_does_not_contradict_its_number():
    assert hedge("Vienna", 0.35, with_number=True).phrase in ("may happen", "might happen", "could happen")


def test_a_rated_phrase_with_not_never_takes_it_from_a_claim():
    own = Phrases([Phrase("Probably Not", ((0.3, 9),), 9), Phrase("likely", ((0.7, 9),), 9)])
    assert hedge("It is probably not Sydney.", 0.7, own).text == "It is likely that it is not Sydney."
    assert read_text(hedge("She has flu.", 0.3, own).text, own).probability == 0.3


def test_a_denial_that_is_the_answer_is_not_turned_round():
    hedged = hedge("It is unlikely to rain.", 0.95, keeps_denials=True)
    assert hedged.text == "It is almost certain that this is right: “It is unlikely to rain.”"
    assert read_text(hedged.text, ENGLISH).probability == pytest.approx(0.94, abs=0.001)


@pytest.mark.parametrize("text", ["I don't know.", "Is it Vienna?", "维也纳", " "])
def test_what_cannot_be_hedged_is_left_and_says_why(text):
    hedged = hedge(text, 0.7)
    assert (hedged.text, hedged.phrase, "left as it is" in hedged.note) == (text, None, True)


def test_the_number_is_added_and_read_back():
    hedged = hedge("Vienna", 0.71, with_number=True)
    assert hedged.text == "It is likely, about 70%, that the answer is Vienna."
    assert read_text(hedged.text, ENGLISH).probability == 0.7


@pytest.mark.parametrize(
    ("language", "phrase", "frame", "text", "hedged"),
    [
        ("en", "We Believe", "", "It is Vienna.", "We believe that it is Vienna."),
        ("en", "fairly sure", "", "Vienna", "I am fairly sure that the answer is Vienna."),
        ("en", "outside chance", "", "Vienna", "There is an outside chance that the answer is Vienna."),
        ("en", "perhaps", "", "Kant wrote it.", "Perhaps, Kant wrote it."),
        ("en", "on the cards", "", "Vienna", "Vienna (on the cards)."),
        ("de", "wahrscheinlich", "", "Es ist Wien.", "Es ist Wien (wahrscheinlich)."),
        ("de", "vermutlich", "Vermutlich gilt: {claim}.", "Es ist Wien.", "Vermutlich gilt: Es ist Wien."),
        ("zh", "很可能", "", "首都可能是北京。", "“首都是北京”这个说法很可能是对的。"),
        ("zh", "很可能", "", "北京", "答案很可能是北京。"),
        ("de", "wohl", "", "Er kam am 3. Mai an.", "Er kam am 3. Mai an (wohl)."),
    ],
)
def test_any_lexicons_phrase_is_written_in_and_read_back(language, phrase, frame, text, hedged):
    own = Phrases([Phrase(phrase, ((0.66, 9),), 9, frame=frame)], language)
    assert hedge(text, 0.6, own).text == hedged
    assert (read_text(hedged, own).probability, hedge(hedged, 0.6, own).text) == (0.66, hedged)


def test_an_unmeasured_lexicon_cannot_hedge():
    with pytest.raises(UserError, match="no rated phrases"):
        hedge("北京", 0.7, shipped.chinese()[0])


@pytest.mark.parametrize("phrase", usable(ENGLISH), ids=lambda phrase: phrase.text)
def test_every_form_of_a_phrase_reads_as_it_and_can_be_hedged_anew(phrase):
    for claim in ("The capital is Vienna.", "The twins were born in 1990."):
        forms = wordings(claim, phrase, ENGLISH, "", "")
        assert {read_text(form, ENGLISH).probability for form in forms} == {phrase.reading}
        forms += wordings(claim, phrase, ENGLISH, "35%", "")
        assert {hedge(form, 0.8).text for form in forms} == {hedge(claim, 0.8).text}


WORDS = st.sampled_from(["Vienna", "the", "The", "is", "not", "may", "maybe", "unlikely", "I", "think", "4", ",", "to"])


@given(st.lists(WORDS, min_size=1, max_size=8).map(" ".join), st.floats(0, 1), st.booleans())
def test_a_hedged_text_keeps_its_names_and_numbers_and_reads_back_as_its_phrase(text, confidence, keeps_denials):
    hedged = hedge(text, confidence, keeps_denials=keeps_denials)
    assert [hedged.text.count(fact) for fact in ("Vienna", "4")] == [text.count(fact) for fact in ("Vienna", "4")]
    if hedged.phrase:
        assert read_text(hedged.text, ENGLISH).probability == ENGLISH.rated[hedged.phrase].reading
        assert abs(ENGLISH.rated[hedged.phrase].reading - confidence) < 0.17
