from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.ops.backups import restore_backup
from apps.ops.base import HedgelabCommand
from apps.ops.terminal import Progress


class Command(HedgelabCommand):
    help = "Load a backup into an empty Hedgelab, on either kind of database."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--replace", action="store_true", help="replace the data that is here, after backing it up")
        parser.add_argument("--json", action="store_true", help="print one JSON value")

    def handle(self, *args: Any, **options: Any) -> None:
        with Progress() as progress:
            rows, replaced = restore_backup(options["file"], options["replace"], progress)
        if options["json"]:
            self.print_json({"rows": rows, "replaced": replaced and str(replaced)})
        else:
            self.stdout.write(f"Restored {rows:,} rows." + (f" What was here is in {replaced}." if replaced else ""))
