from dataclasses import replace
from itertools import islice

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.uploads import PREVIEW_ROWS, UploadForm, name_from_file
from apps.trials.columns import SIGNALS, Reading, open_trials
from apps.trials.forms import ReadingForm
from apps.trials.importing import discard_import, queue_import
from apps.trials.models import TrialSet
from apps.trials.parsing import parse_trials


@project_view()
def upload_trials(request: ProjectRequest) -> HttpResponse:
    form = UploadForm(request, "File of trials")
    if upload := form.store(lambda file, data: open_trials(file, data, Reading())):
        return redirect("preview-trials", request.project.pk, upload.pk)
    return render(request, "trials/upload.html", {"form": form})


@project_view()
def preview_trials(request: ProjectRequest, upload_id: str) -> HttpResponse:
    upload = get_object_or_404(request.project.uploads, pk=upload_id)
    earlier = TrialSet.objects.filter(upload=upload).first()
    reading = Reading(**earlier.reading) if earlier else Reading()
    table = open_trials(upload.filename, bytes(upload.data), reading)
    initial = {f"{signal}_scale": reading.scales.get(signal) for signal in SIGNALS}
    initial |= {"name": earlier.name if earlier else name_from_file(upload.filename), "task": reading.task}
    initial["missing"] = " ".join(reading.missing)
    form = ReadingForm(table, request.POST or None, initial=initial)
    if form.is_valid():
        reading = form.reading()
        table = replace(table, mapping=reading.mapping)
        if "import" in request.POST:
            trial_set = queue_import(upload=upload, name=form.cleaned_data["name"], reading=reading)
            return redirect("trial-set", request.project.pk, trial_set.pk)
    context: dict[str, object] = {"upload": upload, "form": form, "headers": table.headers}
    try:
        context["raw"] = [cells for _, cells in islice(table.body(), PREVIEW_ROWS)]
        parsed = parse_trials(beginning := table.beginning(), reading)
        context |= {"notes": parsed.notes, "rows": len(parsed), "is_partial": beginning.is_cut_short()}
    except UserError as error:
        context["problem"] = str(error)
    return render(request, "trials/preview.html#preview" if request.htmx else "trials/preview.html", context)


@require_POST
@project_view()
def discard_trials(request: ProjectRequest, trials_id: int) -> HttpResponse:
    discard_import(trial_set=get_object_or_404(request.project.trial_sets, pk=trials_id))
    return redirect("runs", request.project.pk)
