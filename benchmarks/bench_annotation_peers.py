"""Annotation beside Label Studio and Potato, one at a time, over HTTP. The labels are simulated."""

import json
import time
from pathlib import Path
from statistics import median

from benchmarks import annotation_peers as peers
from benchmarks.bench_annotation import annotated, export, label, make_queue, text_of
from benchmarks.harness import Site, apart, wait_for
from benchmarks.peers import install
from benchmarks.report import Result, note, report, result

SIZES, RECORDS, STEPS = (1_000, 50_000), 10_000, 100
STEP, IMPORT, EXPORT = "Save and next of {:,}", "Importing {:,}", f"Exporting {RECORDS:,}"


def measure(folder: Path) -> list[Result]:
    programs = {name: install(folder / name, name) for name in (peers.LABEL_STUDIO, peers.POTATO)}
    texts = {size: [text_of(n) for n in range(size)] for size in SIZES}
    tasks = {size: json.dumps([{"data": {"text": text, "question": ""}} for text in texts[size]]) for size in SIZES}
    ours, studio, potato = (dict[str, float]() for _ in range(3))

    with Site(folder, "serve") as site:
        site.get(site.link)
        site.make_token()
        wait_for(site.is_healthy, "the workers")
        labelled, _ = make_queue(site, "labels.json", annotated(RECORDS))
        ours[EXPORT], _ = export(site, labelled, "label-studio.json")
        files = f"/projects/1/annotation/{labelled}/files"
        interface, exported = site.get(f"{files}/label-studio.xml"), site.get(f"{files}/label-studio.json")
        for size in SIZES:
            queue, ours[IMPORT.format(size)] = make_queue(site, "tasks.json", tasks[size])
            ours[STEP.format(size)] = median(label(site, queue, "Simulated", STEPS))

        with peers.label_studio(programs[peers.LABEL_STUDIO], folder) as client:
            project, _ = peers.import_tasks(client, interface, exported)
            started = time.perf_counter()
            returned = client.get(f"/api/projects/{project}/export", params={"exportType": "JSON"}).text
            studio[EXPORT] = time.perf_counter() - started
            for size in SIZES:
                project, studio[IMPORT.format(size)] = peers.import_tasks(client, interface, tasks[size])
                studio[STEP.format(size)] = median(peers.label_in_label_studio(client, project, STEPS))

        back, _ = make_queue(site, "returned.json", returned)
        rows = site.get(f"/projects/1/annotation/{back}/files/labels.jsonl").splitlines()
        kept = sum([span["text"] for span in json.loads(row)["spans"]] == [peers.CUE["text"]] for row in rows)

    for size in SIZES:
        seconds = peers.label_in_potato(programs[peers.POTATO], folder / f"potato-{size}", texts[size], STEPS)
        potato[STEP.format(size)] = median(seconds)
    for name, own in (("Hedgelab", ours), ("Label Studio", studio), ("Potato", potato)):
        note(f"{name}, in seconds: { ({what: round(value, 4) for what, value in own.items()}) }")
    best = {what: min(value, potato.get(what, value)) for what, value in studio.items()}
    return [
        *(result(f"{what}, the best peer over ours", best[what] / ours[what], 2, at_least=True) for what in ours),
        result("Labels lost or added by way of Label Studio", abs(RECORDS - kept), 0, at_least=False),
    ]


if __name__ == "__main__":
    report(lambda: apart(measure))
