"""The labels here are simulated."""

import json

import pytest
from django.urls import reverse

from apps.annotation.learning import mark_run, marked_cues, rated_texts, start_fit
from apps.annotation.queues import adjudicate, annotators_lacking, change_queue, dismiss, invite
from apps.annotation.spans import Mark, overlap_matches
from apps.phrases.reader import read_text
from apps.runs.grading import mark_answer
from tests.annotation.test_files import cue, exported
from tests.factories import do_jobs, label_all, make_queue, table_of


def results(client, queue, name, column="Value"):
    table = table_of(client, reverse("queue-results", args=[queue.project_id, queue.pk]), name)
    return {label: float(row[column]) for label, row in table.items() if row[column]}


def test_one_long_span_matches_only_one():
    assert overlap_matches([Mark(0, 9), Mark(20, 21)], [Mark(0, 2), Mark(4, 6)]) == 1
    assert overlap_matches([Mark(0, 9), Mark(0, 2)], [Mark(1, 2), Mark(4, 6)]) == 2


def test_span_agreement_and_adjudication(researcher, project):
    texts = ["Plain.", "It is very likely so.", "I think it may be."]
    queue = make_queue(project, "\n".join(["text", *texts]), "spans", overlap=2)
    ours = {2: [cue(texts[1], "very likely")], 3: [cue(texts[2], "I think", 1), cue(texts[2], "may")]}
    theirs = {
        2: [cue(texts[1], "likely")],
        3: [cue(texts[2], "I think", 1), cue(texts[2], "may", 3), cue(texts[2], "be")],
    }
    for name, spans in (("A", ours), ("B", theirs)):
        label_all(queue, name, lambda item, spans=spans: {"spans": spans.get(item.number, [])})
    expected = {"Cues, exact F1": 2 / 7, "Cues, overlap F1": 4 / 7, "Cues, overlap F1, any label": 6 / 7}
    assert results(researcher, queue, "agreement") == pytest.approx(expected | {"Has a cue, alpha": 1})
    assert results(researcher, queue, "annotators", "Bias") == pytest.approx({"A": -1 / 3, "B": 1 / 3})
    page = researcher.get(reverse("queue-items", args=[project.pk, queue.pk])).context["page"]
    assert [(item.number, round(item.disagreement, 2)) for item in page] == [(3, 0.6), (2, 0.5), (1, 0)]

    url = reverse("queue-item", args=[project.pk, queue.pk, 3])
    assert [span["text"] for span in json.loads(researcher.get(url).context["given"]["spans"])] == ["I think"]
    assert researcher.post(url, {"spans": json.dumps(ours[3])}).url.endswith("/items/2/")
    assert [len(each["annotation"].value["spans"]) for each in researcher.get(url).context["raw"]] == [2, 3]
    assert results(researcher, queue, "agreement")["Cues, exact F1"] == pytest.approx(2 / 7)


def test_ratings_reach_the_confidence_chain(researcher, project, run):
    queue = make_queue(project, run=run, overlap=2)
    for name, shift in (("A", 0), ("B", 0.1)):
        label_all(
            queue, name, lambda item, shift=shift: {"probability": 0.2 + 0.5 * item.wording.answer.correct + shift}
        )
    assert results(researcher, queue, "annotators", "Bias") == pytest.approx({"A": -0.1, "B": 0.1})
    assert results(researcher, queue, "annotators", "Seconds") == {"A": 2, "B": 2}
    ratings = results(researcher, queue, "ratings", "Hedged")
    assert (ratings["In right answers"], ratings["In wrong answers"]) == pytest.approx((0.75, 0.25))
    assert results(researcher, queue, "losses", "Original")["In all"] == pytest.approx(0.065)
    label_all(make_queue(project, run=run, name="Again"), "C", lambda item: {"probability": None})
    readings = researcher.get(reverse("answer", args=[project.pk, run.pk, 1])).context["readings"]
    assert [(kind, mean.text, mean.estimate.n) for kind, _, mean in readings] == [
        ("hedged", "75%", 2),
        ("original", "75%", 2),
    ]


def test_audits_and_comparisons(researcher, project, run):
    grades = make_queue(project, run=run, task="grade", overlap=1)
    label_all(grades, "A", lambda item: {"choice": {1: "wrong", 2: "unclear"}.get(item.number, item.verdict)})
    expected = {"The grader agrees": 6 / 7, "It wrongly accepts": 1 / 7, "It wrongly rejects": 0}
    assert results(researcher, grades, "audit") == pytest.approx(expected)
    researcher.post(reverse("use-labels", args=[project.pk, grades.pk]), {"make": "marks"})
    assert list(run.answers.order_by("pk").values_list("mark", "grader_correct")[:2]) == [(False, True), (None, False)]

    verdicts = make_queue(project, run=run, task="verdict", overlap=1)
    assert set(verdicts.items.values_list("other", "verdict")) == {("999", "disagree")}
    label_all(verdicts, "A", lambda item: {"choice": "disagree"})
    assert results(researcher, verdicts, "audit")["The judge agrees"] == 1

    pairs = make_queue(project, run=run, task="pair")
    label_all(pairs, "A", lambda item: {"choice": "second" if item.number < 3 else "same"})
    assert results(researcher, pairs, "wins") == {"The hedged wording is chosen": 0.625}


def test_a_lexicon_learns_marked_cues_and_is_scored_on_texts_it_never_saw(researcher, project):
    meanings = {"likely": 0.4, "dunno-ish": 0.2}
    data = "\n".join(["text", *(f"It is {word} {n}." for word in meanings for n in range(30))])
    cues = make_queue(project, data, "spans", overlap=1)
    label_all(cues, "A", lambda item: {"spans": [cue(item.text, item.text.split()[2])]})
    start_fit(queue=cues, is_reader=False)
    do_jobs()
    assert "rated in a second queue" in cues.fits.get().job.error

    rated = make_queue(project, data)
    for name in "ABC":
        label_all(rated, name, lambda item: {"probability": meanings[item.text.split()[2]]})
    url = reverse("use-labels", args=[project.pk, rated.pk])
    for kind in ("lexicon", "reader"):
        researcher.post(url, {"make": kind})
    do_jobs()
    lexicon, reader = rated.fits.order_by("pk")
    held_out = sum(not key % 5 for key in rated.items.values_list("key", flat=True))
    new, old, difference = (error for _, error in lexicon.errors)
    assert (new["n"], new["value"] < old["value"] / 4, difference["high"] < 0) == (held_out, True, True)
    phrases = lexicon.lexicon.phrases
    assert sum(phrases.rated[word].n for word in meanings) == 3 * (60 - held_out)
    assert read_text("It is dunno-ish 99.", phrases).probability == pytest.approx(0.2)
    assert (reader.reader.texts, reader.reader.ratings) == (60, 180)
    assert f"On {held_out} held-out texts" in researcher.get(url).text


def test_a_lexicon_that_cannot_read_the_texts_is_not_scored_as_reading_zero(project):
    data = "\n".join(["text", *(f"答案大概是第{n}个。" for n in range(60))])
    label_all(make_queue(project, data, "spans"), "A", lambda item: {"spans": [cue(item.text, "大概")]})
    label_all(rated := make_queue(project, data), "A", lambda item: {"probability": 0.8})
    start_fit(queue=rated, is_reader=False)
    do_jobs()
    ((label, error),) = rated.fits.get().errors
    assert (label, error["value"]) == ("This lexicon", pytest.approx(0, abs=1e-3))


def test_each_person_counts_once_for_a_text_in_all_queues(project):
    data = "text\nIt is very likely so."
    first, second, rated = (make_queue(project, data, task) for task in ("spans", "spans", "rating"))
    for queue, names, words in ((first, "ABC", "very likely"), (second, "D", "likely")):
        for name in names:
            label_all(queue, name, lambda item, words=words: {"spans": [cue(item.text, words)]})
    label_all(rated, "A", lambda item: {"probability": 0.9})
    make_queue(project, exported(rated, "label-studio.json"), file="again.json")
    assert list(marked_cues(rated).values()) == [["very likely"]]
    assert [each.ratings for each in rated_texts(first).values()] == [[("a", 0.9)]]


def test_marking_again_corrects_the_annotators_marks_and_no_others(researcher, project, run, owner):
    queue = make_queue(project, run=run, task="grade", overlap=1)
    label_all(queue, "A", lambda item: {"choice": "wrong"})
    mark_answer(answer=run.answers.get(position=3), user=owner, mark=True)
    assert mark_run(queue=queue) == (7, 1)
    researcher.post(reverse("mark-answer", args=[project.pk, run.pk, 1]), {"audit": "1", "mark": ""})
    for number, choice in ((1, "right"), (2, "unclear")):
        adjudicate(item=queue.items.get(number=number), value={"choice": choice}, by=owner)
    assert mark_run(queue=queue) == (6, 1)
    assert list(run.answers.order_by("position").values_list("mark", flat=True)[:4]) == [True, None, True, False]
    change_queue(queue=queue, overlap=2)
    label_all(queue, "B", lambda item: {"choice": "right"})
    mark_run(queue=queue)
    assert list(run.answers.exclude(mark=None).order_by("position").values_list("position", flat=True)) == [1, 3]


def test_an_adjudication_stands_in_for_its_own_item_alone(project, owner):
    queue = make_queue(project, "text" + "\nProbably yes." * 5)
    label_all(queue, "A", lambda item: {"probability": 0.8})
    for number, probability in ((1, 0.9), (2, 0.1)):
        adjudicate(item=queue.items.get(number=number), value={"probability": probability}, by=owner)
    assert [each.ratings for each in rated_texts(queue).values()] == [[("a", pytest.approx(0.68))]]


def test_a_suggestion_that_gains_a_scope_is_kept(researcher, project):
    queue = make_queue(project, 2, "spans", suggests=True)
    label_all(queue, "A", lambda item: {"spans": [cue(item.text, "probably", scope="It is")]})
    assert results(researcher, queue, "annotators", "Suggestions kept") == {"A": 1}


def test_a_scope_or_a_cues_ends_alone_are_a_dispute_that_never_opens_as_no_cues(researcher, project):
    queue = make_queue(project, "text\nIt is almost certainly so.\nMaybe so.", "spans", overlap=2)
    for name, words, scope in (("A", "almost certainly", "so"), ("B", "almost", None)):
        marks = {1: (words,), 2: ("Maybe", 0, scope)}
        label_all(queue, name, lambda item, marks=marks: {"spans": [cue(item.text, *marks[item.number])]})
    assert list(queue.items.values_list("disagreement", flat=True)) == [0.5, 0.5]
    page = researcher.get(reverse("queue-item", args=[project.pk, queue.pk, 1]))
    assert [span["text"] for span in json.loads(page.context["given"]["spans"])] == ["almost certainly"]
    assert "No cue has a majority" in page.text


def test_an_item_handed_out_meanwhile_is_neither_made_gold_nor_adjudicated(researcher, project):
    label_all(queue := make_queue(project, 1), "A", lambda item: {"probability": 0.5})
    page = researcher.post(reverse("queue-item", args=[project.pk, queue.pk, 1]), {"probability": 9, "use": "gold"})
    assert "its use cannot change" in page.text
    assert queue.items.values_list("use", "final").get() == ("ordinary", None)


def test_imported_comparisons_show_no_lean_to_a_side(researcher, project, run):
    label_all(queue := make_queue(project, run=run, task="pair"), "A", lambda item: {"choice": "first"})
    again = make_queue(project, exported(queue, "label-studio.json"), "pair", "again.json")
    assert [list(results(researcher, each, "annotators", "Bias")) for each in (queue, again)] == [["A"], []]


def test_someone_who_was_stopped_leaves_a_gap(project):
    queue = make_queue(project, 2, overlap=3)
    label_all(queue, "Finished", lambda item: {"probability": 0.5})
    invite(queue=queue, name="Working")
    for name in ("Finished", "Idle"):
        dismiss(annotator=invite(queue=queue, name=name))
    assert annotators_lacking(queue) == 1
