import gzip
import io
import json

import numpy as np
import pytest
from openpyxl import Workbook

from apps.errors import UserError
from apps.trials.columns import Reading, open_trials
from apps.trials.grouping import label_of
from apps.trials.parsing import parse_trials

CLEAN = "model,correct,confidence\nA,1,0.9\nA,0,0.55\nB,1,1\nB,0,\n"
RECORDS = [("A", True, 0.9), ("A", False, 0.55), ("B", True, 1), ("B", False, None)]


def workbook():
    book, file = Workbook(), io.BytesIO()
    book.active.append(["confidence", "How sure the model said it was"])
    sheet = book.create_sheet("Data")
    for row in [("Pilot",), (), ("Model", "Correct", "Confidence"), *RECORDS]:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


SAME = {
    "gzipped.csv.gz": gzip.compress(CLEAN.encode()),
    "semicolons.csv": "Model;Correct;Confidence\r\nA;1;0,9\r\nA;0;0,55\r\nB;1;1\r\nB;0;NA\r\n",
    "percent.tsv": "LLM\tis_correct\tconf\nA\tTRUE\t90%\na \tfalse\t55 %\nB\tYes\t100%\nB\twrong\tn/a\n",
    "hundred.csv": "Pilot\n\nmodel,correct,Confidence (0-100)\nA,1.0,90\nA,0.0,55\n\nB,1.0,100\nB,0.0\nTotal,2,245\n",
    "records.json": json.dumps([dict(zip(("model", "correct", "confidence"), row, strict=True)) for row in RECORDS]),
    "book.xlsx": workbook(),
}


def parsed(data, file="t.csv", **options):
    reading = Reading(**options)
    return parse_trials(open_trials(file, data.encode() if isinstance(data, str) else data, reading), reading)


def confidences(*cells, **options):
    return parsed("correct\tconfidence\n" + "".join(f"1\t{cell}\n" for cell in cells), **options)


def labels(found):
    return {label_of(group.factors): group.rows.tolist() for group in found.groups}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_gives_the_same_trials(name):
    found = parsed(SAME[name], name)
    assert found.values["correct"].tolist() == [1, 0, 1, 0]
    assert np.array_equal(found.values["confidence"], [0.9, 0.55, 1, np.nan], equal_nan=True)
    assert labels(found) == {"A": [0, 1], "B": [2, 3]}


@pytest.mark.parametrize(
    ("cells", "scale", "note", "first"),
    [
        ([0.25, 1, 0], "", "a probability on 0-1", 0.25),
        ([1.0000000000000002, 0.4], "", "a probability on 0-1", 1),
        ([1, 1], "", "a probability on 0-1", 1),
        ([95, 1, 0, 80], "", "a probability on 0-100", 0.95),
        (["5%", "1%"], "", "a probability on 0-100", 0.05),
        ([2, 4, 3], "", "a rating from 1 to 4", 2),
        ([0, 10], "", "a rating from 0 to 10", 0),
        (["−0.5", "-1e-3", 0], "", "a score, not a probability", -0.5),
        ([2, 4], "1-7", "a rating from 1 to 7", 2),
        ([2.5, 4], "rating", "a score, not a probability", 2.5),
        ([15, 20], "0-100", "a probability on 0-100", 0.15),
        ([0, 1], "rating", "a rating from 0 to 1", 0),
    ],
)
def test_the_scale_is_settled_and_stated(cells, scale, note, first):
    found = confidences(*cells, scales={"": scale})
    assert (found.notes[0], found.values["confidence"][0]) == (f"“confidence” is read as {note}.", first)


@pytest.mark.parametrize(
    ("cells", "scale", "message"),
    [
        ([0.9, 0.8, 0.7, 85], "", "row 5: “confidence” holds “85”, although"),
        ([90, 0.85, 70], "", "row 3: “confidence” holds “0.85”, although"),
        (["90%", 0.85, "70%"], "", "row 3: .*--scale"),
        ([12, 20], "", "could be a rating or a percentage"),
        ([1, 2, 3, 4, 2, 99], "", "row 7: .*could be a rating or a percentage"),
        ([12, 15, 20, 18, 99], "", "row 6: .*far above its other values"),
        ([1, 4, 3, 9], "", "row 5: .*--missing"),
        ([1, 7, 99], "rating", "row 4: .*--missing"),
        ([0, 1], "", "two-step rating"),
        ([3, -99], "", "row 3: .*code for a missing value"),
        ([80, 999], "", "too high for a percentage"),
        ([0.5, 1.2], "0-1", "row 3: .*not a probability on 0-1"),
        ([3, 9], "1-7", "not a rating from 1 to 7"),
        ([500, "1,000"], "score", "thousands or decimals"),
        ([0.5, "high"], "", "row 3: “confidence” holds “high”, which is not a number"),
        ([0.5, "inf"], "", "not a number"),
    ],
)
def test_a_doubtful_scale_is_never_guessed(cells, scale, message):
    with pytest.raises(UserError, match=message):
        confidences(*cells, scales={"": scale})


def test_two_choices_are_graded_from_their_labels():
    found = parsed("Subj_idx,Stimulus,Response,Confidence\n10,right,Right,3\n2,left,right,1\n2,left,,2\n")
    assert (found.task, labels(found)) == ("two-choice", {"2": [1, 2], "10": [0]})
    assert np.array_equal(found.values["correct"], [1, 0, np.nan], equal_nan=True)
    assert found.values["stimulus"].tolist() == [1, 0, 0]
    assert found.groups[0].signals["confidence"]["rating_edges"] == [2, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stimulus,response,confidence\n1,0,3\n2,1,1\n", "row 2: “response” holds “0”, but the two choices are"),
        ("stimulus,response,correct,confidence\n1,1,1,3\n2,1,1,1\n", "row 3: .*contradict"),
        ("gold,response,confidence\nLima,Lima!,3\nRome,Roma,1\nOslo,Bergen,2\n", "need a column “correct”"),
        ("correct,confidence\nB,0.5\n", "row 2: “correct” holds “B”"),
        ("right,sure\n1,0.5\n", "row 1: it needs the columns .* “right”, “sure”"),
        ("stated,intrinsic\n3,0.5\n", "faithfulness compares probabilities"),
        ("correct,confidence\n", "no rows"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(UserError, match=message):
        parsed(text)


def test_a_flagged_row_cannot_spoil_the_scale_or_the_task():
    found = parsed("stimulus,response,confidence,parse_failed\nA,A,4,0\nB,X,-1,1\nB,A,2,\n")
    assert (found.task, found.excluded.tolist()) == ("two-choice", [False, True, False])
    assert "“parse_failed” flags 1 of" in found.notes[-1]


def test_grouping_follows_the_file_unless_told_otherwise():
    text = "model,temperature,subject,prompt,correct,confidence\nm,1.0,law,Why?,1,.5\n"
    text += "m,1,art,Who?,0,.6\nn,.5,law,Why?,1,.7\n"
    found = parsed(text)
    assert labels(found) == {"m · T = 1.0": [0, 1], "n · T = .5": [2]}
    assert (found.columns["domain"].header, found.keys[0] == found.keys[2] != found.keys[1]) == ("subject", True)
    assert labels(parsed(text, by=["Subject"])) == {"art": [1], "law": [0, 2]}
    assert labels(parsed(text, by=[""])) == {"all": [0, 1, 2]}
    with pytest.raises(UserError, match="no column is named “colour”"):
        parsed(text, by=["colour"])


def test_temperatures_share_the_bins_of_the_one_nearest_to_1():
    rows = [f"{t},1,{-t * index / 100}" for t in (0.3, 1.0, 2) for index in range(1, 82)]
    found = parsed("temperature,correct,logprob\n" + "\n".join(rows))
    for group in found.groups:
        assert group.signals["confidence"]["edges"] == pytest.approx(np.arange(-0.71, -0.1, 0.1))


def test_repeated_trials_give_each_questions_share_right():
    rows = [f"{item},{int(trial < item % 5)},0.5" for item in range(20) for trial in range(4)]
    assert parsed("item,correct,confidence\n" + "\n".join(rows)).values["knowledge"][:20:4].tolist() == [
        0,
        0.25,
        0.5,
        0.75,
        1,
    ]


def test_a_code_for_missing_can_be_declared():
    found = confidences(1, 7, "99.0", missing=["99"])
    assert "from 1 to 7" in found.notes[0]
    assert np.array_equal(found.values["confidence"], [1, 7, np.nan], equal_nan=True)


@pytest.mark.parametrize(("first", "second"), [("signal", "none"), ("+", "-"), ("EU", "NA")])
def test_a_label_that_looks_like_a_missing_value_is_still_a_label(first, second):
    found = parsed(f"stimulus,response,confidence\n{first},{first},3\n{second},{first},1\n{second},{second},2\n")
    assert found.values["correct"].tolist() == [1, 0, 1]


def test_responses_that_match_no_option_are_counted():
    two = parsed("stimulus,response,confidence\n" + "yes,Yes.,3\nno,no,2\n" * 3 + "no,unsure,1\n")
    assert (two.task, np.isnan(two.values["correct"]).sum(), np.nanmean(two.values["correct"])) == ("two-choice", 1, 1)
    many = parsed("gold,response,confidence\n" + "A,(A),3\nB,B.,2\nC,c,1\n" * 2 + "C,X,1\n")
    assert many.values["correct"].tolist() == [1] * 6 + [0]
    assert "1 of the file's responses match no option, and count as wrong." in many.notes


def test_ids_that_start_again_or_are_blank_are_not_taken_for_repeats():
    keys = parsed("domain,item,correct,confidence\na,1,1,.5\nb,1,1,.5\nA,1,0,.5\na,,1,.5\na,,1,.5\n").keys.tolist()
    assert (keys[0] == keys[2], len(set(keys)), 0 in keys) == (True, 4, False)


def test_people_and_prompts_are_not_pooled_unless_asked():
    rows = [f"m,S{person},{prompt}?,{item},1,.5" for person in "12" for prompt in ("Sure", "Why") for item in "12"]
    text = "\n".join(["model,subject,prompt,item,correct,confidence", *rows])
    assert (len(parsed(text).groups), parsed(text).pools_people) == (4, False)
    assert "The participants in “subject” are pooled, as if they were one." in parsed(text, by=["prompt"]).notes


def test_one_mistyped_stimulus_is_named_and_does_not_change_the_task():
    with pytest.raises(UserError, match="row 2: “stimulus” holds “lfet”, but the two choices are “left” and “right”"):
        parsed("stimulus,response,confidence\nlfet,left,2\n" + "left,left,3\nright,left,1\n" * 40)


def test_labels_and_questions_typed_a_little_differently_are_the_same():
    found = parsed("model,domain,question,correct,confidence\nA,Arts,Who's he?,1,.5\nＡ,arts.,Who’s  he?,0,.4\n")
    assert (labels(found), found.columns["domain"][:], len(set(found.keys))) == ({"A": [0, 1]}, ["Arts"] * 2, 1)
