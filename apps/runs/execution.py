"""The job behind a run."""

import time
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
from django.db.models import Count, Exists, F, OuterRef, ProtectedError

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.endpoints.store import Store
from apps.llm.generation import ModelError
from apps.llm.grader import no_entailment
from apps.llm.judge import Entailment
from apps.llm.providers import Support
from apps.metrics import probe
from apps.projects.leases import Lease
from apps.questions.models import Question
from apps.runs.grading import carry_mark
from apps.runs.launching import check_temperature
from apps.runs.models import Answer, Protocol, Run
from apps.runs.scoring import NEVER_VARY, Scored, score_question
from apps.runs.signals import OPTIONAL
lazy from apps.endpoints.loaded import entailment_model

# So many questions are open at once. A local model takes turns in rounds, so several turns get short rounds.
WINDOW, SHORT_WINDOW = 500, 32
REPORT_SECONDS = 0.25


def execute_run(lease: Lease) -> None:
    """Answer the questions that have no answer, or a stale one. Each is saved whole as it finishes."""
    run = Run.objects.select_related("endpoint", "judge_llm", "grader_llm", "lexicon").get(job=lease.job_id)
    is_begun = bool(run.parent_id) or run.answers.exists()
    engine = Engine(
        run.endpoints,
        Desk(Store(run.project_id), run.budget_id, lease.report, lease.checkpoint),
        {role: Support(**found) for role, found in run.supports.items() if is_begun},
        # Only answers are sampled with a seed, so re-scoring may still ask a judge or for a signal.
        may_generate=lambda ask: not (run.parent_id and ask.seed),
    )
    with engine:
        if run.endpoint.is_local and not is_begun:
            engine.connect("model")
        # Before any server is called, so that nothing is paid for which could not be judged.
        entailment = entailment_of(run, lease, is_begun)
        for role in run.endpoints.keys() - engine.supports.keys():
            engine.connect(role)
        check_temperature(run.endpoint, engine.supports["model"], run.temperature)
        run.supports = {role: asdict(support) for role, support in engine.supports.items()}
        run.varies |= engine.supports["model"].varies
        run.save(update_fields=["supports", "judge_revision", "varies"])
        _answer(run, lease, engine, entailment)
        if run.varies and run.answers.filter(intrinsic_reason=NEVER_VARY).update(is_stale=True):
            _answer(run, lease, engine, entailment)
    if run.answers.exclude(state="").exists():
        lease.report("Fitting the probe")
        _fit_probe(run, lease)


def entailment_of(run: Run, lease: Lease, is_begun: bool) -> Entailment:
    if not run.judge:
        return no_entailment
    model, revision = entailment_model(run.judge, lease.report)
    if is_begun and run.judge_revision not in ("", revision):
        raise ModelError(f"The files of {run.judge} have changed since this run began. Start a new run.")
    run.judge_revision = revision
    return model


def _answer(run: Run, lease: Lease, engine: Engine, entailment: Entailment) -> None:
    done, reported, is_first_pass = run.answers.filter(is_stale=False).count(), 0.0, not run.answers.exists()

    def report(at_once: bool = False) -> None:
        nonlocal reported
        if at_once or time.monotonic() - reported > REPORT_SECONDS:
            lease.report("Re-scoring" if run.parent_id else "Answering", done, run.size, "questions", engine.trouble)
            reported = time.monotonic()

    report()
    has_turns = run.stops_early or run.llm_roles or run.protocol != Protocol.ANSWER or OPTIONAL.keys() & run.signals
    is_local = any(endpoint.is_local for endpoint in run.endpoints.values())
    support = engine.supports["model"]
    work = (score_question(run, q, support, entailment, drawn=getattr(q, "drawn", None)) for q in _unanswered(run))
    varied = run.varies
    for scored in engine.run(work, SHORT_WINDOW if has_turns and is_local else WINDOW, report):
        with engine.desk.store.writing, lease.saving():
            _save(scored, may_have_earlier=not is_first_pass or bool(run.parent_id))
            if run.varies != varied:
                run.save(update_fields=["varies"])
        done, varied = done + 1, run.varies
    report(at_once=True)


def _unanswered(run: Run) -> Iterator[Question]:
    """Read a few hundred at a time, since answers are written in between."""
    questions = Question.objects.filter(question_set=run.question_set_id).order_by("position")
    if run.parent_id:
        questions = questions.filter(answer__run=run.parent_id).annotate(drawn=Count("answer__samples"))
    else:
        questions = questions.filter(position__lte=run.size)
    questions, last = questions.exclude(Exists(run.answers.filter(position=OuterRef("position"), is_stale=False))), 0
    while batch := list(questions.filter(position__gt=last)[:WINDOW]):
        yield from batch
        last = batch[-1].position


def _save(scored: Scored, may_have_earlier: bool) -> None:
    """Replace a stale answer, unless a study shows it. A person's mark on the same response carries over."""
    run, position, earlier = scored.answer.run, scored.answer.position, None
    if may_have_earlier:
        earlier = Answer.objects.filter(run__in=[run.pk, run.parent_id], position=position).order_by("run").last()
    if earlier and earlier.run_id == run.pk:
        try:
            run.answers.filter(pk=earlier.pk).delete()
        except ProtectedError:
            run.answers.filter(pk=earlier.pk).update(is_stale=False, has_failures=False)
            return
    scored.save()
    if earlier and earlier.response == scored.answer.response:
        carry_mark(earlier, scored.answer)


def _fit_probe(run: Run, lease: Lease) -> None:
    answers = list(
        run.answers.exclude(state="").annotate(key=F("question__key")).only("run", "state", "correct", "reasons")
    )
    graded = [answer for answer in answers if answer.correct is not None]
    found = probe.cross_validated(
        np.array([np.frombuffer(b64decode(answer.state), np.float32) for answer in graded], float),
        np.array([answer.correct for answer in graded], float),
        np.array([answer.key for answer in graded]),
    )
    values = {} if found is None else dict(zip(graded, found.tolist(), strict=True))
    reason = f"A probe needs this answer's grade, and {probe.FEWEST_OF_A_GRADE} right and as many wrong answers."
    for answer in answers:
        answer.probe = values.get(answer)
        answer.reasons.pop("probe", None)
        answer.reasons |= {"probe": reason} if answer.probe is None else {}
    with lease.saving():
        run.answers.bulk_update(answers, ["probe", "reasons"], 200)
        run.note_change()
