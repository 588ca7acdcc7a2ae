"""Starting a training, with its questions split before any model has seen them."""

from dataclasses import asdict
from importlib.util import find_spec
from random import Random

from django.conf import settings
from django.db import transaction

from apps.endpoints.models import Endpoint
from apps.endpoints.registry import model_name
from apps.errors import UserError
from apps.llm import prompts
from apps.metrics.task import Task
from apps.projects.jobs import queue_job
from apps.projects.models import Queue
from apps.prompts.library import prompts_of
from apps.prompts.models import Prompt
from apps.questions.models import QuestionSet
from apps.tables.cells import text_key
from apps.training.models import Part, Pick, Training
from apps.training.recipe import Recipe

PROMPT = "tagged-short"
FEWEST_QUESTIONS = 10
NO_EXTRA = "Training needs the “train” extra. Run pip install '.[train]' in Hedgelab's folder, and start it again."


def has_extra() -> bool:
    return all(map(find_spec, ("torch", "trl", "peft")))


def require_extra() -> None:
    if not has_extra():
        raise UserError(NO_EXTRA)


def split(question_set: QuestionSet, recipe: Recipe) -> dict[Part, list[int]]:
    """Each gradable question once, in a seeded order. The test takes at most a third, and validation a sixth."""
    usable = question_set.questions.filter(repeat=0).exclude(answerable=True, accepted=[]).order_by("-position")
    # By its text alone, since the same question with other options would give the test away.
    by_key = {text_key(text): key for text, key in usable.values_list("text", "pk")}
    if len(by_key) < FEWEST_QUESTIONS:
        raise UserError(f"Training needs at least {FEWEST_QUESTIONS} different questions with accepted answers.")
    ids = [by_key[key] for key in sorted(by_key)]
    Random(recipe.seed).shuffle(ids)
    tested = min(recipe.test_questions, len(ids) // 3)
    held = tested + min(recipe.validation_questions, max(2, len(ids) // 6))
    used = max(recipe.candidates, recipe.questions, recipe.format_questions)
    return {Part.TEST: ids[:tested], Part.VALIDATION: ids[tested:held], Part.TRAIN: ids[held : held + used]}


@transaction.atomic
def start_training(
    *, question_set: QuestionSet, base: Endpoint, recipe: Recipe, name: str = "", prompt: Prompt | None = None
) -> Training:
    project, parts = question_set.project, split(question_set, recipe)
    prompt = prompt or prompts_of(project).get(slug=PROMPT)
    has_options = question_set.task != Task.OPEN_ENDED
    chat = prompt.chat(
        *[prompts.PICK_AN_OPTION] * has_options, *[prompts.MAY_DECLINE] * bool(question_set.unanswerable)
    )
    if not base.is_local or base.adapter_id:
        raise UserError("Only a model on this machine that has not been trained here can be trained.")
    if not any("<confidence>" in message["content"] for message in chat):
        raise UserError(f"The prompt “{prompt}” does not ask for <sentence> and <confidence> tags.")
    if recipe.long_form and has_options:
        raise UserError("Questions with options cannot be answered in several sentences.")
    if recipe.steps and min(recipe.questions, len(parts[Part.TRAIN])) < recipe.per_step * recipe.devices:
        raise UserError("There are fewer questions to train on than one step takes.")
    method = recipe.method.upper() if recipe.steps else "format"
    name = name.strip() or f"{str(base)[:45]} {method} {project.trainings.count() + 1}"
    if project.trainings.filter(name__iexact=name).exists() or len(name) > 60:
        raise UserError("The trained model needs a name of its own, of up to 60 characters.")
    training = project.trainings.create(
        name=name,
        job=queue_job(project=project, handler="apps.training.stages.execute_training", queue=Queue.TRAINING),
        question_set=question_set,
        base=base,
        judge=model_name(settings.JUDGE_MODEL),
        prompt=chat,
        prompt_name=prompt.name,
        settings=asdict(recipe),
    )
    picks = (Pick(training=training, question_id=key, part=part) for part, own in parts.items() for key in own)
    Pick.objects.bulk_create(picks, 2000)
    return training
