from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.endpoints.forms import LocalForm, ServerForm
from apps.endpoints.models import Endpoint
from apps.endpoints.registry import endpoints_of, ensure_endpoint
from apps.endpoints.testing import start_test
from apps.llm.providers import LOCAL, PROVIDERS
from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import is_unattended
from apps.projects.pages import polled


def _require_administrator(request: ProjectRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied


def _get(request: ProjectRequest, endpoint_id: int) -> Endpoint:
    return get_object_or_404(Endpoint.objects.open_to(request.project).select_related("test"), pk=endpoint_id)


@project_view()
def endpoint_list(request: ProjectRequest) -> HttpResponse:
    context = {"endpoints": endpoints_of(request.project).select_related("test"), "providers": PROVIDERS}
    return render(request, "endpoints/list.html", context)


@project_view()
def add_endpoint(request: ProjectRequest) -> HttpResponse:
    _require_administrator(request)
    if (provider := request.GET.get("provider", "")) not in PROVIDERS:
        return redirect("endpoints", request.project.pk)
    data = request.POST or None
    form = (
        LocalForm(data) if provider == LOCAL else ServerForm(data, Endpoint(project=request.project, provider=provider))
    )
    if form.is_valid():
        endpoint = form.save() if isinstance(form, ServerForm) else ensure_endpoint(model=form.cleaned_data["model"])
        Endpoint.objects.filter(pk=endpoint.pk).update(is_hidden=False)
        start_test(endpoint=endpoint, project=request.project)
        return redirect("endpoint", request.project.pk, endpoint.pk)
    return render(request, "endpoints/form.html", {"form": form, "provider": PROVIDERS[provider].label})


@project_view()
def edit_endpoint(request: ProjectRequest, endpoint_id: int) -> HttpResponse:
    endpoint = get_object_or_404(request.project.endpoints.filter(is_hidden=False), pk=endpoint_id)
    _require_administrator(request)
    form = ServerForm(request.POST or None, endpoint)
    if form.is_valid():
        start_test(endpoint=form.save(), project=request.project)
        return redirect("endpoint", request.project.pk, endpoint.pk)
    return render(request, "endpoints/form.html", {"form": form, "endpoint": endpoint})


@polled
@project_view()
def endpoint_detail(request: ProjectRequest, endpoint_id: int) -> HttpResponse:
    endpoint = _get(request, endpoint_id)
    job = endpoint.test if endpoint.test and endpoint.test.project_id == request.project.pk else None
    context = {"endpoint": endpoint, "job": job, "unattended": job and is_unattended(job)}
    return render(request, "endpoints/detail.html#live" if request.htmx else "endpoints/detail.html", context)


@require_POST
@project_view()
def test_endpoint(request: ProjectRequest, endpoint_id: int) -> HttpResponse:
    start_test(endpoint=_get(request, endpoint_id), project=request.project)
    return redirect("endpoint", request.project.pk, endpoint_id)


@require_POST
@project_view()
def remove_endpoint(request: ProjectRequest, endpoint_id: int) -> HttpResponse:
    """The row stays, since runs name it."""
    endpoint = _get(request, endpoint_id)
    _require_administrator(request)
    Endpoint.objects.filter(pk=endpoint.pk).update(is_hidden=True, encrypted_key="")
    return redirect("endpoints", request.project.pk)
