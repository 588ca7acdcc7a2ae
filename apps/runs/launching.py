"""Starting a run."""

import re
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import transaction

from apps.errors import UserError
from apps.llm.prompts import CHOICE, SHORT_ANSWER
from apps.metrics.task import Task
from apps.phrases.defaults import default_lexicon
from apps.projects.jobs import queue_job
from apps.projects.models import Queue
from apps.questions.models import QuestionSet
from apps.runs.models import Endpoint, Run

# Below this temperature nearly all resamples agree, whatever the model knows.
LIMITS = {"resamples": (1, 100), "temperature": (0.1, 2), "max_tokens": (1, 256), "seed": (0, 2**31 - 1)}


@dataclass(frozen=True)
class Recipe:
    resamples: int = 20
    temperature: float = 1.0
    max_tokens: int = 48
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise UserError(f"The {name.replace('_', ' ')} must be from {low} to {high:,}.")


def model_name(typed: str) -> str:
    """A Hugging Face name as it is, or a folder as a full path, which a worker started elsewhere can open."""
    name = typed.strip().removeprefix("https://huggingface.co/")
    folder = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if 0 < len(name.encode()) <= 250 and folder.is_dir():
        return str(folder.resolve())
    if not re.fullmatch(r"\w[\w.-]{0,95}(/[\w.-]{1,96})?", name, re.ASCII):
        raise UserError(
            f"“{name[:100]}” is neither a folder nor a Hugging Face name such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )
    return name


def ensure_endpoint(*, model: str) -> Endpoint:
    return Endpoint.objects.get_or_create(model=model_name(model))[0]


@transaction.atomic
def start_run(*, question_set: QuestionSet, endpoint: Endpoint, recipe: Recipe, limit: int | None = None) -> Run:
    return Run.objects.create(
        project=question_set.project,
        job=queue_job(project=question_set.project, handler="apps.runs.execution.execute_run", queue=Queue.MODELS),
        question_set=question_set,
        size=min(question_set.size, limit or question_set.size),
        endpoint=endpoint,
        judge=model_name(settings.JUDGE_MODEL),
        lexicon=default_lexicon(),
        prompt=SHORT_ANSWER if question_set.task == Task.OPEN_ENDED else CHOICE,
        code_version=version("hedgelab"),
        **asdict(recipe),
    )
