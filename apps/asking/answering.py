"""Answering one question as a run would have, and saying whether it should go to a person."""

from copy import copy
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.errors import UserError
from apps.llm.providers import Support
from apps.metrics.deferral import pick_threshold
from apps.metrics.task import Task
from apps.phrases.models import Toolkit
from apps.phrases.toolkits import hedge_passages
from apps.projects.leases import Lease
from apps.projects.models import Job, Project
from apps.questions.models import Question
from apps.reports.options import Options
from apps.reports.stored import RunSource
from apps.runs.execution import entailment_of
from apps.runs.models import Answer, Protocol, Run
from apps.runs.scoring import Scored, score_question
from apps.runs.wording import passage_of, text_of
from apps.tables.cells import text_key

DEFAULT_TARGET = Options.target / 100


def askable_runs(project: Project) -> QuerySet[Run]:
    """A threshold holds only for the model, prompt and judge that it was measured with. So a question takes a run's."""
    finished = project.runs.filter(job__state=Job.State.DONE, question_set__task=Task.OPEN_ENDED)
    graded = Exists(Answer.objects.filter(run=OuterRef("pk"), correct__isnull=False))
    usable = finished.filter(resamples__gt=0, varies=True).select_related("endpoint", "question_set")
    return usable.order_by(graded.desc(), "-pk")


def answer_question(run: Run, toolkit: Toolkit, given: dict[str, Any], lease: Lease, desk: Desk) -> dict[str, Any]:
    scored = _score(run, given["question"], lease, desk)
    answer, sentences = scored.answer, scored.sentences
    if answer.has_failures and answer.intrinsic is None:
        raise UserError(f"The question could not be answered. {answer.intrinsic_reason}")
    passage = passage_of(answer, sentences, [each.intrinsic for each in sentences] or [answer.intrinsic])
    (pieces,) = hedge_passages(toolkit, [passage], desk)
    boundary = _boundary(run, given)
    threshold = boundary["threshold"]
    if answer.intrinsic is None:
        reason = answer.intrinsic_reason
    elif answer.truncated:
        reason = f"The answer was cut off at {run.max_tokens} tokens."
    elif threshold is None:
        reason = f"Run {run.pk} has no threshold for {100 * given['target']:g}% right, so every answer is flagged. "
        reason += "Its most confident answers are wrong too often, or too few are graded."
    else:
        reason = "Its confidence is under the threshold." * (answer.intrinsic < threshold)
    return {
        "question": given["question"],
        "answer": answer.response,
        "hedged": text_of(answer, passage, pieces),
        "sentences": [
            {**piece.as_json(text), "confidence": confidence}
            for piece, (text, confidence) in zip(pieces, passage.pieces, strict=True)
        ],
        "confidence_score": answer.intrinsic,
        "knowledge_boundary_flag": bool(reason),
        "flag_reason": reason or None,
        **boundary,
        "declined": answer.declined,
        "resamples": answer.resamples,
        "run": run.pk,
        "model": run.endpoint.model,
        "lexicon": str(toolkit.lexicon),
    }


def _score(run: Run, text: str, lease: Lease, desk: Desk) -> Scored:
    recipe = copy(run)
    # Neither changes the answer or its confidence.
    recipe.signals, recipe.protocol = [], Protocol.REVISE if run.protocol == Protocol.REVISE else Protocol.ANSWER
    supports = {role: Support(**found) for role, found in run.supports.items()}
    entailment = entailment_of(recipe, lease, is_begun=True)
    with Engine(run.endpoints, desk, supports) as engine:
        steps = score_question(recipe, Question(text=text, key=text_key(text)), supports["model"], entailment)
        lease.report("Answering")
        (scored,) = engine.run([steps], 1)
    return scored


def _boundary(run: Run, given: dict[str, Any]) -> dict[str, Any]:
    """The threshold that the run's report gives as its best guess, unless the caller has one of their own."""
    if given.get("threshold") is not None:
        return {"threshold": given["threshold"], "threshold_basis": None}
    found = pick_threshold(RunSource(run).sheet("intrinsic"), given["target"], cautious=False)
    basis = {
        "target": given["target"],
        "accuracy_of_kept": found and found.accuracy.as_json(),
        "share_flagged": found and found.deferred.as_json(),
        "report": f"{reverse('run-results', args=[run.project_id, run.pk])}?target={100 * given['target']:g}#threshold",
    }
    return {"threshold": found and found.threshold, "threshold_basis": basis}
