from django.db import models

from apps.projects.models import Job, Project


class Result(models.Model):
    """Something computed, kept so that it reopens at once. Any row here can be deleted and is made again."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="results", db_index=False)
    key = models.CharField(max_length=64, help_text="A hash of what was asked for.")
    version = models.CharField(max_length=64, help_text="A hash of the rows that gave the value.")
    code = models.CharField(max_length=64, help_text="A hash of the code that gave it.")
    value = models.BinaryField()
    request = models.JSONField(default=dict, help_text="What the job is to compute.")
    job = models.OneToOneField(Job, null=True, on_delete=models.SET_NULL)
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_result_per_key")]
