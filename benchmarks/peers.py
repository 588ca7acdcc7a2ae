"""Other tools, each in an environment of its own."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.crowd import fetch
from benchmarks.harness import wait_for

# Label Studio needs a NumPy that has no build for a newer one.
PYTHON = os.environ.get("PEER_PYTHON", "python3.13")


def install(folder: Path, *packages: str) -> Path:
    """The folder that has its programs."""
    subprocess.run([PYTHON, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr)
    return folder / "bin"


@contextmanager
def serving(command: Sequence[Path | str], folder: Path, env: Mapping[str, str], page: str) -> Iterator[int]:
    """Its process, once `page` is served. It gets no variable but those in `env`."""
    quiet, env = subprocess.DEVNULL, {"PATH": f"{Path(command[0]).parent}:/usr/bin:/bin", "HOME": str(folder), **env}
    server = subprocess.Popen(command, cwd=folder, env=env, stdout=quiet, stderr=quiet, start_new_session=True)

    def is_up() -> bool:
        with suppress(OSError):
            return bool(fetch(page))
        return False

    try:
        wait_for(is_up, Path(command[0]).name, 300)
        yield server.pid
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
