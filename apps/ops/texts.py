"""What the commands that read and hedge share."""

import re
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.endpoints.backends import Desk
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Store
from apps.errors import UserError
from apps.ops.base import TableCommand
from apps.ops.servers import add_server_arguments, named_endpoint
from apps.ops.terminal import Progress
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.projects.models import Project
from apps.tables.cells import clean_text
from apps.tables.reader import Table, read_table


class TextCommand(TableCommand):
    """One that takes a text, or a file of them."""

    def add_file_argument(self, parser: ArgumentParser, **options: Any) -> None:
        given = parser.add_mutually_exclusive_group(required=True)
        given.add_argument("text", nargs="?", help="one text, or - to take it from standard input")
        given.add_argument("--file", **options)

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--lexicon", metavar="NAME", help="NAME@2 for an earlier version (default: CAPphrase)")
        parser.add_argument("--project", help="the administrator's project to look in (default: their first)")
        add_server_arguments(parser)

    def project(self, options: dict[str, Any]) -> Project:
        return ensure_project(owner=ensure_administrator(), name=options["project"])

    def model(self, project: Project, options: dict[str, Any]) -> Endpoint | None:
        is_named = options["model"] or options["base_url"] or options["provider"]
        return named_endpoint(project, options["model"], options) if is_named else None

    def desk(self, project: Project, progress: Progress) -> Desk:
        return Desk(Store(project.pk), None, progress, lambda: None)

    def text(self, options: dict[str, Any]) -> str:
        if (
            re.fullmatch(r"\S{1,200}\.(?:csv|tsv|txt|jsonl?|xlsx|gz)", options["text"])
            and Path(options["text"]).is_file()
        ):
            raise UserError(f"“{options['text']}” is a file. Give it with --file.")
        try:
            return clean_text(sys.stdin.read() if options["text"] == "-" else options["text"])
        except ValueError as error:
            raise UserError(f"The text {error}") from error

    def table(self, options: dict[str, Any]) -> Table:
        table = read_table(str(options["file"]), self.read_file(options), self.columns, dict(options["column"]))
        self.print_columns(table.checked_headers())
        return table
