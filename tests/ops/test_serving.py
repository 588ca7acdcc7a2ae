"""The whole program, with real workers, when things go wrong."""

import csv
import io
import json
import subprocess

import psutil

from benchmarks.harness import HEDGELAB, Site, environment, wait_for

RUN = "/projects/1/runs/1/"


def rows(site, name):
    return list(csv.DictReader(io.StringIO(site.get(f"{RUN}{name}.csv").removeprefix("\ufeff"), newline="")))


def test_a_run_survives_ctrl_c_and_a_killed_worker(tmp_path, services, model_folders):
    with Site(tmp_path, "demo", "--limit=40", env=services) as site:
        site.get(site.link)
        assert json.loads(site.get("/healthz"))["ok"]
        before = wait_for(lambda: rows(site, "answers"), "the first answers")
        processes = site.processes()
        assert site.interrupt() == 0
        assert len(processes) >= 6
        assert psutil.wait_procs(processes, timeout=2)[1] == []
        assert "Traceback" not in site.log.read_text()

    with Site(tmp_path, "demo", "--limit=40", env=services) as site:
        site.get(site.link)
        resumed_at = len(rows(site, "answers"))
        wait_for(lambda: len(rows(site, "answers")) > resumed_at, "the run to resume")
        next(process for process in site.processes() if "--queues=models" in process.cmdline()).kill()
        assert len(rows(site, "answers")) < 40
        wait_for(lambda: "Finished." in site.get(RUN), "another worker to finish the run", seconds=180)
        answers = rows(site, "answers")
        assert [int(row["item"]) for row in answers] == list(range(1, 41))
        assert all(row in answers for row in before)
        assert len(rows(site, "samples")) == 40 * 21
        assert "Run 2" not in site.get("/projects/1/runs/")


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
