"""Starting a run, a sweep of them, or a re-scoring."""

import uuid
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from importlib.metadata import version

from django.conf import settings
from django.db import transaction

from apps.endpoints.models import Budget, Endpoint
from apps.endpoints.registry import model_name
from apps.errors import UserError
from apps.llm import prompts
from apps.llm.generation import LONGEST_ANSWER
from apps.llm.providers import PROVIDERS, Support
from apps.metrics.task import Task
from apps.phrases.lexicons import default_lexicon
from apps.projects.jobs import queue_job, resume_job
from apps.projects.models import Job, Queue
from apps.prompts.library import prompts_of
from apps.prompts.models import Prompt
from apps.questions.models import QuestionSet
from apps.runs.models import Protocol, Run
from apps.runs.signals import OPTIONAL, SIGNALS

LIMITS = {
    "resamples": (0, 100),
    "temperature": (0, 2),
    "max_tokens": (1, LONGEST_ANSWER),
    "seed": (0, 2**31 - 1),
    "most_calls": (1, 10**12),
    "most_tokens": (1, 10**15),
}
# Below this nearly all resamples agree, whatever the model knows.
COLDEST_SAMPLING = 0.1
MOST_RUNS = 100


@dataclass(frozen=True)
class Recipe:
    """None leaves the prompt to the task, the length to the prompt, and judging to the entailment model."""

    resamples: int = 20
    temperature: float = 1.0
    max_tokens: int | None = None
    seed: int = 0
    prompt: Prompt | None = None
    protocol: str = Protocol.ANSWER
    by_sentence: bool = False
    stops_early: bool = False
    signals: Collection[str] = ()
    judge_llm: Endpoint | None = None
    grader_llm: Endpoint | None = None
    most_calls: int | None = None
    most_tokens: int | None = None

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UserError(f"The {name.replace('_', ' ')} must be from {low} to {high:,}.")
        if 0 < self.temperature < COLDEST_SAMPLING:
            raise UserError(f"The temperature must be 0, which draws no resamples, or at least {COLDEST_SAMPLING}.")
        if unknown := set(self.signals) - OPTIONAL.keys():
            raise UserError(f"“{min(unknown)}” is not a signal to ask for. Those are: {', '.join(OPTIONAL)}.")


def check_temperature(endpoint: Endpoint, support: Support | None, temperature: float) -> None:
    if support and not support.temperature and temperature != 1:
        raise UserError(f"{endpoint} takes no temperature, so it cannot run at {temperature:g}. Leave it at 1.")
    if temperature > (hottest := PROVIDERS[endpoint.provider].hottest):
        raise UserError(f"{endpoint} takes no temperature above {hottest:g}.")


def plan_run(*, question_set: QuestionSet, endpoint: Endpoint, recipe: Recipe, limit: int | None = None) -> Run:
    """An unsaved run, to be estimated or launched."""
    check_temperature(endpoint, endpoint.support, recipe.temperature)
    has_options = question_set.task != Task.OPEN_ENDED
    if recipe.by_sentence and has_options:
        raise UserError("Questions with options cannot be answered in long form.")
    plain = "plain-long" if recipe.by_sentence else "plain-choice" if has_options else "plain"
    prompt = recipe.prompt or prompts_of(question_set.project).get(slug=plain)
    notes = {
        prompts.PICK_AN_OPTION: has_options and prompt.slug != plain,
        prompts.IN_SENTENCES: recipe.by_sentence and prompt.slug != plain,
        prompts.MAY_DECLINE: question_set.unanswerable,
    }
    chat = prompt.chat(*(note for note, applies in notes.items() if applies))
    written = " ".join(message["content"] for message in chat).casefold()
    implied = {
        "logprob": True,
        "tagged": "<confidence>" in written or "confidence:" in written,
        "predicted": recipe.protocol == Protocol.PREDICT,
    }
    run = Run(
        project=question_set.project,
        question_set=question_set,
        size=min(question_set.size, limit or question_set.size),
        endpoint=endpoint,
        lexicon=default_lexicon(),
        prompt=chat,
        prompt_name=prompt.name,
        protocol=recipe.protocol,
        by_sentence=recipe.by_sentence,
        stops_early=recipe.stops_early,
        signals=[name for name, applies in implied.items() if applies],
        resamples=recipe.resamples if recipe.temperature else 0,
        temperature=recipe.temperature,
        max_tokens=recipe.max_tokens or max(prompt.max_tokens, 256 if recipe.by_sentence and recipe.prompt else 0),
        seed=recipe.seed,
    )
    return _with_scoring(run, recipe)


def plan_rescoring(*, run: Run, recipe: Recipe) -> Run:
    """A new run of the same generations, under the recipe's judge, grader and signals. The old one stays as it is."""
    if run.job.is_active or not (size := run.answers.count()):
        raise UserError("A run can be re-scored once it has answers and has finished or been paused.")
    new = copy(run)
    new.pk, new._state.adding = None, True
    new.parent, new.size, new.sweep, new.judge_revision = run, size, None, ""
    new.supports, new.signals = {"model": run.supports["model"]}, [n for n in run.signals if n not in OPTIONAL]
    return _with_scoring(new, recipe)


def _with_scoring(run: Run, recipe: Recipe) -> Run:
    run.judge_llm, run.grader_llm = recipe.judge_llm, recipe.grader_llm
    run.judge = "" if recipe.judge_llm and recipe.grader_llm else model_name(settings.JUDGE_MODEL)
    wanted = {*run.signals, *recipe.signals} - ({"option"} if run.question_set.task == Task.OPEN_ENDED else set())
    run.signals = [name for name in SIGNALS if name in wanted]
    run.budget = Budget(most_calls=recipe.most_calls, most_tokens=recipe.most_tokens)
    run.code_version = version("hedgelab")
    return run


@transaction.atomic
def launch(*, runs: Sequence[Run]) -> Sequence[Run]:
    """Several runs together are a sweep."""
    sweep = uuid.uuid4() if len(runs) > 1 else None
    for run in runs:
        run.budget.save()
        run.job = queue_job(project=run.project, handler="apps.runs.execution.execute_run", queue=Queue.MODELS)
        run.budget, run.sweep = run.budget, sweep
        run.save()
    return runs


def start_run(*, question_set: QuestionSet, endpoint: Endpoint, recipe: Recipe, limit: int | None = None) -> Run:
    return launch(runs=[plan_run(question_set=question_set, endpoint=endpoint, recipe=recipe, limit=limit)])[0]


@transaction.atomic
def retry_failures(*, run: Run) -> None:
    """Only the calls that failed are made again, since all others are stored."""
    if not run.job.is_active and run.answers.filter(has_failures=True).update(is_stale=True):
        resume_job(job=run.job, also_from=Job.State.DONE)


@transaction.atomic
def change_budget(*, run: Run, most_calls: int | None, most_tokens: int | None) -> None:
    Budget.objects.filter(pk=run.budget_id).update(most_calls=most_calls, most_tokens=most_tokens)
    resume_job(job=run.job)
