import os
import shutil
import uuid
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest
from django.conf import settings
from django.core.cache import cache
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

from apps.errors import UserError
from apps.llm.hub import fetch_model
from apps.llm.local import LocalModel
from apps.llm.nli import EntailmentModel
from apps.projects.accounts import create_project
from apps.projects.models import User
from benchmarks.scripted import ScriptedServer
from tests.factories import make_run, make_study

hypothesis_settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("quick")

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def owner(db):
    return User.objects.create_user("owner")


@pytest.fixture
def project(owner):
    return create_project(name="Lab", owner=owner)


@pytest.fixture
def researcher(client, owner, project):
    """A client signed in as the project's owner."""
    client.force_login(owner, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def run(project):
    return make_run(project)


@pytest.fixture
def study(run):
    return make_study(run.project, run=run)


@pytest.fixture(scope="session")
def reference_data():
    if not (folder := os.environ.get("HEDGELAB_REFERENCE_DATA")):
        pytest.skip("Set HEDGELAB_REFERENCE_DATA to the folder of public data (see docs/developing.md).")
    return Path(folder)


@pytest.fixture(scope="session")
def model_folders():
    try:
        return [fetch_model(name, lambda done, total: None) for name in (settings.DEFAULT_MODEL, settings.JUDGE_MODEL)]
    except UserError as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def local_model(model_folders):
    return LocalModel(model_folders[0])


@pytest.fixture(scope="session")
def entailment(model_folders):
    return EntailmentModel(model_folders[1])


@pytest.fixture
def serve(transactional_db, model_folders, monkeypatch):
    """Starts scripted servers. Retries wait less, and the entailment model is not looked up again for each run."""
    monkeypatch.setattr("apps.endpoints.line.FIRST_DELAY", 0.002)
    folders = dict(zip((settings.DEFAULT_MODEL, settings.JUDGE_MODEL), model_folders, strict=True))
    monkeypatch.setattr("apps.endpoints.loaded.fetch_model", lambda name, report: folders[name])
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(ScriptedServer(*arguments, **options))


@pytest.fixture
def browser():
    path = os.environ.get("HEDGELAB_CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if not path:
        unavailable(
            "No browser was found. Install Chromium (Debian: apt-get install chromium), "
            "or set HEDGELAB_CHROMIUM to the path of Chromium or Chrome."
        )
    expect.set_options(timeout=20_000)  # Other tests share the cores.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def services():
    """The environment for a Hedgelab of its own: on a new database of the test server, if there is one."""
    env = {"HEDGELAB_MODEL": settings.DEFAULT_MODEL, "CELERY_BROKER_URL": os.environ["CELERY_BROKER_URL"]}
    if not (server := os.environ["DATABASE_URL"]):
        yield env
        return
    name = f"hedgelab_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield {**env, "DATABASE_URL": f"{server.rpartition('/')[0]}/{name}"}
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(autouse=True)
def _fresh_throttle():
    cache.clear()
