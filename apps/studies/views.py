"""The pages that make, change and launch a study."""

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from apps.errors import UserError
from apps.projects.access import ProjectRequest, project_view
from apps.projects.pages import download, paginate, public_url
from apps.studies import files, registration, studies
from apps.studies.catalog import TEMPLATES
from apps.studies.editing import DesignForm
from apps.studies.forms import RecruitingForm, SourceForm
from apps.studies.models import Study, design_of
from apps.studies.recruiting import link_with_parameters


class DesignFileForm(forms.Form):
    file = forms.FileField(label="A design's file")


def get_study(request: ProjectRequest, study_id: int, **conditions: bool) -> Study:
    found = request.project.studies.select_related("current", "launched", "run__endpoint", "run__question_set")
    return get_object_or_404(found.defer("current__design", "launched__design"), pk=study_id, **conditions)


@project_view()
def choose_template(request: ProjectRequest) -> HttpResponse:
    form = DesignFileForm(*((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        try:
            design = files.read_design(
                form.cleaned_data["file"].name, form.cleaned_data["file"].read(files.LARGEST + 1)
            )
        except UserError as error:
            form.add_error("file", str(error))
        else:
            return redirect(
                "study-design", request.project.pk, studies.create_study(project=request.project, design=design).pk
            )
    templates = [(name, each.label, each.about) for name, each in TEMPLATES.items()]
    return render(request, "studies/choose.html", {"templates": templates, "form": form})


@project_view()
def new_study(request: ProjectRequest, template: str) -> HttpResponse:
    if template not in TEMPLATES:
        raise Http404
    initial = {name: request.GET[name] for name in ("run", "lexicon") if name in request.GET}
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    form = SourceForm(request.project, template, *sent, initial=initial)
    if form.is_valid():
        try:
            design = form.design()
            study = studies.create_study(project=request.project, design=design, run=form.cleaned_data.get("run"))
        except UserError as error:
            form.add_error(None, str(error))
        else:
            return redirect("study-design", request.project.pk, study.pk)
    kind = TEMPLATES[template]
    return render(request, "studies/new.html", {"form": form, "label": kind.label, "about": kind.about})


@project_view()
def study_design(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    form = DesignForm(study.design, request.POST or None, is_frozen=bool(study.launched_id))
    if form.is_valid():
        try:
            edited = studies.edit_study(study=study, changes=form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            main = edited.design.contrast
            messages.success(
                request, "Saved." + (f" The main contrast is: {edited.design.describe(main)}." if main else "")
            )
            return redirect(
                "study-launch" if "launch" in request.POST else "study-design", request.project.pk, study.pk
            )
    return render(request, "studies/design.html", {"study": study, "form": form})


@project_view()
def study_items(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    page, styles = paginate(request, list(study.design.items)), study.design.settings.get("style", ())
    rows = [(item, [(style, item["wordings"][style]["text"]) for style in styles]) for item in page]
    return render(request, "studies/items.html", {"study": study, "page": page, "rows": rows})


@project_view()
def study_launch(request: ProjectRequest, study_id: int) -> HttpResponseBase:
    study = get_study(request, study_id, is_imported=False)
    if request.method == "POST":
        try:
            studies.launch_study(study=study, digest=request.POST.get("digest", ""))
        except UserError as error:
            messages.error(request, str(error))
            return redirect(request.path)
        return redirect("study-recruiting", request.project.pk, study.pk)
    design = design_of(study.launched.digest) if study.launched else study.design
    context = {
        "study": study,
        "digest": design.digest,
        "summary": registration.summary_of(design),
        "formula": registration.formula(design),
        "cautions": registration.cautions(study.design),
        "amendments": registration.amendments(study),
        "conditions": [
            (", ".join(filter(None, [cell.condition, f"list {cell.rotation + 1}"])), at)
            for at, cell in enumerate(design.cells)
            if not cell.block
        ],
    }
    match request.GET.get("download"):
        case "design":
            return download(f"study-{study.pk}-design.json", [files.design_text(design)])
        case "summary":
            text = render(request, "studies/registration.txt", context).text
            return download(f"study-{study.pk}-preregistration.txt", [text])
    return render(request, "studies/launch.html", context)


@project_view()
def study_recruiting(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    form = RecruitingForm(study, request.POST or None)
    if form.is_valid():
        try:
            studies.set_recruiting(study=study, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "Saved.")
            return redirect(request.path)
    live, pilot = (public_url(request, reverse("consent", args=[slug])) for slug in (study.slug, study.pilot_slug))
    context = {
        "study": study,
        "form": form,
        "link": link_with_parameters(study, live),
        "pilot_link": link_with_parameters(study, pilot),
        "is_local": live.split("/")[2].rpartition(":")[0] in ("localhost", "127.0.0.1", "[::1]"),
    }
    return render(request, "studies/recruiting.html", context)


@require_POST
@project_view()
def copy_study(request: ProjectRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id, is_imported=False)
    copy = studies.create_study(project=request.project, design=study.design, run=study.run)
    return redirect("study-design", request.project.pk, copy.pk)


@require_POST
@project_view()
def set_open(request: ProjectRequest, study_id: int, is_open: bool) -> HttpResponse:
    studies.set_open(study=get_study(request, study_id), is_open=is_open)
    return redirect("study-recruiting", request.project.pk, study_id)
