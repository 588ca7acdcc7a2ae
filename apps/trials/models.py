from django.db import models

from apps.metrics.task import Task
from apps.projects.models import Job, Project, Upload


class TrialSetQuerySet(models.QuerySet["TrialSet"]):
    def complete(self) -> TrialSetQuerySet:
        return self.filter(size__gt=0)

    def listed(self) -> TrialSetQuerySet:
        """Those that are complete, or whose import can still be watched or put right."""
        return self.filter(models.Q(size__gt=0) | models.Q(upload__isnull=False)).select_related("job")


class TrialSet(models.Model):
    """Trials made elsewhere and imported together, never changed. `size` stays 0 until the last is stored."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="trial_sets")
    name = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, help_text="Of the file and its reading, so that a repeat adds nothing.")
    reading = models.JSONField(help_text="The columns, scales and task that the user chose.")
    job = models.OneToOneField(Job, null=True, on_delete=models.PROTECT)
    upload = models.OneToOneField(Upload, null=True, on_delete=models.SET_NULL, related_name="trial_set")
    size = models.PositiveIntegerField(default=0)
    task = models.CharField(max_length=20, choices=[(task.value, task.value) for task in Task])
    columns = models.JSONField(default=dict, help_text="The file's header for each column that was read.")
    notes = models.JSONField(default=list, help_text="How the file was read, in sentences.")
    is_keyed_by_text = models.BooleanField(default=False, help_text="Questions are known by text, not by id.")
    pools_people = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = TrialSetQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class TrialGroup(models.Model):
    """The trials of one model, participant or condition. Reports treat it as they treat a run."""

    trial_set = models.ForeignKey(TrialSet, on_delete=models.CASCADE, related_name="groups")
    factors = models.JSONField(help_text="Its model, participant, prompt, condition, dataset and temperature.")
    label = models.TextField()
    size = models.PositiveIntegerField()
    signals = models.JSONField(help_text="For each kind of confidence: whether it is a probability, and its bins.")


class Trial(models.Model):
    """One row of the file. Probabilities are on 0-1, and other confidence is as it was written."""

    group = models.ForeignKey(TrialGroup, on_delete=models.CASCADE, related_name="trials")
    position = models.PositiveIntegerField(help_text="The row's number in the file.")
    key = models.BigIntegerField(help_text="Equal for the same question anywhere; 0 if the question is unknown.")
    item = models.TextField(blank=True)
    asked = models.TextField(blank=True)
    expected = models.TextField(blank=True)
    response = models.TextField(blank=True)
    domain = models.TextField(blank=True)
    excluded = models.BooleanField(help_text="Flagged in the file. Its grade and confidence are not read.")
    correct = models.BooleanField(null=True)
    stimulus = models.SmallIntegerField(null=True, help_text="Which of two choices is right: 0 or 1.")
    confidence = models.FloatField(null=True)
    stated = models.FloatField(null=True)
    intrinsic = models.FloatField(null=True)
    knowledge = models.FloatField(null=True, help_text="The share right, where a question has several trials.")
