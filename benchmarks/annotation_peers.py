"""Label Studio and Potato, each started by its own command, and asked what its own page asks."""

import json
import re
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2

from benchmarks.peers import serving
from benchmarks.postgres import free_port

LABEL_STUDIO, POTATO = "label-studio==1.23.2", "potato-annotation==2.12.1"
OFFLINE = {"COLLECT_ANALYTICS": "false", "LATEST_VERSION_CHECK": "false", "SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": ""}
LABEL = "first-person doubt"
CUE = {"start": 0, "end": 7, "text": "I think", "labels": [LABEL]}


def _client(port: int, **options: Any) -> httpx2.Client:
    hooks = {"response": [lambda reply: reply.is_redirect or reply.raise_for_status()]}
    url = f"http://127.0.0.1:{port}"
    return httpx2.Client(
        base_url=url, timeout=900, trust_env=False, follow_redirects=True, event_hooks=hooks, **options
    )


@contextmanager
def label_studio(programs: Path, folder: Path) -> Iterator[httpx2.Client]:
    port, token = free_port(), secrets.token_hex(20)
    command = ["start", "--no-browser", "--internal-host=127.0.0.1", f"--port={port}", f"--data-dir={folder}"]
    command += ["--username=a@example.org", f"--password={token}", f"--user-token={token}", "--enable-legacy-api-token"]
    with (
        serving([programs / "label-studio", *command], folder, OFFLINE, f"http://127.0.0.1:{port}/health"),
        _client(port, headers={"Authorization": f"Token {token}"}) as client,
    ):
        yield client


def import_tasks(client: httpx2.Client, interface: str, tasks: str) -> tuple[int, float]:
    """A new project's id, and the seconds that its tasks took."""
    project = client.post("/api/projects/", json={"title": "Hedges", "label_config": interface}).json()["id"]
    started = time.perf_counter()
    client.post(f"/api/projects/{project}/import", files={"file": ("tasks.json", tasks.encode())})
    return project, time.perf_counter() - started


def label_in_label_studio(client: httpx2.Client, project: int, steps: int) -> list[float]:
    marked = {"result": [{"from_name": "cue", "to_name": "text", "type": "labels", "value": CUE}]}
    task, seconds = client.get(f"/api/projects/{project}/next/").json(), []
    for _ in range(steps):
        started = time.perf_counter()
        client.post(f"/api/tasks/{task['id']}/annotations/", json=marked)
        task = client.get(f"/api/projects/{project}/next/").json()
        seconds.append(time.perf_counter() - started)
    assert client.get(f"/api/projects/{project}/").json()["num_tasks_with_annotations"] == steps
    return seconds


def label_in_potato(programs: Path, folder: Path, texts: Sequence[str], steps: int) -> list[float]:
    """Its page saves, asks to move on, and then loads itself again."""
    folder.mkdir()
    (folder / "texts.json").write_text(json.dumps([{"id": f"t{n}", "text": text} for n, text in enumerate(texts)]))
    settings = {
        "annotation_task_name": "Hedges",
        "task_dir": ".",
        "output_annotation_dir": "labels",
        "data_files": ["texts.json"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True},
        "num_annotators_per_item": 3,
        "max_annotations_per_user": steps + 1,
        "annotation_schemes": [{"annotation_type": "span", "name": "cue", "description": "Cues", "labels": [LABEL]}],
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    port, items, seconds = free_port(), [], []
    command: list[Path | str] = [programs / "potato", "start", "config.yaml", "--host=127.0.0.1", f"--port={port}"]
    span = {"schema": "cue", "name": LABEL, "start": 0, "end": 7, "value": "I think"}
    with serving(command, folder, {}, f"http://127.0.0.1:{port}/"), _client(port) as client:
        client.post("/register", data={"email": "simulated", "pass": secrets.token_hex(10)})
        page = client.get("/annotate").text
        for _ in range(steps):
            items.append(item := re.findall(r'id="instance_id"[^>]* value="(\w+)"', page)[0])
            started = time.perf_counter()
            client.post("/updateinstance", json={"instance_id": item, "annotations": {}, "span_annotations": [span]})
            client.post("/annotate", json={"action": "next_instance", "instance_id": item})
            page = client.get("/annotate").text
            seconds.append(time.perf_counter() - started)
    stored = json.loads((folder / "labels/simulated/user_state.json").read_text())
    assert len(set(items)) == len(stored["instance_id_to_span_to_value"]) == steps
    return seconds
