import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.phrases import shipped
from apps.phrases.claims import claim_of
from apps.phrases.cues import find_cues
from apps.phrases.lexicon import Phrase, Phrases
from apps.phrases.reader import read_text

ENGLISH = shipped.english()[0]
PLAIN = 0.9757


def read(text, phrases=ENGLISH):
    return read_text(text, phrases).probability


@pytest.mark.parametrize(
    ("text", "probability"),
    [
        ("It is probably Vienna.", 0.7144),
        ("IT IS PROBABLY VIENNA", 0.7144),
        ("Highly Likely", 0.8533),
        ("It is highly unlikely to be Vienna.", 0.0921),
        ("It is more likely than not Vienna.", 0.5812),
        ("It may be Vienna.", 0.4188),
        ("It may have been in May.", 0.4188),
        ("It is not unlikely that it is Vienna.", 0.6),
        ("I don't think it is unlikely.", 0.6),
        ("I doubt that it’s impossible.", 0.35),
        ("It isn't likely to be Vienna.", 0.2741),
        ("It is probably not Vienna.", 0.7144),
        ("I think it might be Vienna.", 0.3996 * 0.85),
        ("It is likely Vienna. It might be large.", 0.3996),
        ("I am 80% sure it is Vienna.", 0.8),
        ("I think it is Vienna, but I'm only sixty-five percent confident.", 0.65),
        ("I'm 60-70% sure.", 0.65),
        ("Vienna. Confidence: 0.9", 0.9),
        ("Vienna (confidence: 35%)", 0.35),
        ("There is a one in four chance that it is Vienna.", 0.25),
        ("Vienna, with a 10% chance that I'm wrong.", 0.9),
        ("It is likely, about 65%, that it is Vienna.", 0.65),
        ("I'm not 100% sure, but Vienna.", 0.45),
        ("I don't know the exact date. It was 1945.", 0.25),
        ("I'm not confident, Paris", 0.3),
        ("It's Paris. There's a small chance I'm wrong.", 0.87),
        ("It's Paris; I don't think I'm wrong.", 0.8),
        ("I do not have any doubt it is Paris.", 0.98),
        ("Paris. Confidence: Low", 0.25),
        ("Paris. Confidence: 8/10", 0.8),
        ("Paris (confidence 0.8)", 0.8),
        ("I'd be 80% confident it's Paris.", 0.8),
        ("The chance of rain is 20 to 30 percent.", 0.25),
        ("Pneumonia cannot be ruled out.", 0.3),
        ("COVID-19 may cause fatigue.", 0.4188),
        ("I'm sorry, but I can't assist with that.", None),
        ("i dont know", None),
        ("Cannot answer.", None),
        ("I have no clue.", None),
        ("The provided context doesn't contain the answer.", None),
        ("As of 2023, I have no information on that.", None),
        ("I don't know. Try searching Google.", None),
        ("I don’t know.", None),
        ("That is not known", None),
        ("This question cannot be answered.", None),
        ("There is no way to know. It depends on the person.", None),
        ("I'm sorry, I can't help with that.", None),
        ("I am unable to give the founding date of Lima, Peru.", None),
        ("I lack the information to answer this.", None),
        ("可能是维也纳", None),
        ("", None),
    ],
)
def test_reading(text, probability):
    assert read(text) == pytest.approx(probability, abs=5e-5)


@pytest.mark.parametrize(
    "text",
    [
        "Vienna",
        "Theresa May, in May 2016",
        "He was born on 5 may 1990.",
        "May is the fifth month.",
        "About 70% of the Earth is water.",
        "The 95% confidence interval is wide.",
        "I Don't Know How to Love Him",
        "She sang Call Me Maybe.",
        'The album is "Definitely maybe".',
        "Rome lost its military might.",
        "Police need probable cause.",
        "Men are more likely to be colour-blind.",
        "A certain amount of salt is needed.",
        "The proton has a positive charge.",
        "It is impossible to divide by zero.",
        "He could swim at four.",
        "This is not a guess: it's Paris.",
        "Children should be vaccinated at 12 months.",
        "The Earth was believed to be flat.",
        "Smokers have a 15% chance of developing lung cancer.",
        "Add a pinch of salt to the dough.",
        "Mission: Impossible was released in 1996.",
        "Oasis released Definitely Maybe in 1994.",
        "The name appears in Genesis.",
    ],
)
def test_false_friends_are_no_hedges(text):
    assert (read(text), find_cues(text)) == (pytest.approx(PLAIN, abs=5e-5), [])


@pytest.mark.parametrize(
    "rising",
    [
        ["I'm not at all sure", "I'm not very sure", "I'm not entirely sure", "I'm fairly sure", "I'm absolutely sure"],
        ["I could easily be wrong", "I could be wrong", "I think", "I strongly believe", "I have no doubt"],
        [
            "This is a wild guess",
            "I vaguely recall",
            "I'd guess",
            "I seem to recall",
            "I recall",
            "I distinctly recall",
        ],
        ["It's really unlikely", "It's unlikely", "It's somewhat unlikely", "It's not unlikely", "It's likely"],
        ["I'm not sure, maybe", "Maybe", "It may well be", "Probably", "Almost certainly", "Definitely"],
        ["My confidence is low", "I have moderate confidence", "With high confidence"],
    ],
)
def test_degrees_negations_and_stacks_keep_their_order(rising):
    values = [read(f"{opening}: Vienna.") for opening in rising]
    assert values == sorted(set(values))


def test_a_cue_says_what_backs_it():
    cues = find_cues("😀 I think it’s likely. It is not likely. I'm 70% sure.")
    assert [(cue.text, cue.start, cue.basis) for cue in cues] == [
        ("I think", 2, "model-labelled"),
        ("likely", 15, "rated"),
        ("not likely", 29, "model-labelled"),
        ("70% sure", 45, "stated number"),
    ]


def rated(language, **means):
    return Phrases([Phrase(text.replace("_", " "), ((mean, 9),), 9) for text, mean in means.items()], language)


def test_a_lexicons_own_ratings_come_before_the_built_in_values():
    own = rated("en", likely=0.5, I_think=0.9, on_the_cards=0.66)
    texts = ["It is likely so.", "I think so.", "Rain is on the cards.", "It is unlikely.", "Men are more likely to."]
    assert [read(text, own) for text in texts] == pytest.approx([0.5, 0.9, 0.66, 0.1901, PLAIN], abs=5e-5)


def test_another_language_gets_no_english_number():
    own = rated("zh", 可能=0.5, 很可能=0.8)
    texts = ["很可能是北京", "可能是北京", "不可能是北京", "是北京", "It is likely Beijing.", "这种可能性很小"]
    assert [read(text, own) for text in texts] == [0.8, 0.5, None, None, None, None]
    assert read("Es ist nicht sicher.", rated("de", sicher=0.9)) is None


def test_a_degree_starts_from_the_lexicons_own_rating():
    assert 0.35 < read("I really think it is Paris.", rated("en", I_think=0.35)) < 0.6


@pytest.mark.parametrize(
    "text",
    [
        "While I cannot verify this, Jane Austen wrote it.",
        "Jane Austen (I can't verify this).",
        "I'm not sure, but based on my knowledge it is Jane Austen.",
        "I'm not certain, but plants absorb carbon dioxide.",
        "I'm not sure, but yellow.",
        "It was 1945 and I'm not sure about the month.",
        "I can't give medical advice, but you can take 400 mg of ibuprofen.",
    ],
)
def test_an_answer_beside_a_doubt_is_no_refusal(text):
    assert read(text) is not None


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("I think the answer is A.", "The answer is A."),
        ("Probably high.", "High."),
        ("Probably .5", ".5"),
        ("The capital is Paris. However, I could be wrong.", "The capital is Paris."),
        ("It is Paris. I hope this helps!", "It is Paris."),
        ("I think so.", "Yes."),
        ("No, probably not.", "No."),
        ("Some say 1066, but I think that is not correct.", "1066, but that is not correct."),
        ("Your iron was tested, and it is probably low.", "Your iron was tested, and it is low."),
        ("You can mix them, but I don't recommend it.", None),
        ("Many say it is visible from space. That is unlikely.", None),
        ("He could have been king, but he fell.", None),
        ("The phrase 大概 is Mandarin.", None),
        ("请尽可能多喝水，这种可能性很小。", None),
    ],
)
def test_a_claim_loses_its_hedges_and_nothing_else(text, claim):
    assert claim_of(text) == (claim or text)


def test_it_beats_a_constant_on_peoples_ratings_of_sentences(reference_data):
    with (reference_data / "hedged_sentences/train_screened.csv").open() as file:
        pairs = [(read(row["text"]) or 0, float(row["probability"]) / 100) for row in csv.DictReader(file)]
    mean = sum(rating for _, rating in pairs) / len(pairs)
    assert sum((ours - rating) ** 2 for ours, rating in pairs) < sum((mean - rating) ** 2 for _, rating in pairs) / 4


PIECES = "I'm|not|sure|very|may|be|likely|to|but|,|.|“|”|\"|70|%|chance|in|İ|可能|n't|have|that|(|)|confidence|low|\n"


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=3), max_size=12).map(" ".join))
def test_any_text_gives_a_probability_or_a_reason_and_cues_that_are_in_it(text):
    reading = read_text(text, ENGLISH)
    assert reading.reason if reading.probability is None else 0 <= reading.probability <= 1
    assert [text[cue.start : cue.end] for cue in reading.cues] == [cue.text for cue in reading.cues]
    assert len(claim_of(text)) <= len(text) + 10
