import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import reverse
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error

from apps.api.auth import Throttle
from apps.projects.jobs import cancel_job
from benchmarks.harness import HEDGELAB, Site, environment
from benchmarks.scripted import ScriptedServer, sums
from tests.asking.test_asking import api_of
from tests.factories import do_jobs, take_part
from tests.sample_project import KEYS, fill_project

EXAMPLE = Path(__file__).parents[2] / "examples/loop.py"


def test_the_example_drives_the_whole_loop(tmp_path, services, model_folders):
    (tmp_path / "q.csv").write_text("question,answer\nWhat is 1 plus 100?,101\n")
    with ScriptedServer("vllm", sums) as server, Site(tmp_path, "serve", env=services) as site:
        adding = [HEDGELAB, "run", "q.csv", f"--base-url={server.url}", "--estimate"]
        site.get(site.link)
        site.get("/projects/1/models/")
        subprocess.run(adding, cwd=tmp_path, env=environment(tmp_path / "home", services), check=True)
        site.make_token()
        env = os.environ | {"HEDGELAB_TOKEN": site.token}
        printed = subprocess.check_output([sys.executable, EXAMPLE, site.url], cwd=tmp_path, env=env, text=True)
        assert "I agree to take part" in site.get(re.search(r"Participants go to (\S+)", printed)[1])
    assert all(words in printed for words in ("24 answers", "reads as 72%", "304", "from 20 simulated participants"))
    assert {row["mode"] for row in csv.DictReader((tmp_path / "simulated-responses.csv").open())} == {"simulated"}


def test_the_schema_is_valid_and_the_reference_shows_it(client, db):
    GENERATOR_STATS.reset()
    validate_schema(schema := SchemaGenerator().get_schema(public=True))
    assert not GENERATOR_STATS
    page = client.get(reverse("reference")).text
    assert all(f"<code>{path}</code>" in page for path in schema["paths"])
    assert "<code>resamples</code>" in page


@pytest.mark.whole
@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_schemathesis_finds_no_server_error(client, study, mode, monkeypatch, request):
    """Most ids are made real, or nearly every call would end at a 404. Each call is rolled back."""
    monkeypatch.setattr(Throttle, "allow_request", lambda *arguments: True)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
        request.addfinalizer(lambda signal=signal: signal.connect(close_old_connections))
    take_part(study)
    values, headers = fill_project(study), {"Authorization": api_of(study.project).defaults["HTTP_AUTHORIZATION"]}
    real = {
        "run": values["run_id"],
        "question_set": values["set_id"],
        "model": study.run.endpoint_id,
        "lexicon": values["lexicon_id"],
    }
    statuses = set()
    for found in schemathesis.openapi.from_wsgi(reverse("schema"), get_wsgi_application()).get_all_operations():
        operation = found.ok()

        @settings(max_examples=40, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 4))
        def check(case, luck):
            if luck and "id" in (case.path_parameters or {}):
                case.path_parameters["id"] = values[KEYS[case.operation.path.split("/")[3]]]
            if luck and isinstance(case.body, dict):
                case.body |= {name: key for name, key in real.items() if type(case.body.get(name)) is int}
            with transaction.atomic():
                statuses.add((response := case.call(headers=headers)).status_code)
                transaction.set_rollback(True)
            case.validate_response(response, checks=[not_a_server_error])

        if mode == schemathesis.GenerationMode.POSITIVE or operation.body or operation.query:
            check()
    assert statuses >= ({200, 201, 202, 400, 404} if mode == schemathesis.GenerationMode.POSITIVE else {400})


def test_lists_come_in_pages_and_calls_are_throttled(run, monkeypatch):
    api, url, items = api_of(run.project), f"/api/v1/runs/{run.pk}/answers/?limit=3", []
    monkeypatch.setattr(Throttle, "THROTTLE_RATES", {"member": "3/min"})
    while url:
        page = api.get(url).json()
        url, items = page["next"], [*items, [(row["item"], row["correct"]) for row in page["results"]]]
    assert items == [[(1, True), (2, False), (3, True)], [(4, False), (5, True), (6, False)], [(7, True), (8, False)]]
    refused = api_of(run.project).get("/api/v1/runs/")
    assert (refused.status_code, int(refused["Retry-After"]) > 0) == (429, True)


def test_a_table_comes_as_a_file_or_as_rows(project):
    api, file = api_of(project), SimpleUploadedFile("q.csv", "Frage;answer\nWer?;Jörg".encode())
    made = api.post("/api/v1/question-sets/", {"name": "Mine", "file": file, "columns.question": "Frage"}).json()
    assert api.get(f"/api/v1/question-sets/{made['id']}/questions/").json()["results"][0]["answer"] == ["Jörg"]
    refused = api.post(
        "/api/v1/question-sets/",
        {"name": "Bad", "rows": [{"question": "a"}, {"question": "", "answer": "b"}]},
        "application/json",
    )
    assert (refused.status_code, "row 2" in refused.json()["detail"], project.question_sets.count()) == (400, True, 1)


@pytest.mark.parametrize(
    ("resource", "rows", "made"),
    [
        ("question-sets", "question,answer\nWho?,Ann\nWhy?,Because", {"size": 2}),
        ("lexicons", "phrase,probability\nlikely,70\nlikely,80\nunlikely,20", {"size": 2, "ratings": 3}),
        ("readers", "text,probability\n" + "".join(f"It is {n}.,{50 + n}\n" for n in range(25)), {"texts": 25}),
    ],
)
def test_a_large_file_is_imported_by_a_job(project, monkeypatch, resource, rows, made):
    monkeypatch.setattr("apps.api.importing.MOST_BYTES_AT_ONCE", 1)
    api = api_of(project)

    def job_for(text):
        sent = api.post(f"/api/v1/{resource}/", {"name": "Mine", "file": SimpleUploadedFile("f.csv", text.encode())})
        url = f"/api/v1/jobs/{sent.json()['id']}/"
        assert (sent.status_code, api.get(url).json()["result"]) == (202, None)
        do_jobs()
        return api.get(url).json()

    assert api.get(job_for(rows)["result"]).json().items() >= ({"name": "Mine"} | made).items()
    assert not project.uploads.exists()
    refused = job_for(f"{rows}\na,b,c,d")
    assert (refused["state"], refused["result"], "more cells" in refused["error"]) == ("failed", None, True)


def test_a_large_runs_metrics_come_from_a_job_and_follow_a_mark(run, researcher, monkeypatch):
    monkeypatch.setattr("apps.api.runs.MOST_ROWS_AT_ONCE", 1)
    api, url = api_of(run.project), f"/api/v1/runs/{run.pk}/metrics/"
    for accuracy in (0.5, 0.375):
        assert api.get(url).status_code == 202
        do_jobs()
        assert api.get(url).json()["metrics"]["accuracy"]["value"] == accuracy
        researcher.post(reverse("mark-answer", args=[run.project_id, run.pk, 1]), {"mark": "wrong"})


def test_a_cancelled_result_is_not_waited_for_until_the_run_changes(run, monkeypatch):
    monkeypatch.setattr("apps.api.runs.MOST_ROWS_AT_ONCE", 1)
    api, url = api_of(run.project), f"/api/v1/runs/{run.pk}/metrics/"
    cancel_job(job=run.project.jobs.get(pk=api.get(url).json()["id"]))
    assert api.get(url).status_code == 409
    run.note_change()
    assert api.get(url).status_code == 202
    do_jobs()
    assert api.get(url).status_code == 200


def test_a_launched_study_is_frozen_here_too(study):
    api, url = api_of(study.project), f"/api/v1/studies/{study.pk}/"
    assert "cannot be set" in api.patch(url, {"settings": {"trials": 3}}, "application/json").json()["detail"]
    changed = api.patch(url, {"settings": {"quota": 9}, "is_open": False}, "application/json").json()
    assert (changed["settings"]["quota"], changed["state"]) == (9, "Closed")
