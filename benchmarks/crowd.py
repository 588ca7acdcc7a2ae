"""Scripted participants over HTTP, on loopback. Each request has a connection of its own, as after a pause."""

import re
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode, urlsplit

ANSWER = (
    "It is likely that the answer is Canberra. The city was chosen as a compromise between Sydney and Melbourne, and "
    "was planned for the purpose. Parliament moved there from Melbourne some years after building began, and most "
    "departments followed over the next decades. It is the largest city of the country that lies inland."
)
PATIENCE = 120


def fetch(url: str, form: Mapping[str, object] | None = None, headers: Mapping[str, str] = {}) -> tuple[str, str]:
    """The address that redirects lead to, and its page."""
    address = urlsplit(url)
    connection = HTTPConnection(address.netloc, timeout=PATIENCE)
    try:
        sent = {"Content-Type": "application/x-www-form-urlencoded", "Connection": "close", **headers}
        connection.request(
            "GET" if form is None else "POST", url.partition(address.netloc)[2], urlencode(form or {}), sent
        )
        response = connection.getresponse()
        page, target = response.read().decode(), response.getheader("Location")
    finally:
        connection.close()
    if response.status >= 400:
        raise HTTPException(f"{response.status} from {url}")
    return fetch(f"http://{address.netloc}{target}" if target.startswith("/") else target) if target else (url, page)


def together[Result](count: int, act: Callable[[int], Result]) -> list[Result]:
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(act, range(count)))


@dataclass
class Participant:
    """Of ours. Like the page's script, it sends an answer again until the server replies."""

    url: str = ""
    step: int | None = None
    acknowledged: dict[int, int] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)
    retries: int = 0
    answers_in: str = "perceived"

    @classmethod
    def joining(cls, link: str, field: str = "perceived") -> Participant:
        """Past the instructions, or with no step if turned away."""
        person, form = (
            cls(answers_in=field),
            dict(re.findall(r'name="(token|version)" value="([^"]+)"', fetch(link)[1])),
        )
        if form:
            person.url, page = fetch(link, form)
            person._see(page)
        if person.step is not None:
            person._see(fetch(person.url, {"step": person.step}, {"X-Step": "1"})[1])
        return person

    def _see(self, page: str) -> None:
        self.step = int(found[1]) if (found := re.search(r'name="step" value="(\d+)"', page)) else None

    def answer(self) -> None:
        assert self.step is not None
        started, value = time.perf_counter(), hash((self.url, self.step)) % 101
        while True:
            try:
                page = fetch(
                    self.url, {"step": self.step, self.answers_in: value, "milliseconds": 900}, {"X-Step": "1"}
                )[1]
                break
            except OSError, HTTPException:
                if time.perf_counter() - started > PATIENCE:
                    raise
                self.retries += 1
                time.sleep(0.25)
        self.seconds.append(time.perf_counter() - started)
        self.acknowledged[self.step] = value
        self._see(page)

    def finish(self) -> None:
        while self.step is not None:
            self.answer()
