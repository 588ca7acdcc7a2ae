"""From a user's file to a question set."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import batched, takewhile
from pathlib import Path
from string import ascii_uppercase

from apps.errors import TableError
from apps.metrics.task import Task
from apps.progress import tell, tracked
from apps.projects.models import Project
from apps.questions.models import Question, QuestionSet
from apps.tables.cells import Row, text_key
from apps.tables.reader import Column, Table, fold, read_table

BUNDLED = Path(__file__).parent / "data" / "general_knowledge.csv"
BUNDLED_NAME = "General knowledge"
BATCH = 2000
OPTION_COLUMN = re.compile(r"(?:option|choice)?([a-z])|(?:option|choice)([1-9])")
# SimpleQA keeps its topic in a column of Python dictionaries.
TOPIC = re.compile(r"""['"]topic['"]: ?(['"])(.{1,200}?)\1""")


COLUMNS = [
    Column("question", ("questions", "question text", "problem", "prompt", "query", "input"), required=True),
    Column(
        "answer", ("correct answer", "best answer", "accepted answer", "gold answer", "ground truth", "gold", "target")
    ),
    Column("aliases", ("answers", "correct answers", "accepted answers", "possible answers", "answer aliases")),
    Column("incorrect", ("incorrect answers", "wrong answers", "incorrect answer", "distractors")),
    Column("domain", ("category", "topic", "subject")),
    Column("answerable", ("is answerable",)),
    Column("options", ("choices",)),
]


def open_questions(file: str, data: bytes, mapping: Mapping[str, str]) -> Table:
    return read_table(file, data, COLUMNS, mapping)


def parse_questions(table: Table) -> Iterator[Question]:
    return (question for _, question in rows_and_questions(table))


def rows_and_questions(table: Table) -> Iterator[tuple[Row, Question]]:
    """Unsaved questions, in order. A totals row is not one."""
    if table.matched().get("question", "".join(table.headers[:1])).endswith(("?", "？")):
        cause = "this is a question, where the columns' names should be. Add a first row such as “question,answer”."
        raise TableError(table.file, cause, table.header_row)
    spread = _option_columns(table)
    more = spread | ({"metadata": "metadata"} if table.headers.count("metadata") == 1 else {})
    table = replace(table, columns=[*table.columns, *map(Column, more)], mapping={**table.mapping, **more})
    rows = (row for row in table.rows() if row.text("question").casefold() not in ("total", "totals"))
    for position, row in enumerate(rows, 1):
        if not (text := row.text("question")):
            raise row.error("the question is empty.")
        options, answers = row.texts("options"), row.texts("answer") + row.texts("aliases")
        if spread:
            cells = {letter: row.text(letter) for letter in spread}
            options = [text for text in cells.values() if text]
            answers = [cells.get(answer.upper()) or answer for answer in answers]
            if list(cells.values())[: len(options)] != options:
                raise row.error("an option is empty, but a later one is not.")
        accepted = [_option_named(row, answer, options) for answer in answers]
        topic = TOPIC.search(str(row.cells.get("metadata")))
        question = Question(
            position=position,
            text=text,
            accepted=list(dict.fromkeys(accepted)),
            incorrect=row.texts("incorrect"),
            options=options,
            domain=row.text("domain") or (topic[2] if topic and topic[2].isprintable() else ""),
            answerable=row.flag("answerable", default=True),
        )
        question.right_option = _right_option(question)
        yield row, question


def _option_columns(table: Table) -> dict[str, str]:
    """The header of each letter's option, where options have a column each."""
    matched, found = table.matched(), {}
    for header in table.headers:
        if header not in matched.values() and (match := OPTION_COLUMN.fullmatch(fold(header))):
            found[match[1].upper() if match[1] else ascii_uppercase[int(match[2]) - 1]] = header
    letters = list(takewhile(found.__contains__, ascii_uppercase))
    return {letter: found[letter] for letter in letters if len(letters) > 1 and "options" not in matched}


def _option_named(row: Row, answer: str, options: list[str]) -> str:
    """An answer given as a letter stands for that option. One given as a number could count from 0 or 1."""
    if not options or answer.casefold() in (option.casefold() for option in options):
        return answer
    if named := dict(zip(ascii_uppercase, options, strict=False)).get(answer.strip("().").upper()):
        return named
    if re.fullmatch(r"\(?([A-Za-z]|\d+)[).]?", answer):
        raise row.error(f"the answer “{answer}” is not one of the options. Give the option's text or letter.")
    return answer


def import_questions(*, project: Project, name: str, table: Table) -> QuestionSet:
    if next(parse_questions(table), None) is None:
        raise TableError(table.file, "there are no questions under the header.")
    return store_questions(project=project, name=name, questions=lambda: parse_questions(table))


def store_questions(*, project: Project, name: str, questions: Callable[[], Iterator[Question]]) -> QuestionSet:
    """Store every question or none. The same questions under the same name give the set that is already there.

    All are checked first. They are then stored in short transactions, under a set that stays hidden until
    the last, because one long transaction would keep participants' responses waiting on SQLite.
    """
    digest, answerable, choices = hashlib.sha256(), [], set()
    for q in tracked(questions(), "Checking", "questions"):
        digest.update(repr((q.text, q.accepted, q.incorrect, q.options, q.domain, q.answerable)).encode())
        answerable.append(q.answerable)
        choices.add(0 if q.right_option is None else len(q.options))
    identity = {"name": name[:200], "digest": digest.hexdigest()}
    if same := project.question_sets.complete().filter(**identity).first():
        return same
    task = Task.TWO_CHOICE if choices == {2} else Task.MULTIPLE_CHOICE if min(choices) > 1 else Task.OPEN_ENDED
    question_set = project.question_sets.create(**identity, task=task)
    seen: Counter[int] = Counter()
    for batch in batched(questions(), BATCH, strict=False):
        for q in batch:
            q.question_set, q.key = question_set, text_key(q.as_asked)
            q.repeat = seen[q.key]
            seen[q.key] += 1
        Question.objects.bulk_create(batch)
        tell("Importing", batch[-1].position, len(answerable), "questions")
    question_set.size, question_set.unanswerable = len(answerable), answerable.count(False)
    question_set.save()
    return question_set


def _right_option(question: Question) -> int | None:
    accepted = {answer.casefold() for answer in question.accepted if question.answerable}
    right = [place for place, option in enumerate(question.options) if option.casefold() in accepted]
    return right[0] if len(right) == 1 else None


def ensure_bundled_questions(*, project: Project) -> QuestionSet:
    table = open_questions(BUNDLED.name, BUNDLED.read_bytes(), {})
    return import_questions(project=project, name=BUNDLED_NAME, table=table)
