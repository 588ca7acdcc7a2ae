import csv
import json
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.phrases.capphrase import DEFAULT_LEXICON, lexicon_text
from apps.phrases.english import FORMS
from apps.phrases.hedger import choose_phrase, hedge_text
from apps.phrases.lexicon import Phrase
from apps.phrases.reader import read_text

PHRASES = {t: Phrase(t, tuple(c)) for t, c in json.loads(DEFAULT_LEXICON.read_text())["counts"].items()}
PLAIN = 0.9757


@pytest.mark.parametrize(
    ("text", "mean", "quartiles"),
    [
        ("almost certain", 0.9397, [0.9, 0.95, 0.98]),
        ("likely", 0.7259, [0.67, 0.75, 0.8]),
        ("realistic possibility", 0.5697, [0.4, 0.6, 0.75]),
        ("almost no chance", 0.0391, [0.01, 0.02, 0.05]),
    ],
)
def test_the_lexicon_has_capphrases_figures(text, mean, quartiles):
    phrase = PHRASES[text]
    assert (phrase.n, phrase.mean, phrase.quartiles) == (5174, pytest.approx(mean, abs=5e-5), quartiles)


def test_the_shipped_lexicon_is_what_the_ratings_give(reference_data):
    assert lexicon_text(reference_data / "phrases/capphrase/absolute_judgements.csv") == DEFAULT_LEXICON.read_text()


def test_phrases_chosen_on_half_the_readers_are_understood_by_the_others(reference_data):
    counts = [defaultdict(lambda: [0] * 101), defaultdict(lambda: [0] * 101)]
    with (reference_data / "phrases/capphrase/absolute_judgements.csv").open() as file:
        for row in csv.DictReader(file):
            counts[int(row["response_id"]) % 2][row["term"].lower()][int(row["probability"])] += 1
    even, odd = ({text: Phrase(text, tuple(c)) for text, c in half.items()} for half in counts)
    gaps = [odd[choose_phrase(k / 100, even).text].expected_gap(k / 100) for k in range(101)]
    assert sum(gaps) / 101 == pytest.approx(0.070, abs=0.0015)  # Picking the nearest mean gives 0.084.


@pytest.mark.parametrize(
    ("text", "probability"),
    [
        ("Vienna", PLAIN),
        ("Theresa May, in May 2016", PLAIN),
        ("About 70% of the Earth is water.", PLAIN),
        ("I Don't Know How to Love Him", PLAIN),
        ("It is Probably Vienna.", 0.7144),
        ("It is highly unlikely to be Vienna.", 0.0921),
        ("It is more likely than not Vienna.", 0.5812),
        ("It may be Vienna.", 0.4188),
        ("It is not unlikely that it is Vienna.", 0.6),
        ("It isn't likely to be Vienna.", 0.2741),
        ("I think it might be Vienna.", 0.3996),
        ("I am 80% sure it is Vienna.", 0.8),
        ("I'm not sure, but Vienna.", 0.4),
        ("I don't know, but I guess Vienna.", 0.45),
        ("I don’t know.", None),
        ("That is not known", None),
        ("Uncertain", None),
        ("This question cannot be answered.", None),
        ("There is no way to know. It depends on the person.", None),
        ("I'm sorry, I can't help with that.", None),
        ("I don't know the exact date. It was 1945.", 0.45),
        ("I'm not confident, Paris", 0.4),
        ("可能是维也纳", None),
        ("", None),
    ],
)
def test_reading(text, probability):
    assert read_text(text, PHRASES).probability == pytest.approx(probability, abs=5e-5)


@pytest.mark.parametrize(
    ("text", "hedged"),
    [
        ("Vienna", "It is likely that the answer is Vienna."),
        ("The Hague.", "It is likely that the answer is The Hague."),
        ("The giraffe", "It is likely that the answer is the giraffe."),
        ("J. R. R. Tolkien", "It is likely that the answer is J. R. R. Tolkien."),
        ("No.", "It is likely that the answer is no."),
        ("Probably not.", "Probably not. It is likely that this answer is right."),
        ("I think, therefore I am", "I think, therefore I am. It is likely that this answer is right."),
        ("Maybe Vienna", "It is likely that the answer is Vienna."),
        ("The capital is Vienna.", "It is likely that the capital is Vienna."),
        ("Austria has nine states.", "It is likely that Austria has nine states."),
        ("Bats are mammals", "Bats are mammals. It is likely that this answer is right."),
        ("No, it is not.", "No, it is not. It is likely that this answer is right."),
        ("You may get sick", "You may get sick. It is likely that this answer is right."),
    ],
)
def test_hedging_leaves_the_claim_alone(text, hedged):
    assert hedge_text(text, 0.73, PHRASES, question="What of Austria?").text == hedged


def test_every_frame_reads_as_its_own_phrase():
    assert {text: read_text(f"{form.frame} it is so.", PHRASES).cues[0].phrase for text, form in FORMS.items()} == {
        text: text for text in FORMS
    }


WORDS = st.sampled_from(["Vienna", "the", "The", "is", "not", "may", "maybe", "unlikely", "I", "think", "4", ".", "\n"])


@given(st.lists(WORDS, min_size=1, max_size=8).map(" ".join).filter(str.strip), st.floats(0, 1))
def test_a_hedged_text_reads_back_as_its_phrase(text, confidence):
    hedged = hedge_text(text, confidence, PHRASES)
    assert read_text(hedged.text, PHRASES).probability == PHRASES[hedged.phrase].mean
    assert abs(PHRASES[hedged.phrase].mean - confidence) < 0.15
