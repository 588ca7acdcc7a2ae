"""The whole program, with real workers, when things go wrong."""

import csv
import io
import json
import shutil
import socket
import subprocess

import psutil

from benchmarks.harness import HEDGELAB, Site, environment, wait_for
from benchmarks.scripted import ScriptedServer
from tests.conftest import unavailable

RUN = "/projects/1/runs/1/"


def rows(site, name):
    return list(csv.DictReader(io.StringIO(site.get(f"{RUN}{name}.csv").removeprefix("\ufeff"), newline="")))


def test_a_run_survives_ctrl_c(tmp_path, services, model_folders):
    with Site(tmp_path, "demo", "--limit=24", env=services) as site:
        site.get(site.link)
        assert json.loads(site.get("/healthz"))["ok"]
        before = wait_for(lambda: rows(site, "answers"), "the first answers")
        processes = site.processes()
        assert site.interrupt() == 0
        assert len(processes) >= 6
        assert psutil.wait_procs(processes, timeout=2)[1] == []
        assert "Traceback" not in site.log.read_text()

    with Site(tmp_path, "demo", "--limit=24", env=services) as site:
        site.get(site.link)
        wait_for(lambda: "Finished." in site.get(RUN), "the run to resume and finish")
        answers = rows(site, "answers")
        assert [int(row["item"]) for row in answers] == list(range(1, 25))
        assert all(row in answers for row in before)
        assert len(rows(site, "samples")) == 24 * 21
        assert "Run 2" not in site.get("/projects/1/runs/")


def start_redis(port, folder):
    program = shutil.which("redis-server") or unavailable("Install Redis (Debian: apt-get install redis-server).")
    arguments = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    return subprocess.Popen([program, *arguments], cwd=folder, stdout=subprocess.DEVNULL)


def test_killing_workers_and_the_broker_repeats_only_calls_in_flight(tmp_path, services, model_folders):
    (tmp_path / "q.csv").write_text(
        "question,answer\n" + "".join(f"What is {i} plus 100?,{i + 100}\n" for i in range(60))
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env, in_flight = services | {"CELERY_BROKER_URL": f"redis://127.0.0.1:{port}/0"}, 8
    brokers = [start_redis(port, tmp_path)]
    try:
        with ScriptedServer("ollama", latency=0.03) as server, Site(tmp_path, "serve", env=env) as site:
            site.get(site.link)
            line = [HEDGELAB, "run", "q.csv", f"--base-url={server.url}", f"--concurrency={in_flight}"]
            command = subprocess.Popen(line, cwd=tmp_path, env=environment(tmp_path / "home", env))
            wait_for(lambda: len(server.work) > 200, "the command's calls")
            command.kill()
            wait_for(lambda: len(server.work) > 500, "a worker to take over")
            next(process for process in site.processes() if "--queues=models" in process.cmdline()).kill()
            brokers[0].kill()
            brokers[0].wait()
            assert len(server.work) < 60 * 21
            brokers.append(start_redis(port, tmp_path))
            wait_for(lambda: "Finished." in site.get(RUN), "another worker to finish the run")
            samples = [(int(row["item"]), int(row["sample"])) for row in rows(site, "samples")]
    finally:
        brokers[-1].kill()
    assert samples == [(item, number) for item in range(1, 61) for number in range(21)]
    assert len({(request.asked, request.body["seed"]) for request in server.work}) == 60 * 21
    assert len(server.work) <= 60 * 21 + 2 * in_flight


def test_without_the_model_the_site_starts_and_says_what_to_do(tmp_path, services):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "no-models")}
    with Site(tmp_path, "demo", env=services | offline) as site:
        site.get(site.link)
        wait_for(lambda: "The run stopped." in site.get(RUN), "the run to fail")
        page = site.get(RUN)
        env = environment(tmp_path / "home", services)
        invitation = subprocess.check_output([HEDGELAB, "sign-in", "new", "--create"], env=env, text=True)
        assert "sign in as <strong>new</strong>" in site.get(invitation.strip())
    assert "SmolLM2-135M-Instruct could not be downloaded: huggingface.co could not be reached" in page
    assert "Use another model" in page
