from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from typing import Any

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.endpoints.lazy import LazyEntailment
from apps.endpoints.store import Store
from apps.errors import TableError
from apps.llm.generation import Generation, Steps
from apps.llm.grader import Grade, no_entailment
from apps.llm.replies import parse
from apps.ops.base import TableCommand
from apps.ops.servers import add_server_arguments, named_endpoint
from apps.ops.terminal import Progress
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.questions import importing
from apps.questions.models import Question
from apps.reports.document import Plain, Row, Table
from apps.reports.tabular import table_text
from apps.runs.panel import Panel
from apps.tables.reader import Column, read_table

NAMES = {True: "right", False: "wrong", None: "ungraded"}
WINDOW = 500


def _outcome(grade: Grade) -> str:
    return ("rightly declined" if grade.correct else "declined") if grade.declined else NAMES[grade.correct]


class Command(TableCommand):
    help = "Grade responses against their accepted answers, as a run would."
    columns = (*importing.COLUMNS, Column("response", ("model answer", "prediction", "output"), required=True))

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--model", help="an LLM to grade with, in place of the local grader")
        add_server_arguments(parser)

    def _grade(self, rows: Sequence[tuple[int, Question, str]], options: dict[str, Any]) -> list[Grade]:
        endpoints, store = {}, Store(0)
        if options["model"] or options["base_url"] or options["provider"]:
            project = ensure_project(owner=ensure_administrator(), name=None)
            endpoints, store = {"grader": named_endpoint(project, options["model"], options)}, Store(project.pk)
        grades: dict[int, Grade] = {}
        with Progress() as progress, Engine(endpoints, Desk(store, None, progress, lambda: None)) as engine:
            entailment = no_entailment if endpoints else LazyEntailment(progress)

            def steps(place: int, question: Question, response: str) -> Steps[tuple[int, Grade]]:
                answer = parse(Generation(response)).answer
                return place, (yield from Panel(question, entailment, frozenset(endpoints)).grade([answer]))[answer]

            for place, grade in engine.run((steps(place, *row[1:]) for place, row in enumerate(rows)), WINDOW):
                grades[place] = grade
                progress("Grading", len(grades), len(rows), "responses")
        return [grades[place] for place in range(len(rows))]

    def handle(self, *args: Any, **options: Any) -> None:
        table = read_table(str(options["file"]), self.read_file(options), self.columns, dict(options["column"]))
        rows = [(row.number, question, row.text("response")) for row, question in importing.rows_and_questions(table)]
        if not table.matched().keys() & {"answer", "aliases", "answerable"}:
            raise TableError(table.file, f"no column is named “answer”. Map it to one of {table.listed_headers}.")
        self.print_columns(table.matched())
        grades = self._grade(rows, options)
        if options["json"]:
            self.print_json(
                [{"correct": each.correct, "declined": each.declined, "reason": each.rule} for each in grades]
            )
            return
        lines = [
            Row(str(number), [Plain(_outcome(each)), Plain(response[:40]), Plain(each.rule)])
            for (number, _, response), each in zip(rows, grades, strict=True)
        ]
        counts = Counter(map(_outcome, grades))
        self.stdout.write(table_text(Table("", "", "Row", ["Grade", "Response", "Why"], lines)))
        self.stdout.write("\n" + ", ".join(f"{count:,} {name}" for name, count in counts.most_common()))
