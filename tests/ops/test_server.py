"""A lab's server: its settings, several machines' processes, and faults in each of its parts."""

import csv
import io
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError

import pytest
import yaml

from benchmarks.crowd import Participant, together
from benchmarks.harness import HEDGELAB, Site, Visitor, environment, wait_for
from benchmarks.postgres import Postgres, free_port
from benchmarks.scripted import ScriptedServer, sums
from tests.ops.test_backups import hedgelab
from tests.ops.test_serving import start_redis

SECRET = "0123456789abcdef" * 4
COMPOSE = Path(__file__).parents[2] / "deploy/compose.yaml"
QUESTIONS = "question,answer\n" + "".join(f"What is {n} plus 100?,{n + 100}\n" for n in range(60))


def test_the_compose_files_settings_pass_djangos_deployment_check(tmp_path):
    text = COMPOSE.read_text()
    for name, value in {
        "HEDGELAB_DOMAIN": "lab.example.org",
        "HEDGELAB_SECRET_KEY": SECRET,
        "POSTGRES_PASSWORD": "pw",
    }.items():
        text = re.sub(rf"\$\{{{name}.*?\}}", value, text)
    checked = hedgelab(
        tmp_path, "check", "--deploy", "--fail-level=WARNING", **yaml.safe_load(text)["services"]["web"]["environment"]
    )
    assert checked.stdout == "System check identified no issues (0 silenced).\n", checked.stderr


@pytest.mark.parametrize(
    "env",
    [
        {"HEDGELAB_URL": "lab.example.org"},
        {"HEDGELAB_SECRET_KEY": "hunter2"},
        {"DATABASE_URL": "mysql://me:hunter2@localhost/db"},
        {"DATABASE_URL": "postgres://me:hunter2@localhost:port/db"},
        {"CELERY_BROKER_URL": "localhost:6379"},
        {"HEDGELAB_DEVICE": "gpu"},
        {
            "HEDGELAB_SECRET_KEY": "",
            "HEDGELAB_URL": "https://lab.example.org",
            "DATABASE_URL": "postgres://localhost/db",
        },
    ],
)
def test_a_bad_setting_stops_the_start_by_name_and_shows_no_password(tmp_path, env):
    stopped = hedgelab(tmp_path, "web", **env)
    assert (stopped.returncode, stopped.stderr.count("\n"), "hunter2" in stopped.stderr) == (1, 1, False)
    assert next(iter(env)) in stopped.stderr


def refusal(action):
    started = time.monotonic()
    with pytest.raises(HTTPError) as caught:
        action()
    assert time.monotonic() - started < 20, "It hung."
    return caught.value.code, caught.value.read().decode()


def open_study(site):
    study = site.api("studies/", template="meaning")
    study = site.api(f"studies/{study['id']}/", "PATCH", settings={"contact": "A test.", "checks": 0, "quota": 500})
    return site.api(f"studies/{study['id']}/launch/", digest=study["digest"])["link"]


def stored_and_acknowledged(site, people):
    rows = csv.DictReader(io.StringIO(site.get("/projects/1/studies/1/files/responses/").removeprefix("\ufeff")))
    stored = sorted(
        (int(row["step"]) - 1, round(100 * float(row["probability"]))) for row in rows if row["role"] != "instructions"
    )
    return stored, sorted(answer for person in people for answer in person.acknowledged.items())


@pytest.mark.whole
def test_two_machines_share_their_work_and_outlive_each_part(tmp_path, model_folders):
    (tmp_path / "q.csv").write_text(QUESTIONS)
    with ExitStack() as stack:
        postgres, server = (
            stack.enter_context(Postgres()),
            stack.enter_context(ScriptedServer("ollama", sums, latency=0.1)),
        )
        broker_port, ports = free_port(), {"one": free_port(), "two": free_port()}
        env = {
            "DATABASE_URL": postgres.url("postgres"),
            "CELERY_BROKER_URL": f"redis://127.0.0.1:{broker_port}/0",
            "HEDGELAB_SECRET_KEY": SECRET,
        }

        def kept(process):
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        def start(machine, *arguments):
            return kept(subprocess.Popen([HEDGELAB, *arguments], env=environment(tmp_path / machine, env)))

        broker = kept(start_redis(broker_port, tmp_path))
        workers = {machine: start(machine, "worker", "default", "models") for machine in ports}
        for machine, port in ports.items():
            start(machine, "web", f"--bind=127.0.0.1:{port}", "--processes=1")
        start("one", "scheduler")
        adding = ["run", tmp_path / "q.csv", f"--base-url={server.url}", "--concurrency=4", "--estimate"]
        assert hedgelab(tmp_path / "one", *adding, **env).returncode == 0
        one, two = (Visitor(f"http://127.0.0.1:{port}") for port in ports.values())
        wait_for(lambda: one.is_healthy() and two.is_healthy(), "both web processes")
        one.get(re.search(r"/sign-in/\S+", hedgelab(tmp_path / "two", "sign-in", **env).stdout)[0])
        one.make_token()
        two.token = one.token
        for cookie in one.cookies:
            two.cookies.set_cookie(cookie)

        rows = [
            {"text": f"It is {word} {n}.", "probability": p}
            for word, p in (("surely", 90), ("maybe", 30))
            for n in range(15)
        ]
        job = one.api("readers/", name="Ours", rows=rows)["job"]["id"]
        wait_for(lambda: two.api(f"jobs/{job}/")["state"] == "done", "the reader")

        def read(site):
            url = site.api("read/", texts=["It is surely 99."], reader="Ours")["url"]
            return wait_for(lambda: site.api(url.partition("/v1/")[2])["result"], "a reading")[0]["probability"]

        readings = []
        for machine, site in zip(ports, (one, two), strict=True):
            workers[machine].terminate()
            workers[machine].wait()
            readings.append(read(site))
            workers[machine] = start(machine, "worker", "default", "models")
        assert readings[0] == readings[1]

        link = open_study(one)
        people = [Participant.joining(link.replace(one.url, site.url), field="probability") for site in (one, two) * 3]
        model = next(each["id"] for each in one.api("models/")["results"] if each["provider"] != "local")
        run = two.api("runs/", question_set=1, model=model)
        wait_for(lambda: len(server.work) > 150, "the run's calls")
        together(6, lambda n: [people[n].answer() for _ in range(5)])

        postgres.stop()
        assert refusal(lambda: one.get("/projects/1/"))[1].count("The database does not answer") == 1
        assert refusal(lambda: two.api("runs/"))[0] == 503
        together(7, lambda n: postgres.start() if n == 6 else [people[n].answer() for _ in range(5)])

        broker.kill()
        broker.wait()
        waiting = one.api("queues/", name="Late", task="spans", rows=[{"text": "Maybe."}])
        assert "The broker does not answer" in two.get(f"/projects/1/annotation/{waiting['id']}/")
        kept(start_redis(broker_port, tmp_path))
        calls = len(server.work)
        wait_for(lambda: len(server.work) > calls + 40, "the run to go on")
        for machine in ports:
            workers[machine].kill()
            start(machine, "worker", "default", "models")
        assert len(server.work) < 60 * 21, "The run ended before the faults did."
        together(6, lambda n: people[n].finish())

        for each in (run, waiting):
            wait_for(lambda each=each: one.api(f"jobs/{each['job']['id']}/")["state"] == "done", "the jobs", 180)
        path = f"/projects/1/runs/{run['id']}/samples.csv"
        assert (samples := one.get(path)) == two.get(path)
        assert len(samples.splitlines()) == 1 + 60 * 21
        stored, acknowledged = stored_and_acknowledged(two, people)
        assert (stored, len(stored) > 100) == (acknowledged, True)


@pytest.mark.whole
def test_a_full_disk_is_named_and_loses_nothing(tmp_path, model_folders):
    (home := tmp_path / "home").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "none", home], capture_output=True).returncode:
        pytest.skip("It needs the right to mount a small file system.")
    (tmp_path / "q.csv").write_text(QUESTIONS)
    try:
        with ScriptedServer("ollama", sums, latency=0.05) as server, Site(tmp_path, "serve") as site:
            hedgelab(home, "run", tmp_path / "q.csv", f"--base-url={server.url}", "--concurrency=4", "--estimate")
            site.get(site.link)
            site.make_token()
            person = Participant.joining(open_study(site), field="probability")
            model = next(each["id"] for each in site.api("models/")["results"] if each["provider"] != "local")
            run = site.api("runs/", question_set=1, model=model)
            wait_for(lambda: len(server.work) > 100, "the run's calls")
            person.answer()
            with (filler := home / "filler").open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):  # noqa: PT012
                while True:
                    file.write(bytes(4096))
            rows, imported = [{"question": f"{n} " * 2000} for n in range(250)], []
            # The first few may fit in room that SQLite's log already has.
            attempts = (site.api("question-sets/", name=f"More {n}", rows=rows) for n in range(40))
            status, text = refusal(lambda: [imported.append(each) for each in attempts])
            assert (status, "The disk is full" in text) == (503, True)
            assert "disk is full" in site.get("/projects/1/runs/1/")
            assert "The disk is full" in refusal(lambda: site.get("/healthz"))[1]
            together(2, lambda n: person.finish() if n else (time.sleep(8), filler.unlink()))
            wait_for(lambda: site.api(f"runs/{run['id']}/")["job"]["state"] == "done", "the run to finish", 180)
            assert len(site.get("/projects/1/runs/1/samples.csv").splitlines()) == 1 + 60 * 21
            stored, acknowledged = stored_and_acknowledged(site, [person])
            assert (stored, len(site.api("question-sets/")["results"])) == (acknowledged, 1 + len(imported))
    finally:
        subprocess.run(["umount", "--lazy", home], check=True)
