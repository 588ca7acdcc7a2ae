import uuid

from django.db import models

from apps.phrases.models import Toolkit
from apps.projects.models import Job, Project
from apps.runs.models import Run


class Enquiry(models.Model):
    """A question to answer, or texts to read or hedge. Only one that needs a model is stored, and has a job."""

    class Kind(models.TextChoices):
        ASK = "ask"
        READ = "read"
        HEDGE = "hedge"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="enquiries")
    kind = models.CharField(max_length=10, choices=Kind)
    job = models.OneToOneField(Job, null=True, on_delete=models.CASCADE, related_name="+")
    toolkit = models.OneToOneField(Toolkit, on_delete=models.CASCADE, related_name="+")
    run = models.ForeignKey(
        Run, null=True, on_delete=models.CASCADE, related_name="+", help_text="Whose recipe answers."
    )
    given = models.JSONField()
    result = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
