"""The form that starts a training, and its files. Its own page is a report."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.jobs import unattended_queues
from apps.projects.models import Queue
from apps.projects.pages import paginate
from apps.training import exports
from apps.training.forms import TrainingForm
from apps.training.starting import has_extra, start_training


@project_view()
def trainings(request: ProjectRequest) -> HttpResponse:
    form = TrainingForm(request.project, request.POST or None)
    if form.is_valid():
        try:
            return redirect("training", request.project.pk, start_training(**form.choices()).pk)
        except UserError as error:
            form.add_error(None, str(error))
    context = {
        "form": form,
        "page": paginate(request, request.project.trainings.select_related("job", "question_set").order_by("-pk")),
        "has_questions": request.project.question_sets.complete().exists(),
        # On a server, only the training worker needs it.
        "lacks_extra": unattended_queues([Queue.TRAINING]) and not has_extra(),
    }
    return render(request, "training/list.html", context)


@project_view()
def training_file(request: ProjectRequest, training_id: int, name: str) -> HttpResponseBase:
    return exports.training_file(get_object_or_404(request.project.trainings, pk=training_id), name)
