from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.conf import settings

from apps.llm.grader import Grade
from apps.llm.judge import Entailment
from apps.llm.optional import local_extra
from apps.ops.base import TableCommand
from apps.ops.terminal import Progress
from apps.questions import importing
from apps.reports.document import Plain, Row, Table
from apps.reports.tabular import table_text
from apps.runs.grading import grade
from apps.runs.launching import model_name
from apps.tables.formats import TableError
from apps.tables.reader import Column, read_table

NAMES = {True: "right", False: "wrong", None: "ungraded"}
MB = 1_000_000


class _Judge:
    """The entailment model, loaded only once words cannot settle a grade."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        return self._model(pairs) if pairs else []

    @cached_property
    def _model(self) -> Entailment:
        with local_extra():
            from apps.llm.hub import fetch_model
            from apps.llm.nli import EntailmentModel

        def on_progress(done: int, total: int) -> None:
            if done < total:
                self.progress("Downloading the judge", done // MB, total // MB, "MB")

        return EntailmentModel(fetch_model(model_name(settings.JUDGE_MODEL), on_progress))


class Command(TableCommand):
    help = "Grade responses against their accepted answers, as a run would. Nothing is stored."
    columns = (*importing.COLUMNS, Column("response", ("model answer", "prediction", "output"), required=True))

    def handle(self, *args: Any, **options: Any) -> None:
        table = read_table(str(options["file"]), self.read_file(options), self.columns, dict(options["column"]))
        rows = [(row.number, question, row.text("response")) for row, question in importing.rows_and_questions(table)]
        if not table.matched().keys() & {"answer", "aliases", "answerable"}:
            raise TableError(table.file, f"no column is named “answer”. Map it to one of {table.listed_headers}.")
        self.print_columns(table.matched())
        grades: list[Grade] = []
        with Progress() as progress:
            judge = _Judge(progress)
            for _, question, response in rows:
                progress("Grading", len(grades), len(rows), "responses")
                grades.append(grade(question, response, judge))
            progress("Grading", len(grades), len(rows), "responses")
        if options["json"]:
            self.print_json([{"correct": each.correct} for each in grades])
            return
        lines = [
            Row(str(number), [Plain(NAMES[each.correct]), Plain(response[:40]), Plain(each.rule)])
            for (number, _, response), each in zip(rows, grades, strict=True)
        ]
        counts = Counter(each.correct for each in grades)
        self.stdout.write(table_text(Table("", "", "Row", ["Grade", "Response", "Why"], lines)))
        self.stdout.write("\n" + ", ".join(f"{counts[value]:,} {name}" for value, name in NAMES.items()))
