"""One answer, along the whole chain."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Avg, FloatField, QuerySet, TextField, Value
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, NullIf
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from apps.annotation.kinds import RATING
from apps.annotation.models import Annotation, State, Use
from apps.participants.models import ANALYSED, Mode, ParticipantSession, Response
from apps.phrases.cues import find_cues
from apps.projects.access import ProjectRequest, project_view
from apps.reports.document import Figure
from apps.reports.studies.common import over_people
from apps.runs.models import Answer, Rewritten, Wording
from apps.runs.signals import SIGNALS
from apps.runs.views import get_run
from apps.studies.design import TRIAL


def _readings(answer: Answer) -> list[tuple[str, str, Figure]]:
    """For each wording, the mean over people of their own mean rating. Annotators and participants are not pooled."""
    labels = Annotation.objects.filter(item__wording__answer=answer, item__queue__task=RATING, state=State.DONE)
    # As a subquery this is read from an index. A join would fetch each person's whole plan.
    people = ParticipantSession.objects.filter(ANALYSED, study__run=answer.run_id, mode=Mode.LIVE)
    responses = Response.objects.filter(wording__answer=answer, role=TRIAL, session__in=people)
    sources: dict[str, tuple[QuerySet[Any], str, str, str]] = {
        "annotator": (
            labels.filter(item__use=Use.ORDINARY),
            "item__wording__kind",
            "annotator__name",
            "value__probability",
        ),
        "participant": (responses, "wording__kind", "session", "record__perceived"),
    }
    means: dict[tuple[str, str], list[float]] = defaultdict(list)
    for who, (rows, wording, person, rating) in sources.items():
        # SQLite gives JSON's null as the word, which would be cast to 0.
        mean = Avg(Cast(NullIf(KT(rating), Value("null"), output_field=TextField()), FloatField()))
        for kind, _, value in rows.order_by().values_list(wording, person).annotate(mean=mean):
            if value is not None:
                means[kind, who].append(value)
    return [(kind, who, Figure(over_people(own, "", True), "whole")) for (kind, who), own in sorted(means.items())]


@project_view()
def answer_detail(request: ProjectRequest, run_id: int, position: int) -> HttpResponse:
    run = get_run(request, run_id)
    answer = get_object_or_404(run.answers.select_related("question", "marked_by"), position=position)
    response, *resamples = answer.samples.order_by("number")
    sentences = list(answer.sentences.order_by("number"))
    verdicts = {"Agree": "yes", "Disagree": "no", "Unclear, and counted as half": "n/a"}
    groups = {
        label: Counter((s.text, s.verdict_rule) for s in resamples if s.verdict == verdict and not s.error)
        for label, verdict in (verdicts | {"Resamples" if sentences else "Not judged": ""}).items()
    }
    groups["Failed"] = Counter((sample.error, "") for sample in resamples if sample.error)
    wordings = {wording.kind: wording for wording in answer.wordings.all()}
    hedged = wordings.get(Wording.Kind.HEDGED)
    rewritten = Rewritten.objects.filter(wording__answer=answer).select_related("wording").order_by("rewrite")
    positions = run.answers.order_by("position").values_list("position", flat=True)
    context = {
        "run": run,
        "answer": answer,
        "groups": [(label, group.total(), group.most_common()) for label, group in groups.items() if group],
        "agreeing": groups["Agree"].total(),
        "judged": sum(groups[label].total() for label in verdicts),
        "sample": response,
        "sentences": [(each, each.verdicts.count("yes"), sum(map(bool, each.verdicts))) for each in sentences],
        "signals": [(SIGNALS[name], getattr(answer, name), answer.reasons.get(name)) for name in run.signals],
        "original": wordings.get(Wording.Kind.ORIGINAL),
        "cues": find_cues(answer.response, run.lexicon.phrases),
        "hedged": hedged,
        "rewritten": rewritten,
        "readings": _readings(answer),
        "phrase": run.lexicon.phrases.rated.get(hedged.phrase) if hedged else None,
        "previous": positions.filter(position__lt=position).last(),
        "next": positions.filter(position__gt=position).first(),
    }
    return render(request, "runs/answer.html", context)
