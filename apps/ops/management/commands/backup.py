from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.ops.backups import default_path, write_backup
from apps.ops.base import HedgelabCommand
from apps.ops.terminal import Progress


class Command(HedgelabCommand):
    help = "Write everything to one file, as it is at one moment. Hedgelab can keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, help="default: a dated name in the data folder's backups/")
        parser.add_argument("--json", action="store_true", help="print one JSON value")

    def handle(self, *args: Any, **options: Any) -> None:
        file = options["file"] or default_path()
        with Progress() as progress:
            rows = write_backup(file, progress)
        if options["json"]:
            self.print_json({"file": str(file), "rows": rows})
        else:
            self.stdout.write(f"{rows:,} rows are in {file}. It holds participants' data, so keep it safe.")
