"""Participants under load. Django runs in this process too, on the site's own database, to set up and to check."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from random import Random
from threading import Event, Thread

import numpy as np
import psutil
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from apps.participants.models import ANALYSED, Response
from apps.projects.accounts import ensure_administrator, ensure_project
from apps.studies.items import file_items
from apps.studies.models import Study
from apps.studies.studies import create_study, edit_study, first_design, launch_study
from benchmarks import otree_peer
from benchmarks.crowd import ANSWER, Participant, together
from benchmarks.harness import Site
from benchmarks.postgres import Postgres, cpu_seconds
from benchmarks.report import Result, note, result

AT_ONCE, TRIALS = 50, otree_peer.ROUNDS
PAUSE, PAUSES = 10, 6


def new_study(site: Site, quota: int) -> tuple[Study, str]:
    rows = "".join(f'Question {n}?,"{ANSWER}",{n % 2},0.5,"{ANSWER}"\n' for n in range(100))
    items = file_items(
        "i.csv", f"question,response,correct,confidence,wording: other\n{rows}".encode(), "reading", None, 100
    )
    study = create_study(project=ensure_project(owner=ensure_administrator()), design=first_design("reading", items))
    study = edit_study(study=study, changes={"contact": "A benchmark.", "checks": 0, "quota": quota})
    launch_study(study=study, digest=study.design.digest)
    return study, site.url + reverse("consent", args=[study.slug])


def faults(study: Study, people: Sequence[Participant]) -> int:
    """Acknowledged answers that are not stored as they were given, and stored ones that nobody gave."""
    stored = Response.objects.filter(session__study=study, role="trial").values_list("session__token", "step", "record")
    ours = Counter((str(token), step, round(100 * record["perceived"])) for token, step, record in stored)
    given = Counter((p.url.split("/")[-2], *answer) for p in people for answer in p.acknowledged.items())
    return ((ours - given) + (given - ours)).total()


def _timed(work: Callable[[int], None], roots: Sequence[int]) -> tuple[float, float]:
    """Trials a second, and milliseconds of CPU a trial."""
    before, started = sum(map(cpu_seconds, roots)), time.perf_counter()
    together(AT_ONCE, work)
    seconds = time.perf_counter() - started
    return AT_ONCE * TRIALS / seconds, 1000 * (sum(map(cpu_seconds, roots)) - before) / (AT_ONCE * TRIALS)


def _statements(postgres: Postgres, take_part: Callable[[], None]) -> float:
    postgres.log_statements(True)
    time.sleep(0.5)
    before = postgres.statements()
    take_part()
    count = postgres.statements() - before
    postgres.log_statements(False)
    return count / TRIALS


def against_otree(site: Site, postgres: Postgres, folder: Path) -> list[Result]:
    postgres.execute("CREATE DATABASE otree")
    with otree_peer.otree(folder, postgres.url("otree")) as (url, process):
        *pages, warming, last = otree_peer.first_pages(url, AT_ONCE + 2)
        otree_peer.take_part(warming)
        their_rate, their_cpu = _timed(lambda n: otree_peer.take_part(pages[n]), [process, postgres.pid])
        their_statements = _statements(postgres, lambda: otree_peer.take_part(last))
        assert postgres.execute("SELECT count(perceived) FROM rate_player", "otree") == [((AT_ONCE + 2) * TRIALS,)]
    study, link = new_study(site, 100)
    people = [Participant.joining(link) for _ in range(AT_ONCE + 2)]
    people[-2].finish()
    rate, cpu = _timed(lambda n: people[n].finish(), [site.process.pid, postgres.pid])
    statements = _statements(postgres, people[-1].finish)
    assert not faults(study, people)
    line = "{}: {:.1f} trials a second, {:.1f} ms of CPU and {:.2f} statements a trial"
    note(line.format("oTree", their_rate, their_cpu, their_statements))
    note(line.format("Hedgelab", rate, cpu, statements))
    return [
        result("Trials a second, over oTree's", rate / their_rate, 4, at_least=True),
        result("CPU a trial, over oTree's", cpu / their_cpu, 0.25, at_least=False),
        result("SQL statements a trial", statements, 6, at_least=False),
    ]


def paced(site: Site, count: int, label: str) -> list[Result]:
    study, link = new_study(site, count)
    people = [
        person
        for own in together(10, lambda _: [Participant.joining(link) for _ in range(count // 10)])
        for person in own
    ]
    start = time.monotonic() + 2

    def take_part(number: int) -> None:
        first = start + PAUSE * Random(number).random()
        for turn in range(PAUSES):
            time.sleep(max(0, first + PAUSE * turn - time.monotonic()))
            people[number].answer()

    together(count, take_part)
    median, slow = 1000 * np.quantile([seconds for person in people for seconds in person.seconds], [0.5, 0.95])
    note(f"{label}: median {median:.0f} ms, {sum(person.retries for person in people)} retries")
    return [
        result(f"{label}, p95 in ms", slow, 200, at_least=False),
        result(f"{label}, answers lost or doubled", faults(study, people), 0, at_least=False),
    ]


def while_killing(site: Site) -> list[Result]:
    study, link = new_study(site, AT_ONCE)
    people, done, killed = [Participant.joining(link) for _ in range(AT_ONCE)], Event(), []

    def kill() -> None:
        while not done.wait(0.5):
            web = [
                each
                for each in site.processes()
                if each.status() != psutil.STATUS_ZOMBIE and "gunicorn" in each.cmdline()
            ]
            for worker in (each for each in web if each.ppid() != site.process.pid):
                worker.kill()
                killed.append(worker)

    (killer := Thread(target=kill)).start()
    try:
        together(AT_ONCE, lambda n: people[n].finish())
    finally:
        done.set()
        killer.join()
    note(f"{len(killed)} web processes were killed, and {sum(person.retries for person in people)} answers sent again")
    return [
        result("Answers lost or doubled under SIGKILL", faults(study, people) if killed else None, 0, at_least=False)
    ]


def balance(site: Site) -> list[Result]:
    """Those who drop out are made idle at once, in place of waiting half an hour."""
    (study, link), random = new_study(site, 205), Random(0)
    while people := [person for person in together(200, lambda _: Participant.joining(link)) if person.step]:
        staying = [person for person in people if random.random() >= 0.3]
        together(10, lambda n, own=staying: [person.finish() for person in own[n::10]])  # type: ignore[misc]
        study.sessions.filter(outcome="").update(held_until=timezone.now() - timedelta(minutes=1))
    cells = Counter(study.sessions.filter(ANALYSED).values_list("cell", flat=True))
    note(f"{study.sessions.count()} joined, and {cells.total()} finished in {len(cells)} cells")
    connection.close()
    spread = max(cells.values()) - min(cells.values()) if cells.total() == 205 else None
    return [result("Largest difference between finished cells", spread, 1, at_least=False)]
