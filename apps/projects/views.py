from collections.abc import Callable

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRefresh

from apps.errors import UserError
from apps.projects import accounts
from apps.projects.access import ProjectRequest, UserRequest, project_view
from apps.projects.errands import arrive
from apps.projects.forms import MemberForm, ProjectForm
from apps.projects.jobs import is_unattended
from apps.projects.models import Errand, Role, User
from apps.projects.pages import paginate, polled, public_url

SIGNED_IN_BY_LINK = "signed_in_by_link"


@login_not_required
@never_cache
@require_GET
def sign_in_link(request: HttpRequest, token: str) -> HttpResponse:
    if user := accounts.redeem_sign_in_link(token=token):
        if user.is_guest and isinstance(request.user, User) and not request.user.is_guest:
            messages.error(request, f"That link is {user.name}'s, and would sign you out. Try it in a private window.")
            return redirect("home")
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
        request.session[SIGNED_IN_BY_LINK] = True
        # Only the first administrator is used to signing in by link. Anyone else is new, or has forgotten it.
        if not user.is_superuser and not user.is_guest:
            return redirect("password")
    elif not request.user.is_authenticated:
        messages.error(request, "That sign-in link has been used or has expired.")
        return redirect("sign-in")
    target = request.GET.get("next", "")
    is_ours = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return redirect(target if is_ours else "home")


def password(request: UserRequest) -> HttpResponse:
    """Someone who came by link may have no password, or have forgotten it, so is not asked for the old one."""
    if request.user.is_guest:
        raise PermissionDenied
    form_class = SetPasswordForm if request.session.get(SIGNED_IN_BY_LINK) else PasswordChangeForm
    form = form_class(request.user, request.POST or None)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        accounts.end_links(user=request.user)
        request.session.pop(SIGNED_IN_BY_LINK, None)
        messages.success(request, "Your password is set.")
        return redirect("home")
    return render(request, "projects/password.html", {"form": form})


def home(request: UserRequest) -> HttpResponse:
    project_ids = list(request.user.memberships.values_list("project", flat=True)[:2])
    return redirect("overview", project_ids[0]) if len(project_ids) == 1 else redirect("projects")


def projects(request: UserRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid() and not request.user.is_guest:
        return redirect("overview", accounts.create_project(name=form.cleaned_data["name"], owner=request.user).pk)
    memberships = request.user.memberships.select_related("project").order_by("project")
    return render(request, "projects/list.html", {"form": form, "memberships": memberships})


@never_cache
@project_view([Role.OWNER])
def members(request: ProjectRequest) -> HttpResponse:
    form = MemberForm(request.POST or None)
    invitation = None
    if form.is_valid():
        try:
            path = accounts.set_member(project=request.project, by=request.user, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            if path is None:
                messages.success(request, "The existing account of that name now has this role.")
                is_owner = request.project.memberships.filter(user=request.user, role=Role.OWNER).exists()
                return redirect("members" if is_owner else "overview", request.project.pk)
            invitation = {"username": form.cleaned_data["username"], "link": public_url(request, path)}
            form = MemberForm()
    memberships = request.project.memberships.select_related("user").order_by("pk")
    context = {"form": form, "memberships": memberships, "invitation": invitation}
    return render(request, "projects/members.html", context)


@require_POST
@project_view([Role.OWNER])
def remove_member(request: ProjectRequest, membership_id: int) -> HttpResponse:
    membership = get_object_or_404(request.project.memberships, pk=membership_id)
    try:
        accounts.remove_member(membership=membership)
    except UserError as error:
        messages.error(request, str(error))
    else:
        if membership.user == request.user:
            return redirect("projects")
        messages.success(request, f"{membership.user.name} is removed, and their tokens end. Their work stays.")
    return redirect("members", request.project.pk)


@require_POST
@project_view()
def change_job(request: ProjectRequest, job_id: int, change: Callable[..., None]) -> HttpResponse:
    change(job=get_object_or_404(request.project.jobs, pk=job_id))
    back = request.POST.get("next", "")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "home")


@polled
@project_view()
def errand(request: ProjectRequest, job_id: int) -> HttpResponse:
    found = get_object_or_404(Errand.objects.select_related("job"), job=job_id, job__project=request.project)
    if found.outcome:
        return HttpResponseClientRefresh() if request.htmx else arrive(request, *found.outcome)
    context = {"errand": found, "job": found.job, "unattended": is_unattended(found.job)}
    return render(request, "projects/errand.html#live" if request.htmx else "projects/errand.html", context)


@never_cache
def account_list(request: UserRequest) -> HttpResponse:
    """Only for administrators, since a link opens all of an account's projects."""
    if not request.user.is_superuser:
        raise PermissionDenied
    everyone, invitation = User.objects.filter(is_guest=False).order_by("username"), None
    if (key := request.POST.get("account", "")).isdecimal():
        account = get_object_or_404(everyone.exclude(pk=request.user.pk), pk=int(key[:15]))
        if request.POST.get("do") != "reset":
            accounts.set_active(user=account, is_active=request.POST.get("do") == "unblock")
            return redirect("accounts")
        accounts.end_links(user=account)
        invitation = {
            "username": account.username,
            "link": public_url(request, accounts.create_sign_in_link(user=account)),
        }
    return render(request, "projects/accounts.html", {"page": paginate(request, everyone), "invitation": invitation})
