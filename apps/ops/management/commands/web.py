from argparse import ArgumentParser
from typing import Any

from apps.ops import processes
from apps.ops.base import HedgelabCommand, positive


class Command(HedgelabCommand):
    help = "Run the web site alone, for a server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default="127.0.0.1:8000", help="default: %(default)s")
        parser.add_argument("--processes", type=positive, default=2, help="default: %(default)s")

    def handle(self, *args: Any, **options: Any) -> None:
        processes.become(processes.web(options["bind"], options["processes"]))
