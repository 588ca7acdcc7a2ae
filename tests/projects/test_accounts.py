import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from apps.projects.accounts import create_sign_in_link, ensure_administrator
from apps.projects.models import SignInLink, User

pytestmark = pytest.mark.django_db
PASSWORD = "a long hedge of thorns"


def signed_in(client):
    return client.get(reverse("projects")).status_code == 200


def test_a_link_signs_in_once_and_the_administrator_has_no_password(client):
    administrator = ensure_administrator()
    link = create_sign_in_link(user=administrator)
    assert client.get(link, {"next": "//example.org/"}).url == "/"
    assert signed_in(client)
    second = Client()
    assert "has been used" in second.get(link, follow=True).text
    assert not signed_in(second)
    assert not administrator.has_usable_password()


def test_a_link_expires(client, owner):
    link = create_sign_in_link(user=owner)
    SignInLink.objects.update(expires_at=timezone.now())
    client.get(link)
    assert not signed_in(client)


def test_an_invited_member_sets_a_password_and_signs_in_with_it(researcher, project):
    url, form = reverse("members", args=[project.pk]), {"username": "new", "role": "researcher"}
    assert "Ask an administrator" in researcher.post(url, form).text
    User.objects.update(is_superuser=True)
    page = researcher.post(url, form)
    invited = Client()
    assert invited.get(page.context["invitation"]["link"]).url == reverse("password")
    invited.post(reverse("password"), {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "old_password" in invited.get(reverse("password")).context["form"].fields
    invited.post(reverse("sign-out"))
    assert not signed_in(invited)
    invited.post(reverse("sign-in"), {"username": "new", "password": PASSWORD})
    assert invited.get(reverse("runs", args=[project.pk])).status_code == 200


def test_adding_an_existing_account_gives_no_link_to_it(researcher, project):
    administrator = ensure_administrator()
    researcher.post(reverse("members", args=[project.pk]), {"username": "ADMIN", "role": "annotator"})
    assert administrator.memberships.get().role == "annotator"
    assert not SignInLink.objects.exists()


def test_a_project_keeps_an_owner(researcher, project):
    page = researcher.post(reverse("members", args=[project.pk]), {"username": "owner", "role": "researcher"})
    assert "needs an owner" in page.text
    researcher.post(reverse("remove-member", args=[project.pk, project.memberships.get().pk]))
    assert project.memberships.get().role == "owner"


def test_guessing_a_password_is_throttled(client):
    User.objects.create_user("target", password=PASSWORD)
    for _ in range(5):
        client.post(reverse("sign-in"), {"username": "target", "password": "guess"})
    assert client.post(reverse("sign-in"), {"username": "target", "password": PASSWORD}).status_code == 429
    assert not signed_in(client)


def test_setting_a_password_ends_earlier_links(client, owner):
    earlier, latest = (create_sign_in_link(user=owner) for _ in range(2))
    client.get(latest)
    client.post(reverse("password"), dict.fromkeys(("new_password1", "new_password2"), "a long pass 91"))
    assert Client().get(earlier).url == reverse("sign-in")


def test_an_owner_who_steps_down_lands_on_a_page_of_theirs(researcher, project):
    project.memberships.create(user=User.objects.create_user("second"), role="owner")
    sent = {"username": "owner", "role": "researcher"}
    assert researcher.post(reverse("members", args=[project.pk]), sent, follow=True).status_code == 200
