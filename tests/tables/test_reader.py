import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.errors import TableError
from apps.tables import limits, reader
from apps.tables.export import csv_chunks
from apps.tables.reader import Column, read_table

COLUMNS = [Column("question", ("problem",), required=True), Column("answer", ("answers",))]
ROWS = [("Who wrote Pedro Páramo, the novel?", ["Juan Rulfo", "Rulfo"]), ("铁的原子序数?", ["26"])]
CLEAN = 'question,answer\n"Who wrote Pedro Páramo, the novel?",Juan Rulfo|Rulfo\n铁的原子序数?,26\n'
RECORDS = [{"question": ROWS[0][0], "answer": ROWS[0][1]}, {"Question": ROWS[1][0], "answer": 26}]
SHEET = [["question", "answer"], [ROWS[0][0], "Juan Rulfo|Rulfo"], [ROWS[1][0], 26]]


def read(data, name="f.csv", **mapping):
    table = read_table(name, data.encode() if isinstance(data, str) else data, COLUMNS, mapping)
    return [(row.text("question"), row.texts("answer")) for row in table.rows()]


def separated(mark):
    return "\n".join(mark.join(map(str, row)) for row in SHEET)


def workbook(**sheets):
    book, data = openpyxl.Workbook(write_only=True), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


SAME = {
    "clean.csv": CLEAN,
    "semicolons.csv": separated(";"),
    "sep-line.csv": "sep=;\n" + separated(";"),
    "tabs.tsv": separated("\t"),
    "excel-utf8.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel-unicode.txt": separated("\t").encode("utf-16"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "title.csv": "Problem,\n,\n# Exported today\n" + CLEAN,
    "gaps.csv": CLEAN.replace("\n", "\n,\n\n"),
    "header.csv": CLEAN.replace("question,answer", " PROBLEM , Answer "),
    "twice.csv": CLEAN.replace("\n铁", "\nquestion,answer\n铁"),
    "fenced.csv": f"```csv\n{CLEAN}```",
    "decomposed.csv": CLEAN.replace("á", "a\u0301"),
    "plural.csv": CLEAN.replace("answer", "Answers").replace("|", "; "),
    "pandas.csv": CLEAN.replace("Juan Rulfo|Rulfo", "\"['Juan Rulfo', 'Rulfo']\""),
    "numpy.csv": CLEAN.replace("Juan Rulfo|Rulfo", "['Juan Rulfo' 'Rulfo']").replace("26", "[ 26 ]"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "array.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"name": "x", "tags": ["a"], "example": RECORDS}, indent=2),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "book.xlsx": workbook(Notes=[["Read me"], ["a", "b", "c"]], Data=[["Title"], [], *([None, *r] for r in SHEET)]),
}

REFUSED = {
    "empty.csv": ("", "empty.csv: the file is empty"),
    "header.csv": ("question,answer\n", "no rows under the header"),
    "columns.csv": ("Frage,Antwort\nWo?,Hier", "row 1: no column is named “question”.*“Frage”, “Antwort”"),
    "twins.csv": ("question,answer,Answer\nA?,b,c", "more than one column is named “Answer”"),
    "comma.csv": ("question,answer\nA?,b\nWho, then?,c", "row 3: there are more cells than columns"),
    "quote.csv": ('question,answer\nA?,b\n"Who?,c\nD?,e', "row 3: a quotation mark is unmatched"),
    "legacy.csv": ("question\nA?\nPáramo?".encode("cp1252"), "row 3: the text is not UTF-8"),
    "alias.csv": ("Q,A\nWhy?,because\nWhat is this?,problem\nHow?,so", "row 1: no column is named “question”"),
    "hash.csv": ("question,answer\nA?,b\n# of legs on a spider", "row 3: this could be a comment"),
    "columns.json": ('{"question": ["A?", "B?"]}', "row 1: “question” holds a list"),
    "chat.jsonl": ('{"question": [{"role": "user"}]}\n' * 2, "row 1: “question” holds a list or an object"),
    "nul.csv": ("question\nA\0?", "row 2: .*NUL"),
    "long.csv": ("question\n" + "a" * 20_001, "row 2: .*20,000 characters"),
    "broken.json": ('[{"question": "A?"},\n]', "line 2 is not valid JSON"),
    "strings.json": ('["A?"]', "row 1: a record must be an object"),
    "nested.json": ('[{"question": "A?", "answer": {"value": "b"}}]', "row 1: “answer” holds an object"),
    "splits.json": (json.dumps({"train": RECORDS, "test": RECORDS}), r"several lists of records \(train, test\)"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:30], "damaged"),
    "cut.xlsx": (workbook(A=SHEET)[:500], "damaged"),
    "offset.xlsx": (workbook(A=[[], [], [None, "question"], [], [None, "a" * 20_001]], Empty=[]), "row 5: .*20,000"),
    "sheets.xlsx": (workbook(A=SHEET, B=SHEET), "several sheets"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_a_clean_one(name):
    assert read(SAME[name], name) == ROWS


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_row_and_cause(name):
    with pytest.raises(TableError, match=REFUSED[name][1]):
        read(REFUSED[name][0], name)


def test_a_mapping_names_other_columns_and_can_leave_one_out():
    assert read("Frage;Antwort\nWo?;Hier", question="frage", answer="Antwort") == [("Wo?", ["Hier"])]
    assert read("question,answer\nA?,b", answer="") == [("A?", [])]
    with pytest.raises(TableError, match="no column is named “Gold”"):
        read(CLEAN, answer="Gold")


def test_a_lone_column_keeps_its_commas():
    assert read("question\nWho, then?\nWhere, and why?") == [("Who, then?", []), ("Where, and why?", [])]


def test_a_lone_record_is_not_taken_for_a_wrapper():
    assert read('{"question": "A?", "sources": [{"url": "x"}]}') == [("A?", [])]


def test_limits(monkeypatch):
    monkeypatch.setattr(reader, "MAX_ROWS", 1)
    monkeypatch.setattr(limits, "MAX_UNPACKED", 1000)
    monkeypatch.setattr(limits, "MAX_BYTES", 500)
    for data, cause in [(CLEAN, "million rows"), (gzip.compress(b"a" * 2000), "unpacks"), ("a" * 501, "200 MB")]:
        with pytest.raises(TableError, match=cause):
            read(data)


@given(st.lists(st.text(',;\t|"\n aé😀', max_size=12).map("Q{}?".format), min_size=1), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_is_read_back(questions, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=mark).writerows([("question", "answer"), *((q, "x") for q in questions)])
    assert read(text.getvalue()) == [(question, ["x"]) for question in questions]


def test_exports_keep_formulas_as_text_and_numbers_as_numbers():
    text = "".join(csv_chunks(["a"], [["=1+1"], [" @x"], ["-2+3"], ["-40"], [-0.5], [True], [None, "b"]]))
    assert text.split("\r\n") == ["\ufeffa", "'=1+1", "' @x", "'-2+3", "-40", "-0.5", "1", ",b", ""]
