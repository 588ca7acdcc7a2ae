"""`hedgelab grade` against a person's marks."""

import csv
import json
import subprocess
import zlib
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.harness import HEDGELAB, environment
from benchmarks.report import Result, note, reference_file, result


def is_held_out(question: str) -> bool:
    """The grader's rules were developed on the rest. Nobody should read this quarter's disagreements."""
    return zlib.crc32(question.encode()) % 4 == 3


def compare(path: Path) -> dict[str, tuple[float, float]]:
    """Agreement and false accepts, on all rows and on each part. An ungraded row counts as a disagreement."""
    with TemporaryDirectory() as home:
        printed = subprocess.check_output([HEDGELAB, "grade", path, "--json"], env=environment(Path(home), {}))
    with path.open(encoding="utf-8") as file:
        rows = list(zip(csv.DictReader(file), json.loads(printed), strict=True))
    found = {}
    for part, sides in {"all": (True, False), "development": (False,), "held out": (True,)}.items():
        own = [(row, ours["correct"]) for row, ours in rows if is_held_out(row["question"]) in sides]
        marks = [(correct, row["human_correct"] == "1") for row, correct in own]
        found[part] = fmean(ours == person for ours, person in marks), marks.count((True, False)) / len(marks)
        published = fmean(row["published_grader"] == row["human_correct"] for row, _ in own)
        agreed, accepted = found[part]
        note(f"{part}, {len(own)} rows: {agreed:.1%} (published {published:.1%}), {accepted:.1%} false accepts")
    return found


def grader_targets() -> list[Result]:
    found = compare(path) if (path := reference_file("grading/graded_answers.csv")) else {}
    whole, held_out = (found.get(part, (None, None)) for part in ("all", "held out"))
    return [
        result("Agreement with the person", whole[0], 0.92, at_least=True),
        result("Agreement on the held-out quarter", held_out[0], 0.92, at_least=True),
        result("False accepts, as a share of rows", whole[1], 0.03, at_least=False),
    ]
