from typing import Any

from apps.ops import processes
from apps.ops.base import HedgelabCommand


class Command(HedgelabCommand):
    help = "Run the scheduler alone, for a server. It brings back jobs whose message or worker was lost."

    def handle(self, *args: Any, **options: Any) -> None:
        processes.become(processes.SCHEDULER)
