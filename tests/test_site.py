"""Checks that hold for every address of the site."""

import io
import logging
import re
from html import unescape
from urllib.parse import urljoin

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.projects.accounts import create_api_token
from apps.projects.models import User
from apps.questions.models import Question
from apps.runs.models import Answer, Sample, Wording
from tests.factories import (
    make_run,
    make_study,
    read_csv,
    take_part,
)
from tests.sample_project import API, IN_A_PROJECT, MARKUP, addresses, fill_project


def pages(client, study):
    responses = {
        name: client.get(url, follow=True) for name, url in addresses(fill_project(study), IN_A_PROJECT).items()
    }
    return {
        name: page.text
        for name, page in responses.items()
        if page.status_code != 405 and "html" in page["Content-Type"]
    }


def with_token(client, project):
    client.defaults["HTTP_AUTHORIZATION"] = (
        f"Bearer {create_api_token(membership=project.memberships.earliest('pk'), name='App')}"
    )


def test_every_page_has_one_heading_and_keeps_users_text_as_text(researcher, study):
    User.objects.update(is_superuser=True)
    Question.objects.update(text=MARKUP, accepted=[MARKUP], domain=MARKUP)
    Answer.objects.update(response=MARKUP)
    for model in (Sample, Wording):
        model.objects.update(text=MARKUP)
    study.project.question_sets.update(name=MARKUP)
    texts = dict.fromkeys(("title", "consent", "contact", "debrief", "instructions", "questionnaire"), MARKUP)
    study = make_study(study.project, run=study.run, **texts)
    finished, midway = take_part(study), take_part(study, steps=2)
    shown = pages(researcher, study)
    for session in (finished, midway):
        shown[session.token] = researcher.get(reverse("participate", args=[session.token])).text
    shown["consent"] = researcher.get(reverse("consent", args=[study.slug])).text
    assert {name: page.count("<h1") for name, page in shown.items()} == dict.fromkeys(shown, 1)
    assert [name for name, page in shown.items() if "<script>alert" in page] == []
    assert "&lt;script&gt;alert(1)&lt;/script&gt;{{ 7|add:7 }}" in shown["answer"]
    export = read_csv(researcher.get(reverse("study-file", args=[study.project_id, study.pk, "responses"])))
    assert export[1]["question"] == export[1]["text"] == f"'{MARKUP}"


def test_no_cell_of_any_csv_file_is_a_formula(researcher, study):
    Question.objects.update(text=MARKUP, domain=MARKUP)
    Answer.objects.update(response=MARKUP)
    for model in (Sample, Wording):
        model.objects.update(text=MARKUP)
    take_part(study := make_study(study.project, run=study.run, title=MARKUP))
    files = []
    for url in addresses(fill_project(study), IN_A_PROJECT).values():
        if (response := researcher.get(url, follow=True)).streaming:
            files.append(response)
        elif response.status_code == 200:
            links = set(re.findall(r'href="([^"]*\.csv)"', response.text))
            files += [researcher.get(urljoin(response.request["PATH_INFO"], unescape(link))) for link in links]
    rows = [row for file in files if "csv" in file["Content-Type"] for row in read_csv(file)]
    cells = {cell for row in rows for cell in (*row, *row.values()) if cell}
    assert len(files) > 30
    assert f"'{MARKUP}" in cells
    assert [cell for cell in cells if cell.startswith(("=", "@", "+"))] == []


def test_no_pages_query_count_grows_with_the_data(researcher, study):
    def query_counts(study):
        counts = {}
        for name, url in addresses(fill_project(study), IN_A_PROJECT | API).items():
            researcher.get(url)  # A report is computed on its first visit.
            with CaptureQueriesContext(connection) as queries:
                researcher.get(url)
            counts[name] = len(queries)
        return counts

    with_token(researcher, study.project)
    make_study(study.project)
    take_part(study)
    small = query_counts(study)
    larger = make_study(study.project, run=make_run(study.project, size=24))
    for _ in range(3):
        take_part(larger)
    assert query_counts(larger) == small


def test_the_manual_is_served_with_links_that_work(researcher):
    shown = {file.name: researcher.get(f"/manual/{file.name}").text for file in settings.MANUAL.glob("*.md")}
    links = {link for page in shown.values() for link in re.findall(r'href="([\w-]+\.md)(?:#([\w-]+))?"', page)}
    assert len(links) > 8
    assert [(page, anchor) for page, anchor in links if f'id="{anchor or "main"}"' not in shown[page]] == []


def test_health_needs_workers(client, db):
    assert client.get("/healthz").status_code == 503


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out


def test_the_log_keeps_no_secret_link(client, monkeypatch):
    def away(*arguments, **options):
        raise OperationalError("The database is away.")

    monkeypatch.setattr("apps.participants.views._session_at", away)
    (handler,) = (each for each in logging.root.handlers if each.name == "stderr")
    monkeypatch.setattr(handler, "stream", log := io.StringIO())
    client.raise_request_exception = False
    assert client.get(reverse("participate", args=["a-secret-key"])).status_code == 503
    assert ("/participate/…" in log.getvalue(), "a-secret-key" in log.getvalue()) == (True, False)
