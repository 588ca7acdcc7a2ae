"""Scoping pages to the caller's projects and role."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django_htmx.middleware import HtmxDetails

from apps.projects.models import Membership, Project, Role, User

View = Callable[..., HttpResponseBase]


class UserRequest(HttpRequest):
    """A request from someone signed in, which the middleware ensures unless a view opts out."""

    user: User
    htmx: HtmxDetails


class ProjectRequest(UserRequest):
    project: Project
    role: str


def project_view(roles: Collection[Role] = (Role.OWNER, Role.RESEARCHER)) -> Callable[[View], View]:
    """Turn a URL's `project_id` into `request.project`. To an outsider the project does not exist."""

    def decorate(view: View) -> View:
        @wraps(view)
        def scoped(request: ProjectRequest, project_id: int, **kwargs: Any) -> HttpResponseBase:
            memberships = Membership.objects.select_related("project")
            membership = get_object_or_404(memberships, project=project_id, user=request.user)
            if membership.role not in roles:
                raise PermissionDenied
            request.project, request.role = membership.project, membership.role
            return view(request, **kwargs)

        return scoped

    return decorate
