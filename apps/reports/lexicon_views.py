"""The pages of one lexicon."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import redirect, render

from apps.errors import UserError
from apps.phrases.choosing import best_scales, hedges, usable
from apps.phrases.lexicons import LONGEST_NAME, lexicons_of, revise_lexicon
from apps.phrases.models import Lexicon
from apps.phrases.views import get_lexicon
from apps.projects.access import ProjectRequest, project_view
from apps.reports import lexicons, scales
from apps.reports.document import Document
from apps.reports.pages import allow_plotly, show_document

TEMPLATE = "reports/lexicon.html"
USUAL_SIZE = 7


class SizeForm(forms.Form):
    k = forms.IntegerField(label="Number of phrases", min_value=1, max_value=101)


def _show(
    request: ProjectRequest, lexicon: Lexicon, build: Callable[[Lexicon], Document], **context: Any
) -> HttpResponseBase:
    context |= {"lexicon": lexicon, "unmeasured": [p.text for p in lexicon.phrases.every.values() if not p.n]}
    if not lexicon.ratings:
        return render(request, TEMPLATE, context)
    return show_document(request, build(lexicon), TEMPLATE, context)


@allow_plotly
@project_view()
def distributions(request: ProjectRequest, lexicon_id: int) -> HttpResponseBase:
    return _show(request, get_lexicon(request, lexicon_id), lexicons.distributions)


@allow_plotly
@project_view()
def overlap(request: ProjectRequest, lexicon_id: int) -> HttpResponseBase:
    return _show(request, get_lexicon(request, lexicon_id), lexicons.overlaps)


@allow_plotly
@project_view()
def audit(request: ProjectRequest, lexicon_id: int) -> HttpResponseBase:
    return _show(request, get_lexicon(request, lexicon_id), scales.audit)


@allow_plotly
@project_view()
def compare(request: ProjectRequest, lexicon_id: int) -> HttpResponseBase:
    """At first with another audience from the same ratings, if there is one."""
    lexicon = get_lexicon(request, lexicon_id)
    rated = lexicons_of(request.project).filter(ratings__gt=0).exclude(pk=lexicon.pk)
    others = [each for each in rated if each.language.partition("-")[0] == lexicon.language.partition("-")[0]]
    if not others:
        advice = "There is no other rated lexicon in this language. Upload ratings with a column for the audience."
        return _show(request, lexicon, lambda _: Document(str(lexicon), [advice], [], []))
    other = min(
        others,
        key=lambda each: (
            str(each.pk) != request.GET.get("with"),
            not (each.audience and lexicon.audience and each.parent_id == lexicon.parent_id),
            each.name != lexicon.name and each.pk != lexicon.parent_id,
        ),
    )
    return _show(request, lexicon, lambda own: lexicons.side_by_side(own, other), others=others, other=other)


@allow_plotly
@project_view()
def designer(request: ProjectRequest, lexicon_id: int) -> HttpResponseBase:
    lexicon, form = get_lexicon(request, lexicon_id), SizeForm({"k": request.GET.get("k", USUAL_SIZE)})
    if not hedges(lexicon.phrases):
        return _show(request, lexicon, lambda _: Document(str(lexicon), ["It has no rated hedge."], [], []))
    every = list(best_scales(usable(lexicon.phrases)))
    chosen = every[min(form.cleaned_data["k"] if form.is_valid() else USUAL_SIZE, len(every)) - 1]
    name = f"{lexicon.name[: LONGEST_NAME - 20]}, best {len(chosen)}"
    if request.method == "POST":
        phrases, change = [band.phrase for band in chosen], "Chosen for the least misreading"
        try:
            new = revise_lexicon(project=request.project, lexicon=lexicon, name=name, phrases=phrases, change=change)
        except UserError as error:
            messages.error(request, str(error))
        else:
            messages.success(request, f"Saved as {new}. Choose it wherever you hedge.")
            return redirect("lexicon", request.project.pk, new.pk)
    return _show(request, lexicon, lambda own: scales.design(own, every, chosen), size_form=form, size=len(chosen))
