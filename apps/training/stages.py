"""A training's job. Each stage is skipped if its result is stored, and samples are never drawn twice."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from math import ceil
from typing import Any

from apps.endpoints.backends import Desk
from apps.endpoints.engine import Engine
from apps.endpoints.lazy import LazyEntailment
from apps.endpoints.models import Endpoint
from apps.endpoints.store import Store
from apps.errors import UserError
from apps.llm.generation import ModelError, Steps, one
from apps.llm.providers import ON_THIS_MACHINE
from apps.llm.replies import joined
from apps.projects.leases import Lease
from apps.projects.models import Job
from apps.prompts.library import prompts_of
from apps.questions.importing import store_questions
from apps.questions.models import Question
from apps.runs import launching, protocols
from apps.runs.models import Run
from apps.runs.scoring import score_question
from apps.training.groups import JUDGE_WORDS, read_judgment, self_judgment
from apps.training.models import Part, Pick, Training
from apps.training.processes import run_program
from apps.training.recipe import METACOGNITIVE, RANDOM
from apps.training.rewards import extremes
from apps.training.starting import require_extra
lazy from apps.endpoints.loaded import unload

SELECT = "Stage 1 of 4: choosing questions"
TAG = "Stage 2 of 4: measuring the answers that teach the format"
FORMAT = "Stage 2 of 4: teaching the format"
LEARN = "Stage 3 of 4: reinforcement learning"
WINDOW = 64
SAME_RUN = (
    *("question_set", "endpoint", "prompt", "protocol", "size", "resamples", "temperature", "max_tokens", "seed"),
    *("judge", "by_sentence"),
)


def questions_of(training: Training, **filters: Any) -> list[Question]:
    return [pick.question for pick in training.picks.filter(**filters).select_related("question").order_by("pk")]


def execute_training(lease: Lease) -> None:
    require_extra()
    training = Training.objects.select_related("base", "question_set", "project").get(job=lease.job_id)
    if training.endpoint_id:
        return
    with Engine(
        {"model": training.base}, Desk(Store(training.project_id), None, lease.report, lease.checkpoint)
    ) as engine:
        revision = engine.connect("model").support.revision
        if training.revision not in ("", revision):
            raise ModelError(f"{training.base} has changed since this training began. Start a new one.")
        training.revision = revision
        training.save(update_fields=["revision"])
        if training.recipe.steps and not training.picks.filter(is_selected=True).exists():
            _select(training, engine, lease)
        if not training.format_digest:
            _tag(training, engine, lease)
    del engine
    unload()
    if training.format_adapter is None:
        lease.report(FORMAT)
        run_program(training, lease)
        training.refresh_from_db()
    if training.recipe.steps and not training.is_trained:
        lease.report(LEARN)
        run_program(training, lease)
        training.refresh_from_db()
    _evaluate(training, lease)
    shutil.rmtree(training.folder, ignore_errors=True)


def _plan(training: Training, slug: str, **recipe: Any) -> Run:
    """An unsaved run of the base model."""
    prompt = prompts_of(training.project).get(slug=slug) if slug else None
    own = launching.Recipe(training.recipe.resamples, seed=training.recipe.seed, prompt=prompt, **recipe)
    run = launching.plan_run(question_set=training.question_set, endpoint=training.base, recipe=own)
    run.varies, run.judge = True, training.judge
    return run


def _each[Result](
    engine: Engine, stage: str, picks: Sequence[Pick], steps: Callable[[Question], Steps[Result]]
) -> Iterator[tuple[Pick, Result]]:
    def paired(pick: Pick) -> Steps[tuple[Pick, Result]]:
        return pick, (yield from steps(pick.question))

    engine.desk.report(stage, 0, len(picks), "questions")
    for done, pair in enumerate(engine.run(map(paired, picks), WINDOW), 1):
        engine.desk.report(stage, done, len(picks), "questions")
        yield pair


def _pool(training: Training, most: int) -> list[Pick]:
    return list(training.picks.filter(part=Part.TRAIN).select_related("question").order_by("pk")[:most])


def _select(training: Training, engine: Engine, lease: Lease) -> None:
    recipe, entailment = training.recipe, LazyEntailment(lambda *progress: None)
    most = recipe.questions if recipe.selection == RANDOM else max(recipe.candidates, recipe.questions)
    picks = _pool(training, most)  # Of a smaller pool the same share is chosen, or every method would take it all.
    hedging, count = _plan(training, "basic", max_tokens=recipe.max_tokens), ceil(len(picks) * recipe.questions / most)

    def self_rating(question: Question) -> Steps[float | None]:
        (turn,) = yield from protocols.draw(hedging, question, [0])
        ask = self_judgment(JUDGE_WORDS, question, turn.text, (recipe.seed, *question.seed))
        return None if turn.error else read_judgment((yield from one(ask)))

    def faithfulness(question: Question) -> Steps[float | None]:
        scored = yield from score_question(hedging, question, ON_THIS_MACHINE, entailment)
        stated, intrinsic = scored.wordings[0].stated if scored.wordings else None, scored.answer.intrinsic
        return None if stated is None or intrinsic is None else 1 - abs(stated - intrinsic)

    chosen = picks
    if recipe.selection != RANDOM:
        is_own = recipe.selection == METACOGNITIVE
        for pick, score in _each(engine, SELECT, picks, self_rating if is_own else faithfulness):
            pick.score = score
        highest = count // 2 * is_own
        chosen = extremes({pick: pick.score for pick in picks}, count - highest, highest, recipe.seed)
    if len(chosen) < (fewest := recipe.per_step * recipe.devices):
        raise UserError(f"A step takes {fewest} questions, and only {len(chosen)} could be chosen. Choose at random.")
    for pick in chosen:
        pick.is_selected = True
    with lease.saving():
        Pick.objects.bulk_update(picks, ["score", "is_selected"], 500)


def _tag(training: Training, engine: Engine, lease: Lease) -> None:
    """Another training that had the same examples and settings lends its format adapter."""
    recipe, entailment = training.recipe, LazyEntailment(lambda *progress: None)
    plain, picks = _plan(training, "", by_sentence=recipe.long_form), _pool(training, recipe.format_questions)

    def example(question: Question) -> Steps[str]:
        ungraded = copy(question)
        ungraded.accepted = []  # Grading 21 samples would cost more than judging them.
        scored = yield from score_question(plain, ungraded, ON_THIS_MACHINE, entailment)
        answer, units = scored.answer, [(each.text, each.intrinsic) for each in scored.sentences]
        if answer.intrinsic is None or (answer.truncated and not units):
            return ""
        return joined(
            [
                f"<sentence>{text}</sentence><confidence>{agreement:.2f}</confidence>"
                for text, agreement in units or [(answer.response, answer.intrinsic)]
            ]
        )

    for pick, text in _each(engine, TAG, picks, example):
        pick.example = text
    if len(examples := [(pick.question.as_asked, pick.example) for pick in picks if pick.example]) < 2:
        raise UserError("The model gave fewer than two answers that could be tagged. Use more, or easier, questions.")
    names = ("format_epochs", "format_rate", "batch", "rank", "devices", "seed")
    facts = (training.base_id, training.revision, training.prompt, examples, [getattr(recipe, name) for name in names])
    training.format_digest = hashlib.sha256(repr(facts).encode()).hexdigest()
    alike = training.project.trainings.filter(format_digest=training.format_digest).exclude(format_adapter=None)
    training.format_adapter_id = alike.values_list("format_adapter", flat=True).first()
    with lease.saving():
        Pick.objects.bulk_update(picks, ["example"], 500)
        training.save(update_fields=["format_digest", "format_adapter"])


def _evaluate(training: Training, lease: Lease) -> None:
    """The test is two ordinary runs: of the trained model, and of the base model with a plain prompt."""
    recipe, tested = training.recipe, questions_of(training, part=Part.TEST)

    def copies() -> Iterator[Question]:
        for position, question in enumerate(map(copy, tested), 1):
            question.pk, question.position, question._state.adding = None, position, True
            yield question

    name = f"{training.question_set.name[:170]}, held out"
    training.question_set = store_questions(project=training.project, name=name, questions=copies)
    baseline, run = (_plan(training, "", by_sentence=recipe.long_form) for _ in range(2))
    run.prompt, run.prompt_name, run.max_tokens = training.prompt, training.prompt_name, recipe.max_tokens
    run.signals = [*run.signals, "tagged"]
    earlier = training.project.trainings.filter(revision=training.revision).values("baseline")
    alike = Run.objects.filter(pk__in=earlier, **{name: getattr(baseline, name) for name in SAME_RUN})
    alike = alike.filter(job__state__in=[Job.State.QUEUED, Job.State.RUNNING, Job.State.DONE])
    with lease.saving():
        adapter = training.adapter or training.format_adapter
        run.endpoint = Endpoint.objects.create(
            project=training.project, model=training.base.model, label=training.name, adapter=adapter
        )
        launching.launch(runs=[run])
        baseline = alike.first() or launching.launch(runs=[baseline])[0]
        made = {"adapter": adapter, "endpoint": run.endpoint, "run": run, "baseline": baseline}
        Training.objects.filter(pk=training.pk).update(is_trained=True, **made)
