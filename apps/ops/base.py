"""What every `hedgelab` command shares."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import OperationalError

from apps.errors import TableError, UserError
from apps.ops.terminal import Progress
from apps.ops.upgrading import upgrade
from apps.progress import told_to
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.projects.models import Project
from apps.projects.uploads import name_from_file
from apps.questions.importing import COLUMNS, import_questions, open_questions
from apps.questions.models import QuestionSet
from apps.tables.limits import check_size
from apps.tables.reader import Column

# Where `serve` last listened, for commands that print a link.
LAST_ADDRESS = settings.HOME / "address"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"“{text}” is not a whole number from 1 up")
    return int(text)


def _column(text: str) -> tuple[str, str]:
    name, equals, header = text.partition("=")
    if not equals:
        raise ArgumentTypeError("write it as question=Prompt")
    return name.strip().lower(), header.strip()


class HedgelabCommand(BaseCommand):
    """Sets up the database on first use, and ends with one plain message when the user can put things right."""

    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        return super().create_parser(prog_name, subcommand.replace("_", "-"), **kwargs)

    def prepare_database(self) -> None:
        upgrade()

    def execute(self, *args: Any, **options: Any) -> None:
        self.stderr.style_func = None
        try:
            self.prepare_database()
            super().execute(*args, **options)
        except UserError as error:
            sys.exit(f"Error: {error}")
        except OperationalError as error:
            sys.exit(f"Error: the database cannot be used: {str(error).splitlines()[0]}")

    def print_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, allow_nan=False))


class TableCommand(HedgelabCommand):
    """A command that starts from a table with these `columns`."""

    columns: Sequence[Column]

    def add_file_argument(self, parser: ArgumentParser, **options: Any) -> None:
        parser.add_argument("file", **options)

    def add_arguments(self, parser: ArgumentParser) -> None:
        self.add_file_argument(parser, type=Path, help="CSV, TSV, JSON, JSON Lines or xlsx, also gzipped")
        parser.add_argument(
            "--column",
            type=_column,
            action="append",
            default=[],
            metavar="NAME=HEADER",
            help=f"say which column holds one of: {', '.join(column.name for column in self.columns)}",
        )
        parser.add_argument("--json", action="store_true", help="print one JSON value")

    def read_file(self, options: dict[str, Any]) -> bytes:
        file: Path = options["file"]
        try:
            check_size(str(file), file.stat().st_size)
            return file.read_bytes()
        except OSError as error:
            raise TableError(str(file), f"{error.strerror}.") from error

    def print_columns(self, matched: Mapping[str, str]) -> None:
        self.stderr.write("Columns: " + ", ".join(f"{name} = “{header}”" for name, header in matched.items()))


class ImportCommand(TableCommand):
    """One that stores the table in a project."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--name", help="the name to store it under (default: the file's)")
        parser.add_argument(
            "--project", help="the administrator's project to store it in, made if new (default: their first)"
        )

    def project(self, options: dict[str, Any]) -> Project:
        return ensure_project(owner=ensure_administrator(), name=options["project"])

    def name(self, options: dict[str, Any]) -> str:
        return options["name"] or name_from_file(options["file"].name)


class QuestionFileCommand(ImportCommand):
    columns = COLUMNS

    def import_file(self, options: dict[str, Any]) -> QuestionSet:
        table = open_questions(str(options["file"]), self.read_file(options), dict(options["column"]))
        with Progress() as progress, told_to(progress):
            imported = import_questions(project=self.project(options), name=self.name(options), table=table)
        self.print_columns(matched := table.matched())
        if not matched.keys() & {"answer", "aliases"}:
            self.stderr.write("No column holds accepted answers, so none can be graded. See --column answer=HEADER.")
        return imported
