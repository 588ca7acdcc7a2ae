import json
import shutil
import sqlite3
import subprocess
import zipfile
from threading import Event, Thread
from unittest.mock import DEFAULT, patch

import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection
from django.urls import reverse

from apps.annotation.exports import files_of
from apps.errors import UserError
from apps.ops.backups import restore_backup, write_backup
from apps.participants.models import ParticipantSession, Response
from apps.projects.accounts import create_project, create_sign_in_link
from apps.projects.models import Project
from apps.runs.models import Sample
from benchmarks.harness import HEDGELAB, Site, environment
from benchmarks.postgres import Postgres
from tests.annotation.test_files import cue
from tests.factories import label_all, make_queue, make_study, take_part
from tests.sample_project import fill_project


def quietly(*progress):
    pass


def hedgelab(home, *arguments, **env):
    return subprocess.run([HEDGELAB, *map(str, arguments)], env=environment(home, env), capture_output=True, text=True)


def test_a_project_moves_between_the_two_databases_with_identical_exports(
    transactional_db, researcher, owner, study, tmp_path
):
    """From SQLite to PostgreSQL or, when the suite runs on PostgreSQL, the other way."""
    if not shutil.which("psql"):
        pytest.skip("It needs PostgreSQL's programs.")
    take_part(study, recruiter_id="someone")
    values, spans = fill_project(study), make_queue(study.project, "text\n😀 It may be.", "spans")
    label_all(spans, "Simulated", lambda item: {"spans": [cue(item.text, "may", scope="It may be")]})
    Sample.objects.update(logprobs=[-1e-07, -0.0, -2.5])
    paths = [f"runs/{study.run_id}/{name}.csv" for name in ("answers", "samples")]
    paths += [f"studies/{study.pk}/files/{name}/" for name in ("responses", "participants", "codebook", "model")]
    paths += [f"annotation/{queue.pk}/files/{name}" for queue in study.project.queues.all() for name in files_of(queue)]
    paths += [f"phrases/{values['lexicon_id']}.csv", f"runs/rewrites/{values['rewrite_id']}.csv"]
    paths += [f"runs/{study.run_id}/results/?download=expression.csv", f"studies/{study.pk}/?download=ratings.csv"]
    paths = [f"/projects/{study.project_id}/{path}" for path in paths]
    before, link = {path: researcher.get(path).getvalue() for path in paths}, create_sign_in_link(user=owner)
    write_backup(file := tmp_path / "laptop.zip", quietly)
    with Postgres() as postgres:
        env = {"DATABASE_URL": postgres.url("postgres")} if connection.vendor == "sqlite" else {}
        assert hedgelab(tmp_path / "home", "restore", file, **env).stdout.startswith("Restored")
        with Site(tmp_path, "serve", env=env) as site:
            site.get(link)
            assert {path: site.fetch(path) for path in paths} == before
            assert "Another" in site.post("/projects/", name="Another")
            assert "Stop it first" in hedgelab(tmp_path / "home", "restore", file, "--replace", **env).stderr


def test_a_backup_during_a_live_study_is_of_one_moment_and_holds_nobody_up(transactional_db, project, tmp_path):
    study, finished = make_study(project), Event()
    take_part(study, steps=3)

    def meanwhile():
        take_part(study, session=ParticipantSession.objects.get())
        connection.close()
        finished.set()

    def report(stage, done, total, unit):
        if done == 1:
            Thread(target=meanwhile).start()
            assert finished.wait(20)

    write_backup(tmp_path / "live.zip", report)
    assert Response.objects.count() == 21
    _, replaced = restore_backup(tmp_path / "live.zip", True, quietly)
    assert (Response.objects.count(), ParticipantSession.objects.get().due) == (3, 3)
    restore_backup(replaced, True, quietly)
    assert Response.objects.count() == 21


def test_restoring_overwrites_nothing_unasked_and_is_all_or_nothing(transactional_db, owner, run, tmp_path):
    write_backup(good := tmp_path / "good.zip", quietly)
    create_project(name="Made since", owner=owner)

    def changed(name, change):
        with zipfile.ZipFile(good) as source, zipfile.ZipFile(bad := tmp_path / "bad.zip", "w") as copy:
            for each in source.namelist():
                copy.writestr(each, change(source.read(each)) if each == name else source.read(each))
        return bad

    (cut := tmp_path / "cut.zip").write_bytes(good.read_bytes()[:-100])
    for file, may_replace, cause in (
        (lambda: good, False, "There is data here already"),
        (lambda: cut, True, "is damaged"),
        (lambda: changed("runs_sample.jsonl", lambda data: b""), True, "rows are missing"),
        (lambda: changed("manifest.json", lambda data: data.replace(b"0001_", b"0099_")), True, "newer Hedgelab"),
    ):
        with pytest.raises(UserError, match=cause):
            restore_backup(file(), may_replace, quietly)
        assert (Project.objects.count(), Sample.objects.count()) == (2, 40)
    with pytest.raises(UserError, match="exists already"):
        write_backup(good, quietly)


def test_a_backup_from_before_an_app_existed_is_upgraded_whole_or_not_at_all(transactional_db, run, owner, tmp_path):
    write_backup(now := tmp_path / "now.zip", quietly)
    with zipfile.ZipFile(now) as source, zipfile.ZipFile(old := tmp_path / "old.zip", "w") as copy:
        manifest = json.loads(source.read("manifest.json"))
        manifest["migrations"] = [node for node in manifest["migrations"] if node[0] != "training"]
        manifest["tables"] = {name: table for name, table in manifest["tables"].items() if "training_" not in name}
        for name in source.namelist():
            copy.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    create_project(name="Made since", owner=owner)

    def interrupt(stage, *progress):
        if stage == "Restoring":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        restore_backup(old, True, interrupt)
    assert (Project.objects.count(), Sample.objects.count()) == (2, 40)
    failing_once = patch("apps.ops.backups.call_command", wraps=call_command, side_effect=[IntegrityError, DEFAULT])
    with failing_once, pytest.raises(UserError):
        restore_backup(old, True, quietly)
    assert (Project.objects.count(), run.project.trainings.count()) == (2, 0)
    restore_backup(old, True, quietly)
    assert (Project.objects.count(), Sample.objects.count(), run.project.trainings.count()) == (1, 40, 0)


def test_accounts_alone_are_not_overwritten_unasked(transactional_db, owner, tmp_path):
    write_backup(file := tmp_path / "a.zip", quietly)
    with pytest.raises(UserError, match="There is data here already"):
        restore_backup(file, False, quietly)


def test_a_backup_does_not_first_upgrade_postgresql(tmp_path, services):
    if "DATABASE_URL" not in services:
        pytest.skip("It needs the suite to run on PostgreSQL.")
    assert hedgelab(tmp_path, "migrate", "projects", **services).returncode == 0
    assert "from an older Hedgelab" in hedgelab(tmp_path, "backup", **services).stderr


def test_an_upgrade_copies_the_embedded_database_first_and_ends_as_a_new_one_does(tmp_path):
    def schema(file):
        with sqlite3.connect(file) as database:
            tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
            columns = {
                (table, *row[1:4]) for table in tables for row in database.execute(f"PRAGMA table_info({table})")
            }
            indexes = [(table, row) for table in tables for row in database.execute(f"PRAGMA index_list({table})")]
            keys = {
                (t, row[2], row[4], *(c[2] for c in database.execute(f"PRAGMA index_info({row[1]})")))
                for t, row in indexes
            }
            return columns | keys

    old, new = tmp_path / "old", tmp_path / "new"
    assert hedgelab(old, "migrate", "runs").returncode == 0
    assert "before this upgrade" in hedgelab(old, "sign-in").stderr
    hedgelab(new, "sign-in")
    (copy,) = (old / "backups").iterdir()
    assert {row[0] for row in schema(copy)} & {"runs_run", "studies_study"} == {"runs_run"}
    assert schema(old / "hedgelab.sqlite3") == schema(new / "hedgelab.sqlite3")
    with sqlite3.connect(new / "hedgelab.sqlite3") as database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('runs', '0099_later', '2030-01-01')"
        )
    assert "newer Hedgelab" in hedgelab(new, "sign-in").stderr


def test_deleting_a_study_takes_its_title(researcher, study):
    take_part(study, recruiter_id="someone")
    url = reverse("delete-study", args=[study.project_id, study.pk])
    assert "nothing was deleted" in researcher.post(url, {"title": "delete"}, follow=True).text
    assert Response.objects.exists()
    researcher.post(url, {"title": study.title})
    assert (Response.objects.count(), study.project.studies.count(), study.run.answers.count()) == (0, 0, 8)
