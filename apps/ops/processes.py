"""The programs that make up Hedgelab, as `hedgelab serve` and the commands for a server both start them."""

import os
import sys
from typing import NoReturn

from django.conf import settings

from apps.endpoints.registry import model_name

CELERY = ["celery", "--quiet", "--app=config.celery"]
SCHEDULER = [*CELERY, "beat"]


def web(bind: str, processes: int = 2) -> list[str]:
    options = ["--threads=4", "--preload", "--log-level=warning", "--no-control-socket", "--graceful-timeout=5"]
    return ["gunicorn", "config.wsgi", f"--bind={bind}", f"--workers={processes}", *options]


def worker(queues: str, name: str) -> list[str]:
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    return [*CELERY, "worker", "--pool=solo", *quiet, f"--queues={queues}", f"--hostname={name}"]


def command_line(program: list[str]) -> list[str]:
    """-P, and working in the data folder, keep a user's own config.py or apps/ from being imported in place of ours."""
    return [sys.executable, "-P", "-m", *program]


def environment() -> dict[str, str]:
    """The programs work in another folder, so relative paths are made whole for them."""
    return {
        **os.environ,
        "HEDGELAB_HOME": str(settings.HOME),
        "HEDGELAB_MODEL": model_name(settings.DEFAULT_MODEL),
        "HEDGELAB_JUDGE": model_name(settings.JUDGE_MODEL),
    }


def become(program: list[str]) -> NoReturn:
    env = environment()
    os.chdir(settings.HOME)
    os.execve(sys.executable, command_line(program), env)
