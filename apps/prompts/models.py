from django.db import models

from apps.endpoints.models import Endpoint
from apps.llm.generation import Chat, said
from apps.projects.models import Job, Project


class Family(models.TextChoices):
    PLAIN = "plain"
    BASELINE = "baseline", "Hedging baselines"
    METAFAITH = "metafaith", "MetaFaith's strategies"
    STEPWISE = "stepwise", "Step by step"
    NUMERIC = "numeric", "Stated numbers"
    OWN = "own", "Your own"


class Prompt(models.Model):
    """A project's own copy, free to change: a run keeps the messages that it began with."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="prompts")
    slug = models.CharField(max_length=40, blank=True, help_text="Of the built-in prompt that this began as.")
    family = models.CharField(max_length=20, choices=Family, default=Family.OWN)
    name = models.CharField(max_length=80)
    text = models.TextField()
    examples = models.JSONField(default=list, help_text="Pairs of a question and its answer.")
    max_tokens = models.PositiveIntegerField(default=128)
    drafted_by = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="one_prompt_per_name"),
            models.UniqueConstraint(fields=["project", "slug"], condition=~models.Q(slug=""), name="one_per_slug"),
        ]

    def __str__(self) -> str:
        return self.name

    def chat(self, *notes: str) -> Chat:
        turns = (
            said(role, text) for pair in self.examples for role, text in zip(("user", "assistant"), pair, strict=True)
        )
        return [said("system", " ".join([self.text, *notes])), *turns]


class Drafting(models.Model):
    """A request for variants of a prompt."""

    prompt = models.ForeignKey(Prompt, on_delete=models.CASCADE, related_name="draftings")
    endpoint = models.ForeignKey(Endpoint, on_delete=models.CASCADE)
    count = models.PositiveSmallIntegerField()
    job = models.OneToOneField(Job, on_delete=models.CASCADE, related_name="+")
