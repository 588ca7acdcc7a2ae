from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import connection

from apps.errors import UserError
from apps.ops.backups import default_path, write_backup
from apps.ops.base import HedgelabCommand
from apps.ops.terminal import Progress
from apps.ops.upgrading import is_behind


class Command(HedgelabCommand):
    help = "Write everything to one file, as it is at one moment. Hedgelab can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="default: a dated name in the data folder's backups/")
        parser.add_argument("--json", action="store_true", help="print one JSON value")

    def prepare_database(self) -> None:
        """An upgrade is what a backup guards against, and only the embedded database is copied before one."""
        if connection.vendor != "sqlite" and is_behind():
            raise UserError("The database is from an older Hedgelab. Back it up with that version, or with pg_dump.")
        super().prepare_database()

    def handle(self, *args: Any, **options: Any) -> None:
        file = options["file"] or default_path()
        with Progress() as progress:
            rows = write_backup(file, progress)
        if options["json"]:
            self.print_json({"file": str(file), "rows": rows})
        else:
            self.stdout.write(f"{rows:,} rows are in {file}. It holds participants' data, so keep it safe.")
