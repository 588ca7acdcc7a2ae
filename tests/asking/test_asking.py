import pytest
from django.test import Client
from django.urls import reverse

from apps.projects.accounts import create_api_token, create_project
from apps.projects.models import ApiToken, Membership, User
from benchmarks.scripted import error, sums
from tests.factories import do_jobs, endpoint_for, run_on, sum_questions, table_of


def api_of(project):
    token = create_api_token(membership=project.memberships.earliest("pk"), name="App")
    return Client(headers={"Authorization": f"Bearer {token}"})


def post(api, name, **body):
    return api.post(reverse(f"api-{name}"), body, content_type="application/json")


def ask(api, question, **body):
    queued = post(api, "ask", question=question, **body)
    assert (queued.status_code, queued.json()["status"], queued.json()["result"]) == (202, "queued", None)
    do_jobs("models")
    return api.get(queued["Location"]).json()


def test_asking_flags_by_the_threshold_of_the_runs_report(serve, researcher, project):
    server = serve(script=lambda chat, random: "I don't know." if "999" in chat[-1]["content"] else sums(chat, random))
    run, api = run_on(endpoint_for(project, server), sum_questions(project, 80), resamples=10), api_of(project)
    report = table_of(researcher, reverse("run-results", args=[project.pk, run.pk]), "threshold", target=90)
    sure, doubtful, declined = (ask(api, f"What is {n} plus 100?", target=0.9)["result"] for n in (204, 200, 999))
    assert sure["threshold"] == float(report["Best guess"]["Keep from"])
    assert (sure["answer"], sure["confidence_score"], sure["knowledge_boundary_flag"]) == ("304", 1, False)
    assert [(each["confidence"], each["phrase"]) for each in sure["sentences"]] == [(1, "almost certain")]
    assert (doubtful["confidence_score"] < sure["threshold"], doubtful["knowledge_boundary_flag"]) == (True, True)
    assert (declined["hedged"], declined["confidence_score"], declined["knowledge_boundary_flag"]) == (
        "I don't know.",
        None,
        True,
    )
    assert not ask(api, "What is 200 plus 100?", threshold=0)["result"]["knowledge_boundary_flag"]

    form = {"text": "What is 204 plus 100?", "run": run.pk, "target": 90, "lexicon": run.lexicon_id}
    calls, page = len(server.work), researcher.post(reverse("ask", args=[project.pk]), form).url
    do_jobs("models")
    assert "<mark>almost certain" in researcher.get(page).text
    assert (len(server.work), run.answers.count()) == (calls, 80)

    server.fault = lambda request: error(400, "Too long.") if "205" in request.asked else None
    failed = ask(api, "What is 205 plus 100?")
    assert (failed["status"], failed["result"], "Too long." in failed["detail"]) == ("failed", None, True)


def test_a_run_with_no_threshold_flags_everything(serve, project):
    run_on(endpoint_for(project, serve()), sum_questions(project, 4), resamples=4)
    result = ask(api_of(project), "What is 204 plus 100?")["result"]
    assert (result["confidence_score"], result["threshold"], result["knowledge_boundary_flag"]) == (1, None, True)


def test_the_rules_read_and_hedge_at_once(project):
    api = api_of(project)
    (hedged,) = post(api, "hedge", texts=["Lima"], confidences=[0.7], with_number=True).json()["result"]
    (read,) = post(api, "read", texts=[hedged["hedged"]]).json()["result"]
    assert (hedged["phrase"], read["probability"], project.jobs.count()) == ("likely", 0.7, 0)


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("ask", {"question": "Why?"}, "finished run"),
        ("ask", {"question": "Why?", "treshold": 0.5}, "The fields are"),
        ("ask", {"question": "Why?", "target": 95}, "from 0 to 1"),
        ("hedge", {"texts": ["a", "b"], "confidences": [0.5]}, "one for each"),
        ("hedge", {"texts": ["a"], "confidences": ["nan"]}, "confidences"),
        ("read", {"texts": ["a\0"]}, "Null characters"),
        ("read", {"texts": ["a"], "model": "other"}, "0 models are named"),
    ],
)
def test_bad_requests(project, name, body, cause):
    response = post(api_of(project), name, **body)
    assert (response.status_code, cause in response.text) == (400, True)


def test_the_queue_is_bounded_and_closed_to_other_projects(project, monkeypatch):
    monkeypatch.setattr("apps.asking.enquiries.MOST_WAITING", 1)
    first, second = (post(api_of(project), "read", texts=["word " * 3000] * 10) for _ in range(2))
    other = api_of(create_project(name="Theirs", owner=User.objects.create_user("other")))
    assert (first.status_code, second.status_code, other.get(first["Location"]).status_code) == (202, 429, 404)


@pytest.mark.parametrize(
    "change", [lambda: ApiToken.objects.all().delete(), lambda: Membership.objects.update(role="annotator")]
)
def test_the_api_needs_a_live_token_and_takes_no_session(researcher, project, change):
    api, url = api_of(project), reverse("api-runs-list")
    assert api.get(url).status_code == 200
    change()
    assert {client.get(url).status_code for client in (api, researcher)} == {401}


def test_the_page_highlights_cues_and_keeps_text_as_text(researcher, run):
    form = {"text": "<b>It</b> is not unlikely.", "lexicon": run.lexicon_id}
    page = researcher.post(reverse("read", args=[run.project_id]), form).text
    assert "&lt;b&gt;It&lt;/b&gt; is <mark>not unlikely</mark>." in page
    assert "Model-labelled" in page
