"""Checks that hold for every address of the site."""

import re
import uuid

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from apps.asking.enquiries import enquire
from apps.endpoints.registry import ensure_server
from apps.phrases.models import Toolkit
from apps.projects.accounts import create_api_token, create_project
from apps.projects.models import Membership, User
from apps.projects.uploads import store_upload
from apps.questions.models import Question
from apps.runs.models import Answer, Sample, Wording
from apps.runs.rewriting import start_rewrite
from apps.training.recipe import Recipe
from apps.training.starting import start_training
from tests.factories import (
    do_jobs,
    join,
    label_all,
    make_lexicon,
    make_queue,
    make_run,
    make_study,
    make_trials,
    read_csv,
    sum_questions,
    take_part,
)

ROUTES = {
    pattern.name: [*group.pattern.converters, *pattern.pattern.converters]
    for group in get_resolver().url_patterns
    for pattern in group.url_patterns
}
MARKUP = "=<script>alert(1)</script>{{ 7|add:7 }}"
PUBLIC = {"sign-in", "sign-in-link", "sign-out", "consent", "participate", "stop", "delete-answers", "health"}
API = {name for name in ROUTES if name.startswith("api-")}
IN_A_PROJECT = [name for name, arguments in ROUTES.items() if "project_id" in arguments]


def addresses(study, project=None):
    """An address for every project route, naming the study's own rows."""
    trial_set = make_trials(
        study.project, f"model,question,correct,confidence\n{MARKUP},{MARKUP},1,.5\nb,q{study.pk},0,.2"
    )
    endpoint = ensure_server(project=study.project, base_url="http://127.0.0.1:9/v1", model=MARKUP)
    prompt, _ = study.project.prompts.get_or_create(slug="blank", defaults={"name": MARKUP, "text": MARKUP})
    study.project.runs.filter(pk=study.run_id).update(sweep=(sweep := uuid.uuid4()))
    make_lexicon(study.project, "likely,unlikely\n70,20", MARKUP)
    lexicon = make_lexicon(study.project, f"phrase,probability\n{MARKUP},50\n{MARKUP},60\nlikely,70\nlikely,80", MARKUP)
    rewrite = start_rewrite(run=study.run, toolkit=Toolkit(lexicon=lexicon), source="intrinsic")
    enquiry = enquire(
        project=study.project, kind="read", toolkit=Toolkit(lexicon=lexicon), given={"texts": [MARKUP] * 3000}
    )
    do_jobs()
    create_api_token(membership=(membership := study.project.memberships.earliest("pk")), name=MARKUP)
    queue = make_queue(study.project, run=study.run, name=MARKUP)
    label_all(queue, MARKUP, lambda item: {"probability": 0.5}, most=2)
    training = start_training(question_set=sum_questions(study.project, 12), base=study.run.endpoint, recipe=Recipe())
    training.picks.update(is_selected=True)
    values = {
        "queue_id": queue.pk,
        "annotator_id": queue.annotators.get().pk,
        "training_id": training.pk,
        "template": "reading",
        "number": join(study).number,
        "payout_id": study.payouts.create(people=1, total=1).pk,
        "lexicon_id": lexicon.pk,
        "rewrite_id": rewrite.pk,
        "enquiry_id": enquiry.pk,
        "token_id": membership.tokens.latest("pk").pk,
        "endpoint_id": endpoint.pk,
        "prompt_id": prompt.pk,
        "sweep_id": sweep,
        "project_id": (project or study.project).pk,
        "membership_id": membership.pk,
        "set_id": study.run.question_set_id,
        "upload_id": store_upload(project=study.project, filename="q.csv", data=b"question\nWhy?").pk,
        "run_id": study.run_id,
        "study_id": study.pk,
        "position": 1,
        "job_id": study.run.job_id,
        "trials_id": trial_set.pk,
        "group_id": trial_set.groups.earliest("pk").pk,
    }
    files = {
        "run-csv": {"name": "answers"},
        "study-file": {"name": "responses"},
        "queue-file": {"name": "labels.csv"},
        "training-file": {"name": "selected.jsonl"},
        "queue-item": {"number": 1},
    }
    return {
        name: reverse(name, kwargs={key: (values | files.get(name, {}))[key] for key in ROUTES[name]})
        for name in IN_A_PROJECT
    }


def signed_in(username):
    client = Client()
    client.force_login(user := User.objects.create_user(username), "django.contrib.auth.backends.ModelBackend")
    return client, user


def statuses(client, urls):
    """What each address answers to a GET or, if it takes none, to a POST."""
    found = {name: client.get(url).status_code for name, url in urls.items()}
    return {name: client.post(urls[name]).status_code if code == 405 else code for name, code in found.items()}


def pages(client, study):
    responses = {name: client.get(url, follow=True) for name, url in addresses(study).items()}
    return {
        name: page.text
        for name, page in responses.items()
        if page.status_code != 405 and "html" in page["Content-Type"]
    }


def test_a_stranger_is_sent_to_sign_in(client, study):
    urls = addresses(study) | {
        name: reverse(name, args=["using"] * len(ROUTES[name]))
        for name in ROUTES.keys() - PUBLIC - API - set(IN_A_PROJECT)
    }
    assert {client.get(url).url.partition("?")[0] for url in urls.values()} == {reverse("sign-in")}


def test_another_projects_owner_finds_nothing_by_either_projects_address(study):
    client, user = signed_in("outsider")
    theirs = create_project(name="Theirs", owner=user)
    assert set(statuses(client, addresses(study)).values()) == {404}
    with_rows = {
        name: url for name, url in addresses(study, theirs).items() if len(ROUTES[name]) > 1 and name != "new-study"
    }
    assert set(statuses(client, with_rows).values()) == {404}


@pytest.mark.parametrize(
    ("role", "refused"),
    [
        ("annotator", set(IN_A_PROJECT) - {"overview"}),
        (
            "researcher",
            {"members", "remove-member", "add-endpoint", "edit-endpoint", "remove-endpoint", "revoke-token"},
        ),
    ],
)
def test_roles(study, role, refused):
    client, user = signed_in("member")
    Membership.objects.create(project=study.project, user=user, role=role)
    assert {name for name, code in statuses(client, addresses(study)).items() if code >= 400} == refused
    overview = client.get(reverse("overview", args=[study.project_id])).text
    assert ("scripted on Sums" in overview) == (role == "researcher")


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


def test_no_pages_query_count_grows_with_the_data(researcher, study):
    def query_counts(study):
        counts = {}
        for name, url in addresses(study).items():
            researcher.get(url)  # A report is computed on its first visit.
            with CaptureQueriesContext(connection) as queries:
                researcher.get(url)
            counts[name] = len(queries)
        return counts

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
