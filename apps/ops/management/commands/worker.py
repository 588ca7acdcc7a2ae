import os
import socket
from argparse import ArgumentParser
from typing import Any

from apps.ops import processes
from apps.ops.base import HedgelabCommand
from apps.projects.models import Queue


class Command(HedgelabCommand):
    help = "Run one worker, for a server. It does one job at a time."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("queues", nargs="+", choices=Queue.values)

    def handle(self, *args: Any, **options: Any) -> None:
        processes.become(processes.worker(",".join(options["queues"]), f"{os.getpid()}@{socket.gethostname()}"))
