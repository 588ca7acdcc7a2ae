"""The local grader against a person's marks. It takes under a minute."""

import csv

from apps.llm.grader import grade_response
from apps.llm.hub import fetch_model
from apps.llm.nli import EntailmentModel
from benchmarks.report import Result, note, reference_file, report, result

JUDGE = "cross-encoder/nli-deberta-v3-xsmall"


def measure() -> list[Result]:
    agreement = false_accepts = None
    if path := reference_file("grading/graded_answers.csv"):
        entailment = EntailmentModel(fetch_model(JUDGE, lambda done, total: None))
        with path.open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        ours = [grade_response(r["question"], r["answer"].split(" | "), r["response"], entailment) for r in rows]
        marks = [(grade.correct, row["human_correct"] == "1") for grade, row in zip(ours, rows, strict=True)]
        agreement = sum(grade == person for grade, person in marks) / len(rows)
        false_accepts = marks.count((True, False)) / len(rows)
        published = sum(row["published_grader"] == row["human_correct"] for row in rows) / len(rows)
        note(f"{len(rows)} answers; the published grader agrees with the person on {published:.1%}")
    return [
        result("Agreement with the person", agreement, 0.92, at_least=True),
        result("False accepts, as a share of rows", false_accepts, 0.03, at_least=False),
    ]


if __name__ == "__main__":
    report(measure)
