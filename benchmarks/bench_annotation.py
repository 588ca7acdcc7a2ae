"""Importing, labelling and exporting at scale, over HTTP against `hedgelab serve`. The labels are simulated."""

import json
import re
import time
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

import httpx2
import numpy as np

from benchmarks.crowd import together
from benchmarks.harness import Site, Visitor, apart, join_site, wait_for
from benchmarks.report import Result, note, report, result

TEXTS, RECORDS, STEPS = 100_000, 50_000, 300


def text_of(n: int) -> str:
    return f"I think that number {n} is probably the one that was meant, though the records of {1900 + n % 100} differ."


def make_queue(site: Site, file: str, data: str, **fields: object) -> tuple[int, float]:
    """Its id, and the seconds from sending the file until it can be worked on."""
    started, headers = time.perf_counter(), {"Authorization": f"Bearer {site.token}"}
    sent: dict[str, Any] = {"data": {"name": file, "task": "spans", **fields}, "files": {"file": (file, data.encode())}}
    queue = httpx2.post(f"{site.url}/api/v1/queues/", headers=headers, trust_env=False, timeout=60, **sent).json()
    while site.api(f"jobs/{queue['job']['id']}/")["state"] != "done":
        time.sleep(0.1)
    return queue["id"], time.perf_counter() - started


def label(site: Site, queue: int, name: str, most: int, skips: float = 0) -> list[float]:
    """The seconds that each label took to save, with the next item in hand."""
    person, random, seconds = Visitor(site.url), Random(name), list[float]()
    page = person.get(site.api(f"queues/{queue}/invite/", name=name)["link"])
    spans = json.dumps([{"start": 0, "end": 7, "text": "I think", "label": 1}])
    while len(seconds) < most and (step := re.search(r'name="step" value="(\d+)"', page)):
        action, started = "skip" if random.random() < skips else "save", time.perf_counter()
        page = person.post(
            f"/projects/1/annotation/{queue}/work/", {"X-Step": "1"}, step=step[1], action=action, spans=spans
        )
        seconds.append(time.perf_counter() - started)
    return seconds


def queries(site: Site, queue: int) -> int:
    from django.db import connection  # These need Django to have started.
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(headers={"Host": "localhost"})
    url = client.get(site.api(f"queues/{queue}/invite/", name="Counted")["link"].removeprefix(site.url))["Location"]
    client.get(url)
    with CaptureQueriesContext(connection) as made:
        client.post(url, {"step": 1, "action": "save", "spans": "[]"}, headers={"X-Step": "1"})
    return len(made)


def annotated(count: int) -> str:
    cue = {"type": "labels", "value": {"start": 0, "end": 7, "text": "I think", "labels": ["first-person doubt"]}}
    return json.dumps([{"data": {"text": text_of(n)}, "annotations": [{"result": [cue]}]} for n in range(count)])


def export(site: Site, queue: int, name: str) -> tuple[float, float]:
    """Seconds, and the most memory that a web process had."""
    started, most = time.perf_counter(), 0.0
    with site.open(f"/projects/1/annotation/{queue}/files/{name}") as reply:
        while reply.read(4_000_000):
            most = max(most, site.web_megabytes())
    return time.perf_counter() - started, most


def measure(folder: Path) -> list[Result]:
    with Site(folder, "serve") as site:
        join_site(folder)
        site.get(site.link)
        site.make_token()
        wait_for(site.is_healthy, "the workers")
        small, _ = make_queue(site, "small.csv", "\n".join(["text", *(f'"{text_of(n)}"' for n in range(100))]))
        large, importing = make_queue(
            site, "large.csv", "\n".join(["text", *(f'"{text_of(n)}"' for n in range(TEXTS))])
        )
        slow = 1000 * float(np.quantile(label(site, large, "Alone", STEPS), 0.95))
        counts = queries(site, small), queries(site, large)
        note(f"Queries to save and get the next, with 100 and {TEXTS:,} items: {counts}")

        shared, _ = make_queue(site, "shared.csv", "\n".join(["text", *(f'"{text_of(n)}"' for n in range(300))]))
        together(20, lambda n: label(site, shared, f"Simulated {n}", 10_000, skips=0.05))
        label(site, shared, "Last", 10_000)
        rows = site.get(f"/projects/1/annotation/{shared}/files/labels.jsonl").splitlines()
        labels = Counter(json.loads(row)["item"] for row in rows)

        few, many = (make_queue(site, "labels.json", annotated(count))[0] for count in (RECORDS // 10, RECORDS))
        found = {
            name: [export(site, queue, name) for queue in (few, many)]
            for name in ("labels.jsonl", "labels.csv", "labels.conll", "label-studio.json")
        }
        note(f"Seconds and MB for {RECORDS // 10:,} and {RECORDS:,} records: {found}")
    return [
        result("Save and next with 100,000 items, p95 in ms", slow, 50, at_least=False),
        result("Its queries, less those with 100 items", counts[1] - counts[0], 0, at_least=False),
        result(
            "Items without exactly 3 labels, 20 at once", sum(labels[n] != 3 for n in range(1, 301)), 0, at_least=False
        ),
        result("Importing 100,000 texts, in s", importing, 15, at_least=False),
        *(
            result(f"Exporting 50,000 records as {name}, in s", own[1][0], 5, at_least=False)
            for name, own in found.items()
        ),
        result(
            "Export's memory, over a tenth's", max(own[1][1] / own[0][1] for own in found.values()), 1.1, at_least=False
        ),
    ]


if __name__ == "__main__":
    report(lambda: apart(measure))
