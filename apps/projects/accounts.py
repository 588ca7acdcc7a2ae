"""Accounts, projects and who belongs to them."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from apps.errors import UserError
from apps.projects.models import ApiToken, Membership, Project, Role, SignInLink, User

LINK_LIFETIME = timedelta(days=3)
GUEST_LIFETIME = timedelta(days=180)
FIRST_PROJECT = "My project"


@transaction.atomic
def ensure_administrator() -> User:
    """The first administrator, made on first use. It has no password until its owner sets one."""
    return User.objects.filter(is_superuser=True).order_by("pk").first() or User.objects.create_superuser("admin")


@transaction.atomic
def ensure_project(*, owner: User, name: str | None = None) -> Project:
    """The owner's project of that name, or their first, made if there is none."""
    owned = Project.objects.filter(memberships__user=owner, memberships__role=Role.OWNER).order_by("pk")
    found = (owned.filter(name=name) if name else owned).first()
    return found or create_project(name=name or FIRST_PROJECT, owner=owner)


@transaction.atomic
def create_project(*, name: str, owner: User) -> Project:
    project = Project.objects.create(name=name[:100])
    Membership.objects.create(project=project, user=owner, role=Role.OWNER)
    return project


@transaction.atomic
def set_member(*, project: Project, username: str, role: str, by: User) -> str | None:
    """Add a member or change their role. Only a new account gets a sign-in link, whose path is returned.

    Only administrators make accounts. Otherwise anyone could claim a colleague's name, keep its link, and
    wait for it to be added to a project.
    """
    existing = User.objects.filter(username__iexact=username).first()
    if not existing and not by.is_superuser:
        raise UserError(f"There is no account named “{username}”. Ask an administrator to make it.")
    user = existing or User.objects.create_user(username)
    Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})
    _require_owner(project)
    return None if existing else create_sign_in_link(user=user)


@transaction.atomic
def ensure_annotating_member(*, project: Project, name: str) -> User:
    """The member of that name, or else a guest. No typed username has a “#”, so a guest can join nothing else."""
    if member := project.memberships.filter(user__username__iexact=name).first():
        return member.user
    username = User.normalize_username(f"{' '.join(name.casefold().split())}#{project.pk}")[-150:]
    guest = User.objects.filter(username=username, is_guest=True).first()
    guest = guest or User.objects.create_user(username, first_name=name, is_guest=True)
    Membership.objects.get_or_create(project=project, user=guest, defaults={"role": Role.ANNOTATOR})
    return guest


@transaction.atomic
def remove_member(*, membership: Membership) -> None:
    membership.delete()
    if membership.user.is_guest:
        sign_guest_out(guest=membership.user)
    _require_owner(membership.project)


def set_active(*, user: User, is_active: bool) -> None:
    User.objects.filter(pk=user.pk).update(is_active=is_active)


def _require_owner(project: Project) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # Two owners may be leaving at once.
    if not project.memberships.filter(role=Role.OWNER).exists():
        raise UserError("A project needs an owner. Make someone else an owner first.")


def end_links(*, user: User) -> None:
    SignInLink.objects.filter(user=user).delete()


def sign_guest_out(*, guest: User) -> None:
    end_links(user=guest)
    guest.set_unusable_password()  # It is new each time, and a session lasts only as long as the password.
    guest.save(update_fields=["password"])


def create_sign_in_link(*, user: User) -> str:
    token, expiry = secrets.token_urlsafe(32), timezone.now() + (GUEST_LIFETIME if user.is_guest else LINK_LIFETIME)
    SignInLink.objects.create(user=user, token_hash=_hash(token), expires_at=expiry)
    return reverse("sign-in-link", args=[token])


@transaction.atomic
def redeem_sign_in_link(*, token: str) -> User | None:
    valid = SignInLink.objects.filter(token_hash=_hash(token), expires_at__gt=timezone.now(), user__is_active=True)
    link = valid.select_for_update().first()
    if link and not link.user.is_guest:
        link.delete()
    return link.user if link else None


def create_api_token(*, membership: Membership, name: str) -> str:
    token = f"hl_{secrets.token_urlsafe(32)}"
    membership.tokens.create(name=name, token_hash=_hash(token))
    return token


def member_with_token(token: str) -> Membership | None:
    valid = ApiToken.objects.filter(token_hash=_hash(token), membership__user__is_active=True)
    found = valid.select_related("membership__user", "membership__project").first()
    return found.membership if found else None


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
