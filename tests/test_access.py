"""Every route, as each kind of person who should not get through. A new route must be closed, or be listed here."""

import pytest
from django.test import Client
from django.urls import reverse

from apps.annotation.queues import invite, link_for
from apps.projects.accounts import create_api_token, create_project
from apps.projects.models import Membership, User
from tests.sample_project import API, IN_A_PROJECT, ROUTES, addresses, fill_project

PUBLIC = {"sign-in", "sign-in-link", "health", "reference", "schema"}
PARTICIPANTS = {"consent", "participate", "stop", "delete-answers"}
ANYONE_SIGNED_IN = {"home", "projects", "password", "manual", "sign-out"}
METHODS = ("get", "post", "patch")


@pytest.fixture
def values(study):
    return fill_project(study)


def signed_in(username):
    client = Client()
    client.force_login(user := User.objects.create_user(username), "django.contrib.auth.backends.ModelBackend")
    return client, user


def open_to(client, urls):
    """The routes that any method gets through. Signing out comes last."""

    def is_refused(name, response):
        assert response.status_code < 500 or name == "health"
        to_sign_in = response.get("Location", "").startswith(f"{reverse('sign-in')}?next=")
        return to_sign_in or response.status_code in (401, 403, 404, 405)

    ordered = sorted(urls, key=lambda name: name == "sign-out")
    refused = {name: [is_refused(name, getattr(client, how)(urls[name])) for how in METHODS] for name in ordered}
    return {name for name in refused if not all(refused[name])}


def test_a_stranger_and_a_participant(client, values):
    assert open_to(client, addresses(values)) == PUBLIC | PARTICIPANTS
    participant, consent = Client(), reverse("consent", args=[values["slug"]])
    form = participant.get(consent).context
    assert participant.post(consent, {"token": form["token"], "version": form["version"]}).cookies
    assert open_to(participant, addresses(values)) == PUBLIC | PARTICIPANTS


def test_an_annotator(client, project, values):
    client.get(link_for(annotator := invite(queue=project.queues.get(), name="Guest")))
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_api_token(membership=annotator.membership, name='Old')}"
    assert "scripted on Sums" not in client.get(reverse("overview", args=[project.pk])).text
    own = {"overview", "annotate"} | ANYONE_SIGNED_IN - {"password"}
    assert open_to(client, addresses(values)) == PUBLIC | PARTICIPANTS | own


def test_the_owner_of_another_project(values):
    client, user = signed_in("outsider")
    theirs = create_project(name="Theirs", owner=user)
    token = create_api_token(membership=theirs.memberships.get(), name="Theirs")
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
    with_rows = {name for name in IN_A_PROJECT if len(ROUTES[name]) > 1} - {"new-study"}
    assert open_to(client, addresses(values | {"project_id": theirs.pk}, with_rows)) == set()
    lists = addresses(values, {name for name in API if name.endswith("-list")})
    assert [
        name for name, url in lists.items() if "script>" in client.get(url).text or "Sums" in client.get(url).text
    ] == []
    their_own = {name for name in API if not ROUTES[name]}
    assert open_to(client, addresses(values)) == PUBLIC | PARTICIPANTS | ANYONE_SIGNED_IN | their_own


def test_a_researcher_reaches_all_else_so_no_refusal_above_is_a_wrong_address(project, values):
    client, user = signed_in("member")
    membership = Membership.objects.create(project=project, user=user, role="researcher")
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_api_token(membership=membership, name='Mine')}"
    closed = {
        "accounts",
        "members",
        "remove-member",
        "add-endpoint",
        "edit-endpoint",
        "remove-endpoint",
        "revoke-token",
    }
    assert ROUTES.keys() - open_to(client, addresses(values)) == closed


def test_an_administrator_resets_a_password_and_blocks_an_account_without_mail(researcher, owner):
    User.objects.filter(pk=owner.pk).update(is_superuser=True)
    user, client = User.objects.create_user("forgetful", password="the old password"), Client()
    link = researcher.post(reverse("accounts"), {"account": user.pk, "do": "reset"}).context["invitation"]["link"]
    client.post(client.get(link).url, {"new_password1": "a new password", "new_password2": "a new password"})
    assert User.objects.get(pk=user.pk).check_password("a new password")
    researcher.post(reverse("accounts"), {"account": user.pk, "do": "block"})
    assert client.get(reverse("projects")).status_code == 302
