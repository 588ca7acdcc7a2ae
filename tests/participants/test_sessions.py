import uuid
from collections import Counter

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.participants.models import ParticipantSession, Response
from apps.participants.sessions import PLACE_HELD, join_study, record_response
from apps.studies.design import edit_texts, set_open
from tests.factories import at_once, join, take_part


def consent(client, study, **extra):
    return client.post(reverse("consent", args=[study.slug]), {"token": uuid.uuid4(), "version": 1, **extra})


def address(session):
    return reverse("participate", args=[session.token])


def test_the_code_appears_only_when_every_rating_is_stored(study):
    client = Client(enforce_csrf_checks=True)
    url = consent(client, study).url
    code = study.sessions.get().completion_code
    assert "Instructions" in client.get(url).text
    client.post(url, {"start": ""})
    for trial in range(1, 9):
        page = client.get(url).text
        assert f"Answer {trial} of 8" in page
        assert not any(word in page.lower() for word in (code.lower(), "hedged", "original", "correct", "plotly"))
        client.post(url, {"trial": trial, "rating": trial * 10, "milliseconds": "1200"})
    page = client.get(url)
    assert code in page.text
    assert len(page.context["wrong"]) == 4
    stored = Response.objects.order_by("trial").values_list("wording", "perceived", "milliseconds")
    assert list(stored) == [(wording, t / 10, 1200) for t, wording in enumerate(study.sessions.get().plan, 1)]


def test_the_first_rating_stands_and_no_trial_can_be_skipped(client, study):
    url = address(join(study))
    for trial, rating in [(1, 0), (1, 90), (3, 50), (0, 50), (99, 50)]:
        client.post(url, {"trial": trial, "rating": rating, "milliseconds": "-4"})
    assert list(Response.objects.values_list("trial", "perceived", "milliseconds")) == [(1, 0.0, None)]


@pytest.mark.parametrize("rating", ["", "101", "-1", "half", "0.7"])
def test_a_missing_or_odd_rating_is_asked_for_again(client, study, rating):
    assert client.post(address(join(study)), {"trial": 1, "rating": rating}).context["problem"]
    assert not Response.objects.exists()


def test_the_studys_link_resumes_in_the_same_browser(client, study):
    url = consent(client, study).url
    assert client.get(reverse("consent", args=[study.slug])).url == consent(client, study).url == url
    assert study.sessions.count() == 1
    assert "I agree" in client.get(reverse("consent", args=[study.slug]) + "?shared").text


def test_declining_stores_nothing(client, study):
    assert "nothing about you has been stored" in consent(client, study, decline="").text
    assert not study.sessions.exists()


def test_nobody_consents_to_a_text_they_did_not_see(client, study):
    edit_texts(study=study, title="T", consent="New terms", instructions="I", debrief="D")
    assert "New terms" in consent(client, study).text
    assert not study.sessions.exists()


def test_a_closed_study_takes_nobody_new_but_lets_people_finish(client, study):
    session = join(study)
    set_open(study=study, is_open=False)
    assert "closed" in consent(client, study).text
    client.post(address(session), {"trial": 1, "rating": 5})
    assert (study.sessions.count(), Response.objects.count()) == (1, 1)


def test_a_dropouts_place_is_filled_again(study):
    finished, dropout = take_part(study), join(study)
    study.sessions.update(consented_at=timezone.now() - 2 * PLACE_HELD)
    assert join(study).list_number == dropout.list_number != finished.list_number


@pytest.mark.django_db(transaction=True)
def test_people_joining_at_once_are_balanced_and_shuffled(study):
    sessions = at_once(12, lambda _: join(study))
    assert Counter(session.list_number for session in sessions) == {1: 6, 2: 6}
    assert len({tuple(session.plan) for session in sessions}) > 8


@pytest.mark.django_db(transaction=True)
def test_simultaneous_submits_store_one_row(study):
    token = uuid.uuid4()
    at_once(6, lambda _: join_study(study=study, token=token, version=1))
    assert ParticipantSession.objects.count() == 1
    session = join(study)
    at_once(6, lambda index: record_response(session=session, trial=1, perceived=index / 10, milliseconds=None))
    assert Response.objects.count() == 1
