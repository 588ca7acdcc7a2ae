"""A PostgreSQL server of its own, on loopback, with default settings."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Self

import psutil
import psycopg


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def cpu_seconds(root: int) -> float:
    """Of a process and all under it, those that have ended too."""
    process = psutil.Process(root)
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


class Postgres:
    def __enter__(self) -> Self:
        self.folder, self.port = Path(mkdtemp()), free_port()
        self.programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
        self.user = None if os.getuid() else "postgres"  # It refuses to run as root.
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username=bench", "--auth=trust", "--encoding=UTF8", "--no-locale")
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if (self.folder / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", f"--log={self.folder}/log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")
        self.pid = int((self.folder / "postmaster.pid").read_text().split()[0])

    def stop(self) -> None:
        """As in a crash."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), "-D", str(self.folder), *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, user=self.user, cwd="/")

    def url(self, database: str) -> str:
        return f"postgres://bench@127.0.0.1:{self.port}/{database}"

    def execute(self, statement: str, database: str = "postgres") -> list[Any]:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def log_statements(self, is_on: bool) -> None:
        self.execute(f"ALTER SYSTEM SET log_statement = '{'all' if is_on else 'none'}'")
        self.execute("SELECT pg_reload_conf()")

    def statements(self) -> int:
        """Logged so far, with BEGIN and COMMIT."""
        return len(re.findall(r" LOG:  (?:statement|execute)", (self.folder / "log").read_text()))
