"""Every page, endpoint and command, on a small project and a large one, in the embedded database.

It takes about six minutes on two cores, and 3 GB of disk.
"""

import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.error import HTTPError

import numpy as np

from benchmarks import breadth_commands
from benchmarks.harness import Site, apart, join_site
from benchmarks.report import Result, note, report, result

VISITS = 20
# These would end the visit, or remove what others need.
NOT_POSTED = {
    "sign-out",
    "remove-member",
    "revoke-token",
    "remove-endpoint",
    "test-endpoint",
    "resume-job",
    "pose-two-choice",
    "fit-reader-on-studies",
    "fit-lexicon-on-studies",
    "retry-run",
}


class Timing(NamedTuple):
    """Milliseconds until the page is whole, or a download has begun. `job` is the seconds of any that made it."""

    first: float
    slow: float
    job: float
    queries: int


def _visit(site: Site, url: str) -> tuple[float, int, bool]:
    """Milliseconds, the status, and whether a job is still computing it."""
    started = time.perf_counter()
    try:
        with site.open(url) as reply:
            page = reply.read(1000 if reply.headers["Content-Disposition"] else None)
    except HTTPError as error:
        if error.code != 405:
            raise
        return 0, 405, False
    return 1000 * (time.perf_counter() - started), reply.status, reply.status == 202 or b"computed once" in page


def _time_routes(site: Site, values: dict[str, Any]) -> tuple[dict[str, Timing], float]:
    from django.db import connection  # These need Django to have started.
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from tests.sample_project import addresses

    client = Client(headers={"Host": "localhost", "Authorization": f"Bearer {site.token}"})
    client.cookies.load({cookie.name: cookie.value or "" for cookie in site.cookies})
    found, posted, memory = {}, {}, 0.0
    for name, url in addresses(values).items():
        started, (first, status, is_waiting) = time.perf_counter(), _visit(site, url)
        if status == 405:
            posted[name] = url
            continue
        job = 0.0
        while is_waiting and job < 600:
            time.sleep(1)
            job, is_waiting = time.perf_counter() - started, _visit(site, url)[2]
        slow = float(np.quantile([_visit(site, url)[0] for _ in range(VISITS)], 0.95))
        with CaptureQueriesContext(connection) as made:
            client.get(url)
        found[name], memory = Timing(first, slow, job, len(made)), max(memory, site.web_megabytes())
    for name in sorted(posted.keys() - NOT_POSTED):
        started = time.perf_counter()
        with suppress(HTTPError):
            site.post(posted[name])
        found[f"{name} (POST)"] = Timing(taken := 1000 * (time.perf_counter() - started), taken, 0, 0)
    return found, memory


def _project(is_large: bool, folder: Path) -> tuple[dict[str, Timing], float]:
    sys.path.insert(0, str(Path(__file__).parents[1]))  # A dependency installs a `tests` package of its own.
    join_site(folder)
    from apps.ops.upgrading import upgrade  # These need Django to have started.
    from benchmarks.breadth_project import grow, small_project

    upgrade()
    values = small_project()
    if is_large:
        grow(values)
    with Site(folder, "serve", env={"HEDGELAB_API_RATE": "100000"}) as site:
        site.get(site.link)
        site.make_token()
        found = _time_routes(site, values)
        site.interrupt()
    note(f"Commands on the {'large' if is_large else 'small'} project:")
    breadth_commands.time_commands(folder, values)
    return found


def measure() -> list[Result]:
    (small, _), (large, memory) = (apart(partial(_project, is_large)) for is_large in (False, True))
    note(f"{'Route':<34}{'small p95':>10}{'large p95':>10}{'first':>8}{'job, s':>8}  queries")
    for name, own in sorted(large.items(), key=lambda each: -each[1].slow):
        times = f"{small[name].slow:>10.0f}{own.slow:>10.0f}{own.first:>8.0f}{own.job:>8.0f}"
        note(f"{name:<34}{times}  {small[name].queries}, {own.queries}")
    return [
        result(
            "Slowest route's p95, small project, in ms", max(own.slow for own in small.values()), 300, at_least=False
        ),
        result(
            "Slowest route's p95, large project, in ms", max(own.slow for own in large.values()), 300, at_least=False
        ),
        result(
            "Routes whose queries grew",
            sum(own.queries > small[name].queries for name, own in large.items()),
            0,
            at_least=False,
        ),
        result("Largest web process, in MB", memory, 250, at_least=False),
        *apart(breadth_commands.refusals),
    ]


if __name__ == "__main__":
    report(measure)
