from random import Random

import pytest
from django.core.management import CommandError
from django.urls import reverse

from apps.endpoints import loaded
from apps.phrases.models import FittedReader
from tests.factories import command, make_lexicon, make_run, make_study, take_part


def test_reading_keeps_the_order_of_rows_and_names_its_reader(db, tmp_path):
    (file := tmp_path / "t.csv").write_text("id;Sentence\n1;It is likely, I think.\n2;I don't know.\n3;\n4;Lima\n")
    rows = command("read", "--file", file)
    assert [row["probability"] for row in rows] == pytest.approx([0.7 * 1.7259 / 2, None, None, 0.9757], abs=1e-4)
    assert (rows[0]["cues"], rows[0]["reader"]) == (
        ["likely", "I think"],
        "built-in v1 with English (CAPphrase), version 1",
    )


def test_hedging_a_file_with_a_fitted_lexicon(db, tmp_path):
    (ratings := tmp_path / "r.csv").write_text("We doubt,We believe\n20,80\n30,70\n")
    (file := tmp_path / "t.csv").write_text("text,confidence\nLima,80\nQuito,25%\nOslo,\n")
    command("fit_lexicon", ratings, "--name", "Ours")
    assert [(row["hedged"], row["phrase"]) for row in command("hedge", "--file", file, "--lexicon", "ours")] == [
        ("We believe that the answer is Lima.", "We believe"),
        ("We doubt that the answer is Quito.", "We doubt"),
        ("Oslo", None),
    ]


@pytest.mark.parametrize("typed", ["0.8", "0,8", "80", "80%"])
def test_a_confidence_as_people_type_it(db, typed):
    assert command("hedge", "Lima", "--confidence", typed)[0]["phrase"] == "very good chance"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hedge", "Lima", "--confidence", "7"], "not clearly a probability"),
        (["hedge", "Lima"], "Give either --confidence"),
        (["hedge", "Lima", "--confidence", ".7", "--audience", "a child"], "Only a model"),
        (["hedge", "北京", "--confidence", ".7", "--lexicon", "Chinese (unmeasured)"], "no rated phrases"),
        (["read", "Lima", "--lexicon", "Theirs"], "No lexicon is named"),
        (["read", "Lima", "--reader", "Theirs"], "No reader is named"),
    ],
)
def test_refusals(project, arguments, cause):
    make_lexicon(project, "likely,unlikely\n70,20", "Theirs")
    with pytest.raises((SystemExit, CommandError), match=cause):
        command(*arguments)


def test_an_llm_reads_and_a_reply_that_is_no_number_is_missing(serve, tmp_path):
    server = serve(script=lambda chat, random: "35" if "Lima" in chat[-1]["content"] else "Hard to say")
    (file := tmp_path / "t.csv").write_text("text\nProbably Lima\nOslo\nI don't know.\n")
    rows = command("read", "--file", file, "--base-url", server.url, "--model", "m")
    assert [(row["probability"], row["reader"]) for row in rows] == [
        (0.35, "LLM: m"),
        (None, "LLM: m"),
        (None, "LLM: m"),
    ]
    assert len(server.work) == 2


def test_a_fitted_reader_learns_what_its_raters_mean_and_is_read_back_from_the_database(
    transactional_db, tmp_path, monkeypatch
):
    """These simulated raters take "perhaps" as surer than "certainly", which no encoder knows beforehand."""
    monkeypatch.setattr("apps.llm.encoder.FEWEST_STEPS", 30)
    random, meanings = Random(0), {"Perhaps": 85, "Certainly": 20}
    rows = [f"{word} it is {n}.,{mean + random.randint(-5, 5)}" for n in range(30) for word, mean in meanings.items()]
    (file := tmp_path / "t.csv").write_text("\n".join(["text,probability", *rows]))
    fitted = command("fit_reader", file, "--name", "Odd")
    errors = {name: error["value"] for name, error in fitted["mean_squared_errors"].items()}
    assert fitted["held_out_error"] == errors["fitted"] < 0.01 < errors["constant"] < errors["built-in"]
    loaded._loaded.pop("reader", None)
    (file := tmp_path / "u.csv").write_text("text\nPerhaps it is 77.\nCertainly it is 77.\nI don't know.\n")
    read = command("read", "--file", file, "--reader", "odd")
    assert [row["probability"] for row in read] == pytest.approx([0.85, 0.2, None], abs=0.1)
    assert read[0]["reader"] == "fitted: Odd, version 1"


def test_the_button_takes_the_ratings_of_those_who_finished(researcher, project):
    study, url = make_study(project, run=make_run(project, 40)), reverse("fit-reader-on-studies", args=[project.pk])
    assert "needs 20" in researcher.post(url, follow=True).text
    for _ in range(2):
        take_part(study)
    take_part(study, steps=3)
    researcher.post(url)
    assert FittedReader.objects.get().ratings == 40
