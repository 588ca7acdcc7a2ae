"""Start Hedgelab as a user would, for benchmarks and for tests of the whole program."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from http.cookiejar import CookieJar
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any, Self
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import django
import psutil

HEDGELAB = Path(sys.executable).with_name("hedgelab")


def wait_for[Found](probe: Callable[[], Found | None], what: str, seconds: float = 120) -> Found:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}")
        time.sleep(0.1)
    return found


def environment(home: Path, overrides: Mapping[str, str]) -> dict[str, str]:
    """This process's environment, without anything that could point at someone's real data."""
    ours = ("HEDGELAB_", "DATABASE_URL", "CELERY_", "DJANGO_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return {**inherited, "HEDGELAB_HOME": str(home), **overrides}


def join_site(folder: Path, env: Mapping[str, str] = {}) -> None:
    """Start Django here, on a site's own data."""
    own = environment(folder / "home", {"DJANGO_SETTINGS_MODULE": "config.settings", **env})
    os.environ.clear()
    os.environ.update(own)
    django.setup()


def apart[Found](part: Callable[[Path], Found]) -> Found:
    """In a new process and a new folder, since a process can start Django on one database only."""
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(part, Path(folder)).result()


class Visitor:
    """Someone at a site's address, with their cookies and perhaps a token for its API."""

    def __init__(self, url: str) -> None:
        self.url, self.cookies, self.token = url, CookieJar(), ""
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(self.cookies))

    def open(
        self, path: str, data: bytes | None = None, headers: Mapping[str, str] = {}, method: str | None = None
    ) -> Any:
        sent = {**headers, **({"Authorization": f"Bearer {self.token}"} if self.token else {})}
        return self._opener.open(
            Request(self.url + path.removeprefix(self.url), data, sent, method=method), timeout=120
        )

    def fetch(self, path: str, data: bytes | None = None, headers: Mapping[str, str] = {}) -> bytes:
        with self.open(path, data, headers) as reply:
            return bytes(reply.read())

    def get(self, path: str) -> str:
        """Fetch a page, keeping cookies. `get(site.link)` signs in."""
        return self.fetch(path).decode()

    def post(self, path: str, headers: Mapping[str, str] = {}, **form: object) -> str:
        token = next(cookie.value or "" for cookie in self.cookies if cookie.name == "csrftoken")
        return self.fetch(path, urlencode(form, doseq=True).encode(), {"X-CSRFToken": token, **headers}).decode()

    def make_token(self, project: int = 1) -> None:
        self.token = re.findall(r"hl_[\w-]{43}", self.post(f"/projects/{project}/ask/api/", name="A script"))[0]

    def api(self, path: str, method: str | None = None, /, **body: object) -> Any:
        data = json.dumps(body).encode() if body else None
        with self.open(f"/api/v1/{path}", data, {"Content-Type": "application/json"}, method) as reply:
            return json.load(reply)

    def is_healthy(self) -> bool:
        with suppress(OSError):
            return bool(self.get("/healthz"))
        return False


class Site(Visitor):
    """`hedgelab demo` or `hedgelab serve` on a free loopback port, in a process group of its own."""

    def __init__(self, folder: Path, *arguments: str, env: Mapping[str, str] = {}, program: Path = HEDGELAB) -> None:
        self.log = folder / "output.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [program, *arguments, "--port=0", "--no-browser"],
                cwd=folder,
                env=environment(folder / "home", env),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        super().__init__("")

    def __enter__(self) -> Self:
        try:
            link = wait_for(self._link, "the sign-in link")
        except BaseException:
            self.kill()
            raise
        self.link, self.url = link[0], link[1]
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()

    def _link(self) -> re.Match[str] | None:
        if self.process.poll() is not None:
            raise RuntimeError(f"Hedgelab did not start:\n{self.log.read_text()}")
        return re.search(r"(http://127\.0\.0\.1:\d+)/sign-in/\S+(?=\n)", self.log.read_text())

    def processes(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def web_megabytes(self) -> float:
        """The resident memory of its largest web process."""
        alive = (each for each in self.processes() if each.status() != psutil.STATUS_ZOMBIE)
        return max(each.memory_info().rss for each in alive if "gunicorn" in each.cmdline()) / 1e6

    def interrupt(self) -> int:
        """Press Ctrl-C, and return the exit status."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(30)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class MemoryWatch:
    """The peak resident memory of a site, in gigabytes: in its `largest` process, and in `total`."""

    def __init__(self, site: Site) -> None:
        self.site, self.largest, self.total = site, 0.0, 0.0
        self._stopped = Event()
        self._thread = Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._stopped.wait(0.1):
            with suppress(psutil.NoSuchProcess):
                sizes = [process.memory_info().rss / 1e9 for process in self.site.processes()]
                self.largest, self.total = max(self.largest, *sizes), max(self.total, sum(sizes))
