from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import is_unattended
from apps.projects.pages import polled
from apps.prompts.drafting import start_drafting
from apps.prompts.forms import DraftForm, PromptForm
from apps.prompts.library import built_in, prompts_of
from apps.prompts.models import Drafting, Family, Prompt


@polled
@project_view()
def prompt_list(request: ProjectRequest) -> HttpResponse:
    drafting = Drafting.objects.filter(prompt__project=request.project).select_related("job").order_by("pk").last()
    job = drafting.job if drafting else None
    context = {
        "prompts": sorted(prompts_of(request.project), key=lambda prompt: Family.values.index(prompt.family)),
        "job": job,
        "unattended": job and is_unattended(job),
    }
    return render(request, "prompts/list.html#live" if request.htmx else "prompts/list.html", context)


@project_view()
def edit_prompt(request: ProjectRequest, prompt_id: int | None = None) -> HttpResponse:
    prompt = get_object_or_404(request.project.prompts, pk=prompt_id) if prompt_id else Prompt(project=request.project)
    context = {"name": prompt.name, "prompt": prompt, "draft_form": DraftForm(None, request.project)}
    if "copy" in request.POST:
        prompt = Prompt(project=request.project)
    form = PromptForm(request.POST or None, prompt)
    if form.is_valid():
        messages.success(request, f"Saved “{form.save()}”. Earlier runs keep the words that they were made with.")
        return redirect("prompts", request.project.pk)
    return render(request, "prompts/edit.html", context | {"form": form})


@require_POST
@project_view()
def remove_prompt(request: ProjectRequest, prompt_id: int) -> HttpResponse:
    """A built-in prompt goes back to its first words instead."""
    prompt = get_object_or_404(request.project.prompts, pk=prompt_id)
    if prompt.slug:
        request.project.prompts.filter(pk=prompt.pk).update(**built_in(prompt.slug) | {"name": prompt.name})
    else:
        prompt.delete()
    return redirect("prompts", request.project.pk)


@require_POST
@project_view()
def draft_prompts(request: ProjectRequest, prompt_id: int) -> HttpResponse:
    prompt, form = get_object_or_404(request.project.prompts, pk=prompt_id), DraftForm(request.POST, request.project)
    if form.is_valid():
        start_drafting(prompt=prompt, **form.cleaned_data)
    else:
        messages.error(request, "Choose a model, and from 1 to 10 variants.")
    return redirect("prompts", request.project.pk)
