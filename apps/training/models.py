import uuid
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from django.conf import settings
from django.db import models

from apps.endpoints.models import Adapter, Endpoint
from apps.llm.generation import Chat
from apps.llm.prompts import build_chat
from apps.projects.models import Job, Project
from apps.questions.models import Question, QuestionSet
from apps.runs.models import Run
from apps.training.recipe import Recipe


class Training(models.Model):
    """A frozen recipe, and what each stage has made so far."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="trainings")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=60)
    token = models.UUIDField(default=uuid.uuid4, help_text="Names its folder of checkpoints.")
    question_set = models.ForeignKey(QuestionSet, on_delete=models.PROTECT, related_name="+")
    base = models.ForeignKey(Endpoint, on_delete=models.PROTECT, related_name="+")
    revision = models.CharField(max_length=200, blank=True, help_text="Of the base model, when it began.")
    judge = models.CharField(max_length=500)
    prompt = models.JSONField(help_text="The chat messages that come before each question.")
    prompt_name = models.CharField(max_length=80)
    settings = models.JSONField()
    format_digest = models.CharField(max_length=64, blank=True, help_text="Of all that decides the format adapter.")
    format_adapter = models.ForeignKey(Adapter, null=True, on_delete=models.PROTECT, related_name="+")
    adapter = models.ForeignKey(Adapter, null=True, on_delete=models.PROTECT, related_name="+")
    best_step = models.PositiveIntegerField(default=0, help_text="The step that gave `adapter`.")
    best_score = models.FloatField(default=-1)
    is_trained = models.BooleanField(default=False)
    endpoint = models.OneToOneField(Endpoint, null=True, on_delete=models.PROTECT, related_name="training")
    run = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="+", help_text="On test questions.")
    baseline = models.ForeignKey(Run, null=True, on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def recipe(self) -> Recipe:
        return Recipe(**self.settings)

    def examples(self) -> Iterator[tuple[Chat, str]]:
        """What teaches the format: each chat, with its tagged answer."""
        picks = self.picks.exclude(example="").select_related("question").order_by("pk")
        return ((build_chat(self.prompt, pick.question.as_asked), pick.example) for pick in picks.iterator())

    @property
    def folder(self) -> Path:
        return Path(settings.HOME, "training", self.token.hex)


class Part(models.TextChoices):
    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"


class Pick(models.Model):
    """A question's place in a training. The same question is never in two parts."""

    training = models.ForeignKey(Training, on_delete=models.CASCADE, related_name="picks")
    question = models.ForeignKey(Question, on_delete=models.PROTECT, related_name="+", db_index=False)
    part = models.CharField(max_length=10, choices=Part)
    score = models.FloatField(null=True, help_text="The self-rating or the faithfulness that it was ranked by.")
    is_selected = models.BooleanField(default=False)
    example = models.TextField(blank=True, help_text="The model's own answer, tagged with its measured agreement.")


class Step(models.Model):
    """Step 0 is the model as the format left it."""

    training = models.ForeignKey(Training, on_delete=models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()
    figures = models.JSONField(null=True, help_text="Of the completions that it learned from.")
    validation = models.JSONField(null=True, help_text="The same figures, on validation questions after it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["training", "number"], name="one_step_per_number")]
