import secrets

from django.db import models

from apps.projects.models import Project
from apps.runs.models import Run, Wording


def new_slug() -> str:
    return secrets.token_hex(8)


class Study(models.Model):
    """Original against hedged wording. Its items never change, nor its texts once someone has consented."""

    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="studies")
    run = models.ForeignKey(Run, on_delete=models.PROTECT, related_name="studies")
    slug = models.CharField(max_length=32, unique=True, default=new_slug)
    title = models.CharField(max_length=200)
    consent = models.TextField()
    instructions = models.TextField()
    debrief = models.TextField()
    version = models.PositiveIntegerField(default=1, help_text="Goes up with each edit of the texts.")
    frozen_at = models.DateTimeField(null=True)
    is_open = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)


class Item(models.Model):
    """A wording on one of a study's counterbalancing lists. A participant sees one whole list."""

    study = models.ForeignKey(Study, on_delete=models.CASCADE, related_name="items", db_index=False)
    list_number = models.PositiveSmallIntegerField()
    wording = models.ForeignKey(Wording, on_delete=models.PROTECT, related_name="items")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "wording"], name="one_list_per_wording")]
