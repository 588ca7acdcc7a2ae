import csv
import io
import json
from xml.etree import ElementTree

import pytest
from django.urls import reverse

from apps.annotation.exports import files_of, label_rows
from apps.annotation.models import Annotation
from apps.annotation.queues import adjudicate
from apps.annotation.spans import checked_cues, stretch
from apps.errors import UserError
from apps.projects.uploads import store_upload
from tests.factories import label_all, make_queue

TEXT = "😀 I think 𠮷田 is not likely to win."


def exported(queue, name):
    return "".join(files_of(queue)[name][1](queue))


def cue(text, words, label=0, scope=None):
    def find(part):
        return stretch(text, text.index(part), text.index(part) + len(part))

    return find(words) | {"label": label, "scope": scope and find(scope), "suggested": False}


def studio(text, *results, **annotation):
    return json.dumps([{"id": 7, "data": {"text": text}, "annotations": [{"result": results, **annotation}]}])


def region(start, end, text=None):
    return {
        "type": "labels",
        "value": {"start": start, "end": end, "labels": ["Hedge"], **({"text": text} if text else {})},
    }


@pytest.mark.parametrize(
    ("raw", "start", "end", "quoted", "expected"),
    [
        ("💩This is an annotation.", 12, 22, "annotation", (12, 22)),
        ("💩This is an annotation.", 13, 23, "annotation", (12, 22)),
        ("One.\r\nTwo.\r\nmaybe so", 12, 17, "maybe", (10, 15)),
        ("One.\r\nTwo.\r\nmaybe so", 10, 15, "maybe", (10, 15)),
        ("𠮷\r\n𠮷 maybe", 6, 11, "maybe", (4, 9)),
        ("  cafe\u0301\u00a0maybe ", 8, 14, "maybe ", (5, 10)),
        ("may\nbe", 0, 6, "may\\nbe", (0, 6)),
        ("It is maybe so", 6, 11, None, (6, 11)),
    ],
)
def test_label_studios_offsets_become_code_points_of_the_frozen_text(project, raw, start, end, quoted, expected):
    queue = make_queue(project, studio(raw, region(start, end, quoted)), "spans", "export.json")
    ((span,),) = [row["spans"] for row in label_rows(queue)]
    assert (span["start"], span["end"], span["label"]) == (*expected, "Hedge")
    assert queue.items.get().text[slice(*expected)] == span["text"] == (quoted or "maybe").strip().replace("\\n", "\n")


@pytest.mark.parametrize(
    ("task", "file", "data", "cause"),
    [
        ("spans", "a.json", studio("😀 it may be", region(6, 9)), "row 1: the span from 6 to 9 quotes no text"),
        ("spans", "a.json", studio("it may be", region(0, 3, "may")), "does not have “may” from 0 to 3"),
        ("spans", "a.json", studio("it", {"type": "rectanglelabels"}), "“rectanglelabels” does not suit"),
        ("spans", "a.json", studio("it", {"type": "labels", "value": 3}), "not a task of Label Studio's"),
        ("rating", "a.json", studio("it", {"type": "number", "value": {"number": 4}}), "looks like a rating"),
        ("spans", "a.json", '[{"text": "a", "annotator": 1, "annotation_id": 2}]', "short export"),
        ("rating", "a.csv", "text,id\n" + "a,1\n" * 2500 + ",2\n", "row 2502: “text” is empty"),
        ("rating", "a.csv", "text,gold\na,5\n", "must be a percentage"),
        ("rating", "a.csv", "text,use\na,gold\n", "needs its right answer"),
        ("pair", "a.csv", "text\na\n", "no column is named “other”"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_names_its_cause_and_leaves_nothing(project, task, file, data, cause):
    queue = make_queue(project, data, task, file)
    assert cause in queue.job.error
    assert (queue.is_ready, queue.items.count()) == (False, 0)


@pytest.mark.parametrize(
    "sent",
    [
        {"start": 3, "end": 10, "text": "I think", "label": 0},
        {"start": 2, "end": 9, "text": "I think", "label": 6},
        {"start": -4, "end": 99, "text": "win.", "label": 0},
        {"start": 2, "end": 9, "text": "I think", "label": 0, "scope": {"start": 0, "end": 2, "text": "😀"}},
    ],
)
def test_a_span_must_quote_its_own_offsets(sent):
    with pytest.raises(UserError):
        checked_cues(TEXT, [sent], 6)


@pytest.fixture
def marked(project, owner):
    queue = make_queue(project, f"id,text\n=1+1,{TEXT}\nb,Plain.\nc,Untouched.", "spans")
    spans = [cue(TEXT, "I think", 1, "𠮷田 is not likely to win"), cue(TEXT, "not likely"), cue(TEXT, "likely", 4)]
    label_all(queue, "Simulated", lambda item: {"spans": spans if item.number == 1 else []}, most=2)
    adjudicate(item=queue.items.get(number=1), value={"spans": spans[:1]}, by=owner)
    return queue


def test_csv_and_json_lines_have_every_span(marked):
    rows = list(csv.DictReader(io.StringIO(exported(marked, "labels.csv"))))
    assert [(row["id"], row["state"], row["cue"], row["label"], row["start"]) for row in rows] == [
        ("'=1+1", "done", "I think", "first-person doubt", "2"),
        ("'=1+1", "done", "not likely", "probability word", "16"),
        ("'=1+1", "done", "likely", "booster", "20"),
        ("'=1+1", "adjudicated", "I think", "first-person doubt", "2"),
        ("b", "done", "", "", ""),
    ]
    first = json.loads(exported(marked, "labels.jsonl").splitlines()[0])
    assert first["text"][first["spans"][0]["scope"]["start"] :].startswith("𠮷田")


def test_conll_keeps_overlapping_spans(marked):
    lines = exported(marked, "labels.conll").split("\n\n")[0].splitlines()
    assert [line.split("\t") for line in lines[3:10]] == [
        ["I", "2", "_", "O", "B-first-person_doubt"],
        ["think", "4", "_", "O", "I-first-person_doubt"],
        ["𠮷", "10", "_", "B-scope", "O"],
        ["田", "11", "_", "I-scope", "O"],
        ["is", "13", "_", "I-scope", "O"],
        ["not", "16", "_", "I-scope", "B-probability_word"],
        ["likely", "20", "B-booster", "I-scope", "I-probability_word"],
    ]


def test_label_studios_json_comes_back_the_same(marked, project):
    rated = make_queue(project, "text,gold\nMaybe.,\nNo idea.,\nSurely.,0.95")
    label_all(rated, "Simulated", lambda item: {"probability": 0.07 if item.number == 1 else None})
    audit = make_queue(project, "response,accepted,correct\nLima,Lima|Rímac,yes", "grade")
    label_all(audit, "Simulated", lambda item: {"choice": "wrong"})

    def essence(queue):
        names = ("item", "id", "text", "other", "verdict", "use", "annotator", "spans", "probability", "choice")
        return [list(map(row.get, names)) for row in label_rows(queue)], queue.size, queue.labelled

    for queue in (marked, rated, audit):
        again = make_queue(project, exported(queue, "label-studio.json"), queue.task, "again.json")
        assert essence(again) == essence(queue)
        controls = {each.get("name") for each in ElementTree.fromstring(exported(queue, "label-studio.xml"))}
        results = [
            r for t in json.loads(exported(queue, "label-studio.json")) for a in t["annotations"] for r in a["result"]
        ]
        assert {result.get("from_name", "text") for result in results} <= controls


def test_a_text_can_be_cut_into_sentences(project):
    queue = make_queue(project, 'text\n"It may rain.\r\nDr. Li is sure."', source={"by_sentence": True})
    assert list(queue.items.order_by("number").values_list("sentence", "text", "other")) == [
        (1, "It may rain.", ""),
        (2, "Dr. Li is sure.", "It may rain."),
    ]


def test_a_renamed_label_follows_and_a_retired_one_stays(researcher, marked, project):
    sent = {"version": 1, "question": "Mark.", "text": "# New <b>", "label0": "chance", "label1": "", "label6": "modal"}
    researcher.post(url := reverse("queue-guidelines", args=[project.pk, marked.pk]), sent)
    assert "changed since this page was opened" in researcher.post(url, sent | {"label6": "apology"}).text
    assert [span["label"] for span in next(label_rows(marked))["spans"]] == ["first-person doubt", "chance", "booster"]
    page = researcher.get(reverse("annotate", args=[project.pk, marked.pk]))
    assert [name for _, name, _ in page.context["labels"]] == ["chance", "modal"]
    assert "<h3>New &lt;b&gt;</h3>" in page.text


def test_deleting_takes_the_name(researcher, marked, project):
    url = reverse("delete-queue", args=[project.pk, marked.pk])
    researcher.post(url, {"name": "yes"})
    assert len(list(label_rows(marked))) == 3
    researcher.post(url, {"name": "hedges"})
    assert not project.queues.exists()


def test_an_imported_annotator_is_not_asked_again_and_a_deleted_annotation_shifts_nobody(project):
    queue = make_queue(project, 2)
    label_all(queue, "First", lambda item: {"probability": 0.2})
    label_all(queue, "Second", lambda item: {"probability": 0.8}, most=1)
    Annotation.objects.filter(annotator__name="First").update(milliseconds=1234)
    tasks = json.loads(exported(queue, "label-studio.json"))
    assert [each["ground_truth"] for each in tasks[0]["annotations"]] == [False, False]
    del tasks[0]["annotations"][0]
    again = make_queue(project, json.dumps(tasks), file="again.json")
    assert [(row["annotator"], row["probability"]) for row in label_rows(again)] == [("Second", 0.8), ("First", 0.2)]
    assert [item.number for item in label_all(again, "second", lambda item: {"probability": 0.5})] == [2]


def test_csv_offsets_count_the_apostrophe_that_guards_a_formula(project):
    queue = make_queue(project, "text\n@you it may be", "spans")
    label_all(queue, "Simulated", lambda item: {"spans": [cue(item.text, "may")]})
    (row,) = csv.DictReader(io.StringIO(exported(queue, "labels.csv")))
    assert (row["text"][0], row["text"][int(row["start"]) : int(row["end"])]) == ("'", "may")


def test_a_row_of_totals_is_skipped_but_not_an_answer_called_total(project):
    queue = make_queue(project, "text,question\nTotal,Which firm bought Elf?\nPerhaps.,Is it so?\nTotal,")
    assert list(queue.items.order_by("number").values_list("text", flat=True)) == ["Total", "Perhaps."]


@pytest.mark.parametrize(
    ("data", "task"),
    [
        ("text\nMaybe.", "spans"),
        ("text,gold\nMaybe.,85%", "rating"),
        ("text,other,gold\nMaybe.,Surely.,second", "pair"),
        ("text,other,verdict,gold\nLima,Lima,yes,right", "grade"),
    ],
)
def test_the_preview_opens_on_a_task_that_suits_the_file(researcher, project, data, task):
    upload = store_upload(project=project, filename="a.csv", data=data.encode())
    context = researcher.get(reverse("queue-from-file", args=[project.pk, upload.pk])).context
    assert (context["form"]["task"].value(), context.get("problem")) == (task, None)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"wordings": ["original", "hedgd"]}, "Name each wording once"),
        ({"wordings": ["hedged", "hedged"]}, "Name each wording once"),
        ({"limit": 2}, "taken whole"),
    ],
)
def test_a_source_that_would_give_other_items_is_refused(project, run, source, cause):
    with pytest.raises(UserError, match=cause):
        make_queue(project, source=source, **({"data": 5} if "limit" in source else {"run": run}))
