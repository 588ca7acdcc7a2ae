"""Reads that pages, exports and commands share."""

from typing import Any

from django.db.models import Count, F, FilteredRelation, Func, OuterRef, Q, QuerySet, Subquery

from apps.projects.models import Project
from apps.runs.models import Answer, Run, Wording


def worded_answers(run: Run) -> QuerySet[Any]:
    """A run's answers in question order, each with its `stated`, `hedged` and `hedged_stated`."""
    return (
        run.answers.alias(
            original=FilteredRelation("wordings", condition=Q(wordings__kind=Wording.Kind.ORIGINAL)),
            rewrite=FilteredRelation("wordings", condition=Q(wordings__kind=Wording.Kind.HEDGED)),
        )
        .annotate(stated=F("original__stated"), hedged=F("rewrite__text"), hedged_stated=F("rewrite__stated"))
        .annotate(stated_gap=F("original__gap"), hedged_stated_gap=F("rewrite__gap"), reader=F("original__reader"))
        .select_related("question")
        .defer("state")
        .order_by("position")
    )


def project_runs(project: Project) -> QuerySet[Any]:
    """A project's runs, newest first, each with how many questions it has `answered`."""
    runs = project.runs.select_related("job", "endpoint", "question_set")
    answers = Answer.objects.filter(run=OuterRef("pk")).values(n=Func("pk", function="COUNT"))
    return runs.annotate(answered=Subquery(answers)).order_by("-pk")


def project_trial_sets(project: Project) -> QuerySet[Any]:
    """A project's imported trials, newest first, each with its `group_count`."""
    return project.trial_sets.listed().annotate(group_count=Count("groups")).order_by("-pk")
