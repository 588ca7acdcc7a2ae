from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.runs.views import get_run
from apps.studies import design
from apps.studies.forms import TextsForm
from apps.studies.models import Study


def get_study(request: ProjectRequest, study_id: int) -> Study:
    studies = request.project.studies.select_related("run__endpoint", "run__question_set", "run__job")
    return get_object_or_404(studies, pk=study_id)


@require_POST
@project_view()
def create_study(request: ProjectRequest, run_id: int) -> HttpResponse:
    try:
        study = design.create_study(run=get_run(request, run_id))
    except UserError as error:
        messages.error(request, str(error))
        return redirect("run", request.project.pk, run_id)
    return redirect("study", request.project.pk, study.pk)


@project_view()
def study_design(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    form = TextsForm(request.POST or None, initial=vars(study))
    if form.is_valid():
        try:
            design.edit_texts(study=study, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The texts are saved.")
            return redirect("study-design", request.project.pk, study.pk)
    items = study.items.select_related("wording__answer__question")
    context = {
        "study": study,
        "form": form,
        "items": items.order_by("wording__answer__question__position", "-wording__kind"),
    }
    return render(request, "studies/design.html", context)


@require_POST
@project_view()
def set_open(request: ProjectRequest, study_id: int, is_open: bool) -> HttpResponse:
    design.set_open(study=get_study(request, study_id), is_open=is_open)
    return redirect("study-participants", request.project.pk, study_id)
