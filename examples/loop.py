"""The whole loop through the API: questions, a run, its figures, a lexicon, hedging, asking, a study and annotation.

    HEDGELAB_TOKEN=hl_… python examples/loop.py http://127.0.0.1:8000

It uses the project's newest model, and writes its exports to the working folder. Its ratings and its participants
are made up, and are named so.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

API = f"{sys.argv[1].rstrip('/')}/api/v1/"
HEADERS = {"Authorization": f"Bearer {os.environ['HEDGELAB_TOKEN']}", "Content-Type": "application/json"}


def fetch(path: str, body: Any = None, method: str | None = None) -> bytes:
    """A GET is repeated while a job computes its answer."""
    request = Request(path if "://" in path else API + path, body and json.dumps(body).encode(), HEADERS, method=method)
    try:
        while (reply := urlopen(request)).status == 202 and body is None:
            if (job := json.load(reply))["state"] not in ("queued", "running", "done"):
                sys.exit(f"{path}: {job['error'] or job['state']}")
            time.sleep(1)
    except HTTPError as error:
        sys.exit(f"{path}: {error.read().decode()}")
    return bytes(reply.read())


def call(path: str, method: str | None = None, **body: Any) -> Any:
    return json.loads(fetch(path, body or None, method))


def every(path: str | None) -> list[Any]:
    rows: list[Any] = []
    while path:
        page = call(path)
        rows, path = rows + page["results"], page["next"]
    return rows


def finish(job: dict[str, Any]) -> None:
    while (job := call(f"jobs/{job['id']}/"))["state"] in ("queued", "running"):
        time.sleep(0.5)
    if job["state"] != "done":
        sys.exit(f"Job {job['id']} stopped: {job['error']}")


rows = [{"question": f"What is {n} plus 100?", "answer": n + 100} for n in range(1, 25)]
questions = call("question-sets/", name="Sums", rows=rows)
run = call("runs/", question_set=questions["id"], model=every("models/")[-1]["id"], resamples=10)
finish(run["job"])
print(len(every(f"runs/{run['id']}/answers/?limit=10")), "answers")
print("Accuracy:", call(f"runs/{run['id']}/metrics/")["metrics"]["accuracy"])

ratings = [
    {"phrase": phrase, "probability": p}
    for phrase, mean in (("likely", 70), ("unlikely", 20))
    for p in (mean - 5, mean + 5)
]
lexicon = call("lexicons/", name="Simulated ratings", rows=ratings)
(hedged,) = call("hedge/", texts=["The answer is 101."], confidences=[0.7], lexicon=lexicon["name"])["result"]
(read,) = call("read/", texts=[hedged["hedged"]], lexicon=lexicon["name"])["result"]
print(f"“{hedged['hedged']}” reads as {read['probability']:.0%}")

asked = call("ask/", question="What is 204 plus 100?", run=run["id"])
while (asked := call(asked["url"]))["status"] in ("queued", "running"):
    time.sleep(0.5)
print("Asked:", asked["result"]["hedged"] if asked["result"] else asked["detail"])

study = call("studies/", template="reading", run=run["id"])
study = call(path := f"studies/{study['id']}/", "PATCH", settings={"contact": "An example. Nobody is paid."})
finish(call(f"{path}simulate/", participants=20, repeats=0))
print(*call(f"{path}results/?mode=simulated")["summary"][:2])
print("Participants go to", call(f"{path}launch/", digest=study["digest"])["link"])

queue = call("queues/", name="How sure?", task="rating", run=run["id"])
finish(queue["job"])
print("An annotator goes to", call(f"queues/{queue['id']}/invite/", name="An example")["link"])

Path("answers.csv").write_bytes(fetch(f"runs/{run['id']}/files/answers/"))
Path("simulated-responses.csv").write_bytes(fetch(f"{path}files/responses/?mode=simulated"))
Path("label-studio.json").write_bytes(fetch(f"queues/{queue['id']}/files/label-studio.json/"))
