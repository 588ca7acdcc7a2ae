from functools import cached_property
from typing import Any

from django.db import models

from apps.endpoints.models import Endpoint
from apps.errors import UserError
from apps.phrases.lexicon import Phrase, Phrases
from apps.projects.models import Job, Project


class Lexicon(models.Model):
    """Phrases in one language with their ratings. Never changed: other ratings are another version.

    One without a project comes with Hedgelab.
    """

    project = models.ForeignKey(Project, null=True, on_delete=models.PROTECT, related_name="lexicons")
    name = models.CharField(max_length=300)
    version = models.PositiveIntegerField()
    language = models.CharField(max_length=20)
    audience = models.CharField(max_length=200, blank=True)
    source = models.TextField()
    parent = models.ForeignKey("self", null=True, on_delete=models.PROTECT, help_text="What few ratings shrink toward.")
    entries = models.JSONField(help_text="Each Phrase's fields.")
    size = models.PositiveIntegerField(help_text="How many phrases.")
    ratings = models.PositiveBigIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "version"], name="one_lexicon_per_version"),
            models.UniqueConstraint(
                fields=["name", "version"], condition=models.Q(project=None), name="one_shipped_lexicon_per_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @cached_property
    def phrases(self) -> Phrases:
        own = [Phrase(**entry | {"ratings": tuple(map(tuple, entry["ratings"]))}) for entry in self.entries]
        return Phrases(own, self.language, self.parent.phrases if self.parent else None)


class FittedReaderQuerySet(models.QuerySet["FittedReader"]):
    def listed(self) -> FittedReaderQuerySet:
        return self.defer("examples", "weights").order_by("-pk")

    def ready(self) -> FittedReaderQuerySet:
        return self.listed().exclude(digest="")


class FittedReader(models.Model):
    """An encoder fitted to a project's ratings. It is in the database, so that any worker can load it."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="readers")
    job = models.OneToOneField(Job, on_delete=models.PROTECT, related_name="+")
    name = models.CharField(max_length=200)
    version = models.PositiveIntegerField()
    source = models.TextField()
    base = models.CharField(max_length=500)
    examples = models.JSONField(help_text="Each text, with its mean rating and how many it has.")
    texts = models.PositiveIntegerField()
    ratings = models.PositiveIntegerField()
    errors = models.JSONField(default=dict, help_text="Of this reader and two others, an Estimate on held-out texts.")
    weights = models.BinaryField()
    digest = models.CharField(max_length=64, blank=True, help_text="Of the weights, once there are any.")

    objects = FittedReaderQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name", "version"], name="one_reader_per_version")]

    def __str__(self) -> str:
        return f"{self.name}, version {self.version}"

    @property
    def error_rows(self) -> list[tuple[str, dict[str, Any]]]:
        labels = {"fitted": "This reader", "built-in": "The built-in reader", "constant": "Always the mean rating"}
        return [(label, self.errors[name]) for name, label in labels.items() if name in self.errors]


class Toolkit(models.Model):
    """How a piece of work hedges and reads. Left empty, it uses the rules and the built-in reader."""

    lexicon = models.ForeignKey(Lexicon, on_delete=models.PROTECT, related_name="+")
    with_number = models.BooleanField(default=False)
    writer = models.ForeignKey(Endpoint, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    style = models.CharField(max_length=500, blank=True, help_text="The audience or style that the writer is told of.")
    is_whole = models.BooleanField(
        default=False, help_text="Whether the writer gets all of a text's sentences at once."
    )
    fitted_reader = models.ForeignKey(FittedReader, null=True, blank=True, on_delete=models.PROTECT, related_name="+")
    reader_llm = models.ForeignKey(Endpoint, null=True, blank=True, on_delete=models.PROTECT, related_name="+")

    @property
    def needs_models(self) -> bool:
        return bool(self.writer_id or self.fitted_reader_id or self.reader_llm_id)

    def check_choices(self) -> None:
        if (self.style or self.is_whole) and not self.writer_id:
            raise UserError("Only a model can write for an audience, or rewrite a text as a whole. Choose one.")
        if self.fitted_reader_id and self.reader_llm_id:
            raise UserError("Choose a fitted reader or a model to read with, not both.")
