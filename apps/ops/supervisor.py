"""Run the web server, the workers and the scheduler as one program."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from django.conf import settings
from django.db import Error, connection

from apps.errors import UserError
from apps.ops import processes
from apps.projects.jobs import ALWAYS_ATTENDED
from apps.projects.models import Job, Queue, Worker

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 8
RESTART_SECONDS = 5


def _has_training() -> bool:
    try:
        return Job.objects.claimable().filter(queue=Queue.TRAINING).exists()
    except Error:
        connection.close()
        return False


@dataclass
class Child:
    name: str
    arguments: list[str]
    env: dict[str, str]
    sockets: tuple[int, ...] = ()
    niceness: int = 0
    is_wanted: Callable[[], bool] = lambda: True
    process: subprocess.Popen[bytes] | None = None
    started: float = 0.0

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            processes.command_line(self.arguments),
            cwd=settings.HOME,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=self.sockets,
            preexec_fn=self._prepare,
        )

    def _prepare(self) -> None:
        os.nice(self.niceness)
        # Ctrl-C reaches the whole group. A child that is still importing would die with a traceback.
        signal.signal(signal.SIGINT, signal.SIG_IGN)


class Supervisor:
    """Starts the processes on entry, restarts any that dies, and stops them all on exit."""

    def __init__(self, host: str, port: int) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self.socket = socket.create_server((host, port), family=family, backlog=1024)
        except (OSError, OverflowError) as error:
            raise UserError(f"Port {port} on {host} cannot be used ({error}). Try another with --port.") from error
        self.port: int = self.socket.getsockname()[1]
        self.stopping = False
        self.workers = {queue: f"{queue}-{os.getpid()}@{socket.gethostname()}" for queue in Queue.values}
        env, web = processes.environment(), processes.web(f"fd://{self.socket.fileno()}")
        self.children = [
            Child("web server", web, env, sockets=(self.socket.fileno(),)),
            Child("scheduler", processes.SCHEDULER, env),
            # Workers give way to the web server, so that participants' pages stay quick during a run.
            *(
                Child(f"{queue} worker", processes.worker(queue, name), env, niceness=5)
                for queue, name in self.workers.items()
            ),
        ]
        # It would otherwise take memory on every laptop that never trains.
        self.children[-1].is_wanted = _has_training

    def __enter__(self) -> Self:
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: setattr(self, "stopping", True))
        for child in self.children:
            if child.is_wanted():
                child.start()
        return self

    def __exit__(self, *exception: object) -> None:
        running = [child.process for child in self.children if child.process]
        for process in running:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in running:
            try:
                process.wait(max(0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self.socket.close()
        Worker.objects.filter(name__in=self.workers.values()).delete()

    def workers_are_up(self) -> bool:
        names = [self.workers[queue] for queue in ALWAYS_ATTENDED]
        return Worker.objects.alive().filter(name__in=names).count() == len(names)

    def watch(self, until: Callable[[], bool] = lambda: False) -> None:
        """Keep the processes running until a stop signal comes, or `until` holds."""
        while not self.stopping and not until():
            for child in self.children:
                ended = child.process and child.process.poll() is not None
                if ended and not self.stopping and time.monotonic() - child.started > RESTART_SECONDS:
                    logger.warning("The %s stopped unexpectedly, and is starting again.", child.name)
                    child.start()
                elif child.process is None and child.is_wanted():
                    child.start()
            time.sleep(0.2)
