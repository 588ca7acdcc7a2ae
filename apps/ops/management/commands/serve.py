import os
import sys
import time
import webbrowser
from argparse import ArgumentParser
from threading import Thread
from typing import Any

from django.conf import settings

from apps.errors import UserError
from apps.ops.base import LAST_ADDRESS, HedgelabCommand
from apps.ops.supervisor import Supervisor
from apps.projects.accounts import create_sign_in_link, ensure_administrator, ensure_project
from apps.projects.models import Project

LOOPBACK = "127.0.0.1"
WORKER_WAIT_SECONDS = 30


class Command(HedgelabCommand):
    help = "Start the web site, the workers and the scheduler. Ctrl-C stops them all."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0 picks a free one")
        parser.add_argument("--host", default=LOOPBACK, help="the address to listen on (default: this machine only)")
        parser.add_argument("--no-browser", action="store_true", help="print the sign-in link without opening it")

    def prepare(self, project: Project, options: dict[str, Any]) -> str | None:
        """Set up anything that should be there at the start, and return the page to land on."""
        return None

    def handle(self, *args: Any, **options: Any) -> None:
        if options["host"] not in (LOOPBACK, "localhost") and not settings.PUBLIC_URL:
            raise UserError("With --host, set HEDGELAB_URL to the address that people will type.")
        supervisor = Supervisor(options["host"], options["port"])
        administrator = ensure_administrator()
        landing = self.prepare(ensure_project(owner=administrator), options)
        self.stderr.write(f"Starting Hedgelab, with its data in {settings.HOME}")
        with supervisor:
            deadline = time.monotonic() + WORKER_WAIT_SECONDS
            supervisor.watch(until=lambda: supervisor.workers_are_up() or time.monotonic() > deadline)
            if not supervisor.stopping:
                site = settings.PUBLIC_URL or f"http://{LOOPBACK}:{supervisor.port}"
                LAST_ADDRESS.write_text(site)
                link = site + create_sign_in_link(user=administrator) + (f"?next={landing}" if landing else "")
                self.stdout.write(
                    f"\nSign in with this link, which works once:\n\n    {link}\n\nCtrl-C stops Hedgelab."
                )
                self.stdout.flush()
                if not options["no_browser"] and _has_screen():
                    Thread(target=webbrowser.open, args=[link], daemon=True).start()
            supervisor.watch()
        self.stderr.write("\nHedgelab has stopped. An unfinished run goes on when you start it again.")


def _has_screen() -> bool:
    """Without one, a text browser would take over the terminal and use up the link."""
    return sys.platform == "darwin" or any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY"))
